from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from freerun.core import FreerunError, Progress
from freerun.data.dataset import Dataset
from freerun.data.feedback import check_feedback
from freerun.methods.base import Fit
from freerun.methods.continuous.assembly import assemble, named_parameters
from freerun.methods.continuous.estimator import Task, fit_output
from freerun.methods.continuous.findings import TRANSIENT, findings, guessed_start
from freerun.methods.continuous.forms import Scales
from freerun.methods.continuous.options import ContinuousOptions
from freerun.methods.continuous.segments import Record
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.method import GRAVE_DOUBT, SLIGHT_DOUBT
from freerun.methods.dynamic.search import rival
from freerun.methods.dynamic.setting import Setting
from freerun.numerics.threads import one_thread


class ContinuousMethod(ContinuousOptions):
    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        fit = super()._fit(data, progress)
        if self.initial_state == "auto" and any(d.name == TRANSIENT for d in fit.diagnostics):
            return self._from_lowest_inputs(data, fit, progress.silent()) or fit
        return fit

    def _from_lowest_inputs(self, data: Dataset, free: Fit, progress: Progress) -> Fit | None:
        """Logging often begins with the first step up. That start stands if the data agree.

        A free state would trade off against the gains for most of such a record.
        """
        lowest = np.fmin.reduce(data.u)
        settling = {"integrator": False} if self.pairs is None else {}
        guess = self.replace(input_before=tuple(lowest.tolist()), **settling)
        setting = Setting.of(guess, data, self.demands(len(lowest)))
        if (data.u[0] == lowest).all() or setting.rests[0] is None:
            return None
        found = guess._estimate(replace(setting, doubts_rest=True), progress)
        note = guessed_start(data.inputs, lowest)
        fit = guess._as_fit(setting, replace(found, diagnostics=(*found.diagnostics, note)))
        # Whichever start needs the larger structure is using it to cover for a mistake.
        extra = len(fit.names) - len(free.names)
        doubtful = found.doubt_of_rest > (GRAVE_DOUBT if extra < 0 else SLIGHT_DOUBT)
        return None if doubtful or (extra > 0 and fit.criteria.bic > free.criteria.bic) else fit

    @one_thread()
    def _estimate(self, setting: Setting, progress: Progress) -> Estimate:
        data, fits, rivals = setting.data, [], []
        inputs, outputs = len(data.inputs), len(data.outputs)
        feedback = bool(check_feedback(data, setting.rows, self.demands(inputs).delayed))
        predicts = {"auto": feedback or None, "simulation": False, "prediction": True}[self.focus]
        for i, task in enumerate(list(self._tasks(setting, feedback))):
            own = progress.part(i / outputs, (i + 1) / outputs, f"{task.name}, " * (outputs > 1))
            own.report(0, "starting")
            fits.append(found := fit_output(task, predicts, own))
            if setting.doubts_rest:
                rivals.append(rival(found.problem, found.optimum, self.max_iterations, own))
        model = assemble(setting, fits, self.form)
        freed = [
            replace(found, optimum=replace(found.optimum, parameters=other.theta))
            for found, other in zip(fits, rivals, strict=False)
            if other
        ]
        forms = [found.problem.forms.get(j) for found in fits for j in range(inputs)]
        resolved = self.resolved([form.shape if form else None for form in forms])
        if len(focuses := {bool(found.problem.record.noise) for found in fits}) == 1:
            resolved["focus"] = "prediction" if focuses.pop() else "simulation"
        spreads = [found.problem.frame.spread[0] for found in fits]
        return Estimate(
            model=model,
            label=self.replace(**resolved).label,
            parameters=named_parameters(setting, fits),
            mean_squares=[
                f.squares / f.problem.rows * s**2 for f, s in zip(fits, spreads, strict=True)
            ],
            counts=[
                f.problem.free[: f.problem.constant + 1].sum() + f.problem.record.noise
                for f in fits
            ],
            converged=all(found.optimum.converged for found in fits),
            doubt_of_rest=max((other.doubt_of_rest for other in rivals if other), default=0),
            free_state_gain=assemble(setting, freed, self.form).gain() if freed else None,
            coefficients=[
                max(int(form.free.sum()) if form else 1 for form in forms[j::inputs])
                for j in range(inputs)
            ],
            can_rest=not any(found.problem.integrates for found in fits),
            resolved=resolved,
            diagnostics=tuple(findings(setting, fits, model, feedback, chose=self.pairs is None)),
        )

    def _tasks(self, setting: Setting, feedback: bool) -> Iterator[Task]:
        data, limits = setting.data, self.limits(setting.data)
        inputs, any_effect = len(data.inputs), False
        for i, output in enumerate(data.outputs):
            channels = [inputs + i, *range(inputs)]
            record, menus = Record(setting.stretches(channels), setting.frame(channels)), {}
            # Where no input moves, the poles cannot be put down to one rather than another.
            for j in range(inputs if setting.knows_gain else 1):
                gain, time = record.frame.spread[0] / record.frame.spread[j + 1], data.sample_time
                scales = Scales(gain, time or 1.0, record.longest, limits[i, j], setting.knows_gain)
                if menu := self.menu(i * inputs + j, len(limits), scales):
                    # A controller's reply within the sample would pass for a jump.
                    smooth = [shape for shape in menu.shapes if not (shape.jumps and feedback)]
                    menus[j], any_effect = replace(menu, shapes=smooth or menu.shapes), True
            yield Task(output.name, record, menus, self.form, self.max_iterations)
        if not any_effect:
            raise FreerunError("These options leave no input any effect. Free at least one pair.")
