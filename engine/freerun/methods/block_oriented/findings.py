"""The diagnostics of a Wiener-Hammerstein fit."""

import numpy as np

from freerun.core import Diagnostic
from freerun.data.dataset import Dataset
from freerun.data.excitation import check_excitation, unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.methods.block_oriented.evidence import SURE, Signs
from freerun.methods.block_oriented.process_noise import NoisyFit
from freerun.methods.block_oriented.search import Found

_FEW_LEVELS = 2


def diagnose(data: Dataset, found: Found, determined: bool, may_bend: bool) -> list[Diagnostic]:
    candidate, stretches = found.best.candidate, unbroken_stretches(data, data.u)
    blocks = [block for block in (candidate.first, candidate.second) if not block.known]
    wanted = max(sum(len(block.b) + len(block.f) - 2 for block in blocks), 1)
    findings = check_excitation(data, stretches, [wanted])
    if not determined and not findings:
        message = (
            "Many sets of parameters fit these data equally well, so there are no standard "
            "errors. Lower the orders or the knots, or record with more input levels."
        )
        findings.append(Diagnostic(name="undetermined", message=message))
    if not found.best.converged:
        message = (
            "The search did not converge, which usually means more parameters than the data "
            "can tell apart. Lower the orders or the knots, or raise max_iterations."
        )
        findings.append(Diagnostic(name="not-converged", message=message))
    if may_bend and candidate.curve.is_straight:
        message = (
            "No nonlinearity shows in these data, so the split of the dynamics between the blocks "
            "means nothing. A linear method, such as OE or BJ, will do."
        )
        if len(np.unique(data.u[np.isfinite(data.u)])) <= _FEW_LEVELS:
            message += " An input with only two levels hides any nonlinearity that it meets first."
        findings.append(Diagnostic(name="no-nonlinearity", message=message, severity="note"))
    return findings + check_feedback(data, stretches, candidate.first.delay > 0)


def diagnose_noise(signs: Signs, noisy: NoisyFit | None, asked: bool | None) -> list[Diagnostic]:
    findings = []
    if asked is False and signs.suggest(SURE, by_shape=False):
        message = (
            "The size of the errors follows the nonlinearity's input, as it does under process "
            "noise. Least squares then gives a blurred nonlinearity. Leave process_noise unset."
        )
        findings.append(Diagnostic(name="process-noise-ignored", message=message))
    if noisy and noisy.found and asked is None:
        message = (
            "Noise enters before the nonlinearity, so the fit is by maximum likelihood. "
            "The model's own simulation leaves that noise out."
        )
        if noisy.verdict.is_close:
            message += (
                " Output noise with heavy tails or a varying spread explains the data about as "
                "well. If that is what the rig has, set process_noise to false."
            )
        findings.append(Diagnostic(name="process-noise", message=message, severity="note"))
    if noisy and noisy.found and asked and not noisy.verdict.for_process_noise:
        message = (
            "Noise at the output explains these data better than process noise does, so the "
            "nonlinearity may be too sharp. If in doubt, leave process_noise unset."
        )
        findings.append(Diagnostic(name="no-process-noise", message=message))
    if noisy and noisy.repaired:
        message = (
            "The noise model does not match the rig in every detail, so it only sets the noise "
            "level, and the rest is fitted to the mean output. The standard errors take that "
            "level as exact."
        )
        findings.append(Diagnostic(name="noise-model-rough", message=message, severity="note"))
    return findings
