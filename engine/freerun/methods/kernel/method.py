import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError, Progress, Value
from freerun.data.dataset import Channel, Dataset
from freerun.methods.base import Criteria, Fit
from freerun.methods.dynamic.options import spread
from freerun.methods.kernel.delays import estimate_delays
from freerun.methods.kernel.details import Candidates, Repairs
from freerun.methods.kernel.options import KernelOptions
from freerun.methods.kernel.output import FEWEST_ROWS, OutputFit, fit_output
from freerun.methods.kernel.sample import Sample
from freerun.methods.survey import survey_rows
from freerun.models.kernel import KernelModel, delayed, has_inputs
from freerun.models.kernel_map import FARTHEST
from freerun.models.support import filled, input_correlation

_LONGEST_DELAY = 100
_WILD = 3
_SHORT = {"average": "NW", "plane": "local linear", "sum": "GP"}


class Kernel(KernelOptions):
    """y(t) = f(u1(t - d1), ..., um(t - dm)) + e, with f learnt from the rows alone.

    For a plant with no known structure that settles between measurements, or for a table of runs
    in no order. It has no dynamics, and it cannot be trusted away from its data.
    """

    kind = "kernel"
    title = "Kernel regression"
    static = True

    @property
    def label(self) -> str:
        if self.working_sample:
            return "Kernel NW, working sample"
        short = {"auto": "auto", "nadaraya-watson": "NW", "gaussian-process": "GP"}
        return f"Kernel {short.get(self.regressor, 'local linear')}"

    @property
    def equation(self) -> str:
        return "y(t) = f(u₁(t − d₁), …, uₘ(t − dₘ)) + e(t)"

    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        offsets, scales = (np.split(each, [len(data.inputs)]) for each in _moments(data))
        u, y = ((s - o) / c for s, o, c in zip((data.u, data.y), offsets, scales, strict=True))
        u = np.clip(np.where(np.isinf(u), np.nan, u), -FARTHEST, FARTHEST)
        delays = self._delays(data, u, y, progress.part(0, 0.05))
        x = np.concatenate([delayed(u[rows], delays) for rows in data.rows])
        for rows in data.rows:
            x[rows][: max(delays)] = np.nan
        correlation, outputs = input_correlation(x), []
        for i, channel in enumerate(data.outputs):
            used = np.flatnonzero(np.isfinite(y[:, i]) & has_inputs(x))
            _check_count(channel, len(used))
            ordered = Sample.static if data.sample_time is None else Sample.in_time
            share = 0.95 / len(data.outputs)
            name = f"{channel.name}: " * (len(data.outputs) > 1)
            outputs.append(
                fit_output(
                    i,
                    ordered(filled(x[used], correlation), y[used, i]),
                    ~np.isnan(x[used]).any(axis=1),
                    self.regressors(len(used), len(data.inputs)),
                    self.regressor == "auto" and not self.working_sample,
                    progress.part(0.05 + i * share, 0.05 + (i + 1) * share, name),
                )
            )
        model = KernelModel(
            inputs=data.inputs,
            outputs=data.outputs,
            sample_time=data.sample_time,
            time_unit=data.time_unit,
            input_offset=offsets[0],
            output_offset=offsets[1],
            input_scale=scales[0],
            output_scale=scales[1],
            delays=delays,
            correlation=correlation,
            maps=tuple(each.map for each in outputs),
            supports=tuple(each.support for each in outputs),
        )
        return self._assemble(data, model, outputs)

    def _delays(self, data: Dataset, u: Floats, y: Floats, progress: Progress) -> tuple[int, ...]:
        count, length = len(data.inputs), max(data.lengths)
        given = spread("delay", self.delay or 0, count, "input")
        if data.sample_time is None and (any(given) or self.max_delay):
            raise FreerunError("Static rows are in no order, so they have no delays.")
        if data.sample_time is None or self.delay is not None:
            return given
        if self.max_delay and self.max_delay > length // 2:
            raise FreerunError(f"max_delay must stay below half of the record's {length} samples.")
        progress.report(0, "delays")
        longest = self.max_delay or min(length // 10, _LONGEST_DELAY)
        return estimate_delays(data, u, y, longest, progress)

    def _assemble(self, data: Dataset, model: KernelModel, outputs: list[OutputFit]) -> Fit:
        timed = data.sample_time is not None
        details: Value = Candidates(
            entries=tuple(entry for each in outputs for entry in each.candidates), blocked=timed
        )
        resolved, label = self.replace(delay=model.delays, max_delay=None), self.label
        if self.working_sample:
            exams = tuple(exam for each in outputs for exam in each.exams)
            details = Repairs(
                exams=exams, before=tuple(each.before or each.map for each in outputs)
            )
        else:
            names = {_SHORT[m.rule] if len(m.values) else "mean" for m in model.maps}
            label = f"Kernel {names.pop() if len(names) == 1 else 'mixed'}"
        # Held-out errors have paid for the model's freedom already, so no count is added to them.
        squares = [o.mean_square * s**2 for o, s in zip(outputs, model.output_scale, strict=True)]
        criteria = Criteria.of(squares, [each.rows for each in outputs], [0] * len(outputs))
        tuned = sum(len(set(m.widths)) + bool(m.ridge) for m in model.maps if len(m.values))
        return Fit(
            model=model,
            method=resolved if timed else self,
            label=label,
            names=(),
            values=np.empty(0),
            arrays=(),
            places=(),
            covariance=None,
            criteria=criteria.replace(parameters=tuned + len(outputs)),
            diagnostics=tuple(_findings(data, outputs)),
            details=(details,),
        )


def _moments(data: Dataset) -> tuple[Floats, Floats]:
    """The means and standard deviations of the inputs, then the outputs."""
    if not data.inputs:
        raise FreerunError("Kernel regression needs an input. Mark at least one channel as such.")
    found = survey_rows(data)
    for channel, size in zip(data.inputs, found.spread, strict=False):
        if size == 0:
            raise FreerunError(
                f"Input '{channel.name}' is constant in the estimation data, so its effect cannot "
                "be learnt. Leave it out."
            )
    for j, column in enumerate(data.u.T):
        low, middle, high = np.quantile(column[np.isfinite(column)], (0.05, 0.5, 0.95))
        # A wild value, such as a logger's -9999, would squeeze all the others into one point.
        if 0 < _WILD * (high - low) < found.spread[j]:
            found.mean[j], found.spread[j] = middle, (high - low) / 3.3
    return found.mean, found.spread


def _check_count(output: Channel, rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise FreerunError(
            f"Too few samples: '{output.name}' has {rows} rows with a value and at least half of "
            f"the inputs, and needs {FEWEST_ROWS}. Use more data, or shorter delays."
        )


def _findings(data: Dataset, outputs: list[OutputFit]) -> list[Diagnostic]:
    found = []
    pairs = list(zip(data.outputs, outputs, strict=True))
    if names := [f"'{channel.name}'" for channel, each in pairs if not each.has_skill]:
        means = all(not len(each.map.values) for each in outputs if not each.has_skill)
        cure = "other inputs or more rows" + ", or a dynamic model" * (data.sample_time is not None)
        message = (
            f"In cross-validation the inputs forecast {', '.join(names)} no better than the mean "
            f"does, beyond luck{', so the model gives the mean' * means}. Try {cure}."
        )
        found.append(Diagnostic(name="no-skill", message=message))
    if data.sample_time is not None and data.time_unit == "samples":
        message = (
            "The data have no sample time, and were taken as a time series. If the rows are in no "
            "order, mark them as static."
        )
        found.append(Diagnostic(name="taken-as-series", message=message, severity="note"))
    return found
