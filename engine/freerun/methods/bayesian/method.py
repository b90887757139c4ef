"""Bayesian ARX, after Peterka, with Kulhavý's stabilised forgetting."""

from dataclasses import replace

import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError, Progress, Value
from freerun.methods.bayesian.colour import allow_for_colour
from freerun.methods.bayesian.details import ForgettingChoice, Subsets, Trajectory
from freerun.methods.bayesian.options import BayesianOptions
from freerun.methods.bayesian.passes import Record
from freerun.methods.bayesian.posterior import Posterior
from freerun.methods.bayesian.recursion import Recursion
from freerun.methods.dynamic.estimate import Estimate, Parameters
from freerun.methods.dynamic.setting import Setting
from freerun.methods.polynomial.estimator import doubt_of_rest
from freerun.numerics.subsets import Evidence

_RANKED = 20
_FADED = 10  # times the narrowest that a parameter's interval has been
_FACTORS = (0.8, 0.9, *(round(1 - k / 10**n, n) for n in range(2, 7) for k in (5, 3, 2, 1)))


class BayesianARX(BayesianOptions):
    """ARX with a full posterior, followed along the record.

    With forgetting it tracks a plant that changes, and the model is the one at the record's end.
    Without, it also ranks the subsets of its regressors. It takes the noise to be white.
    """

    kind = "bayesian-arx"
    title = "Bayesian ARX"

    def label_for(self, has_inputs: bool) -> str:
        return super().label_for(has_inputs).replace("Bayesian", "Bayesian ")

    def _estimate(self, setting: Setting, progress: Progress) -> Estimate:
        progress.report(0, "setting the prior")
        record = Record(self, setting, progress)
        prior = self.prior(record.design, *record.rough_fit(locally=self.forgetting != 1))
        details: list[Value] = []
        if self.forgetting == "auto":
            choice = self._choose_forgetting(record, prior, progress.part(0, 0.9))
            forgetting, details, progress = choice.chosen, [choice], progress.part(0.9, 1)
        else:
            forgetting = self.forgetting
        recursion = Recursion(record.design, prior, self.prior_degrees, forgetting)
        trajectory, surprises = record.follow(recursion, progress)
        posterior = recursion.posterior()
        if forgetting == 1 and self.structure != "full" and record.design.lags:
            subsets = self._rank(posterior, prior, progress)
            if self.structure == "best":
                best = subsets.method_for(0)
                assert isinstance(best, BayesianARX)
                found = best._estimate(setting, progress)
                return replace(found, resolved=best.fields(), details=(*found.details, subsets))
            details.append(subsets)
        estimate = self._conclude(record, recursion, posterior, surprises)
        return replace(
            estimate,
            doubt_of_rest=doubt_of_rest(self, setting, progress) if record.design.lags else 0.0,
            details=(trajectory, posterior, *details),
            diagnostics=(*estimate.diagnostics, *_check_memory(trajectory)),
        )

    def _conclude(
        self, record: Record, recursion: Recursion, posterior: Posterior, surprises: Floats | None
    ) -> Estimate:
        design, setting, forgetting = record.design, record.setting, recursion.forgetting
        variances = posterior.noise_covariance.diagonal()
        model = design.model(posterior.theta, variances, setting.input_offset, setting.knows_gain)
        errors = record.errors(posterior.theta)
        squares = np.nanmean(errors**2, axis=0) * design.output_spread**2
        if not np.isfinite(squares).all():
            raise FreerunError("The errors overflow. Check the data for wild values.")
        parameters = Parameters(design.entries, posterior.covariance)
        notes: list[Diagnostic] = []
        # With forgetting, the final model does not hold for the early rows, but their forecasts do.
        # Those are clipped, since a change of the plant gives a burst of large errors.
        judged = errors if surprises is None else np.clip(surprises, -3, 3)
        if widened := allow_for_colour(record, recursion, judged):
            parameters, notes = replace(parameters, covariance=widened[0]), [widened[1]]
        label = self.label_for(bool(design.inputs))
        label += f" f={forgetting:g}" * (forgetting < 1)
        label += f" {len(design.lags)} terms" * (self.regressors is not None)
        return Estimate(
            model=model,
            label=label,
            parameters=parameters,
            mean_squares=squares.tolist(),
            counts=[design.regressors] * len(design.outputs),
            converged=True,
            can_rest=not model.bias.any(),
            resolved={"forgetting": forgetting},
            diagnostics=tuple(notes),
        )

    def _choose_forgetting(
        self, record: Record, prior: Floats, progress: Progress
    ) -> ForgettingChoice:
        design, samples = record.design, len(record.setting.data)
        factors = [f for f in _FACTORS if design.regressors <= 1 / (1 - f) <= samples] + [1.0]
        scores = []
        for i, factor in enumerate(factors):
            recursion = Recursion(design, prior, self.prior_degrees, factor)
            part = progress.part(i / len(factors), (i + 1) / len(factors), f"f = {factor:g}, ")
            for block in record.blocks(part):
                recursion.feed(block, block.shape[1], forecast=factor < 1)
            scores.append(recursion.posterior().log_evidence)
        return ForgettingChoice(factors=tuple(factors), log_evidence=np.array(scores))

    def _rank(self, posterior: Posterior, prior: Floats, progress: Progress) -> Subsets:
        design, degrees = posterior.design, (posterior.degrees, self.prior_degrees)
        evidence = Evidence(
            (posterior.root, prior), degrees, design.has_constant, len(design.outputs)
        )
        ranked = evidence.ranked(_RANKED, progress)
        # A subset keeps the prior under which it was ranked.
        weight = float(prior[0, 0]) ** 2 if self.prior_deviation is None else self.prior_weight
        return Subsets(
            design=design,
            members=tuple(tuple(np.flatnonzero(row).tolist()) for row in ranked.members),
            probabilities=ranked.probabilities,
            inclusion=ranked.inclusion,
            exact=ranked.exact,
            method=self.replace(prior_weight=weight),
        )


def _check_memory(path: Trajectory) -> list[Diagnostic]:
    """Whether forgetting has lost an input's effect since that input last moved."""
    design, count = path.design, len(path.design.lags)
    widths = path.marginals.scales[:, :count] / np.sqrt(path.marginals.noise_variance[:, :1])
    faded = zip(design.lags, widths[-1] > _FADED * widths.min(axis=0), strict=True)
    inputs = [channel for (channel, _), lost in faded if lost and channel < len(design.inputs)]
    if not inputs:
        return []
    message = (
        f"Input '{design.inputs[inputs[0]].name}' hardly moves in the last samples, so forgetting "
        "has lost its effect, and the final model's gain means little. Raise forgetting, or end "
        "the range while the input still moves."
    )
    return [Diagnostic(name="forgotten-input", message=message)]
