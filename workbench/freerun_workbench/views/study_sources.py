"""Where a study comes from, and where its test signal goes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from freerun.core import FreerunError
from freerun.data.dataset import Channel, Dataset
from freerun.methods.polynomial import ARX, OE
from freerun.session.study_files import read_study, ready_made_studies
from freerun.session.studying import study_of
from freerun.studies.base import Part
from freerun.studies.experiment import Experiment
from freerun.studies.signals import Recorded, save_inputs
from freerun.studies.study import Study
from freerun.studies.truths import Dynamic, Fitted
from freerun_workbench.widgets.text import menu_text, tooltip
from freerun_workbench.work.bench import Bench


def blank_study() -> Study:
    return Study(title="My study", estimators={m.label: m for m in (ARX(), OE())})


class Sources(QMenu):
    chosen = Signal(object)  # a study
    failed = Signal(str)

    def __init__(self, bench: Bench, parent: QWidget) -> None:
        super().__init__("&New study", parent)
        self._bench, self._parent = bench, parent
        self.setToolTipsVisible(True)
        self.addAction("&Blank", partial(self._make, blank_study))
        self.addAction("From a &file…", self._browse)
        self.addSection("Ready-made")
        self.ready_made = {}
        for name, (title, summary) in ready_made_studies().items():
            action = self.addAction(menu_text(title), partial(self.open, name))
            action.setToolTip(tooltip(summary))
            self.ready_made[name] = action

    def open(self, source: str | Path) -> None:
        self._make(partial(read_study, source))

    def of_selected_model(self) -> None:
        document = self._bench.document
        self._make(partial(study_of, document.session, document.selection.result))

    def supply(self, kind: type[Part]) -> Part:
        document, scene = self._bench.document, self._bench.scene()
        if kind is Fitted and document.selection.result:
            return Fitted(model=document.session.result(document.selection.result).fit.model)
        if kind is Recorded and scene and scene.setup.inputs:
            return Recorded.of_data(scene.prepared.estimation)
        raise FreerunError(
            "Fit a model first." if kind is Fitted else "Open a data set that has inputs first."
        )

    def ask_where_to_save(self, study: Study) -> None:
        dialog = self._dialog("Save the test signal", "CSV (*.csv)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("csv")
        dialog.fileSelected.connect(lambda name: self.save_signal(study, Path(name)))
        dialog.open()

    def save_signal(self, study: Study, path: Path) -> None:
        self._bench.runner.submit(
            "files",
            f"Saving {path.name}",
            lambda _: save_inputs(_test_signal(study), path, overwrite=True),
            lambda _: self._bench.files.saved.emit(f"Saved {path.name}"),
            self.failed.emit,
        )

    def _browse(self) -> None:
        dialog = self._dialog("Open a study", "Studies (*.toml)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda name: self.open(Path(name)))
        dialog.open()

    def _dialog(self, title: str, kinds: str) -> QFileDialog:
        dialog = QFileDialog(self._parent, title, "", kinds)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return dialog

    def _make(self, make: Callable[[], Study]) -> None:
        self._bench.runner.submit("files", "", lambda _: make(), self.chosen.emit, self.failed.emit)


def _test_signal(study: Study) -> Dataset:
    """As in the first run, before any sweep."""
    truth, design = study.truth, study.design
    if not (isinstance(design, Experiment) and isinstance(truth, Dynamic)):
        raise FreerunError("This study has no test signal.")
    model, u = truth.true_model(), design.excitation(truth, study.random(0))
    if not model.inputs:
        raise FreerunError("This system has no input, and so no test signal.")
    reference = Channel(name="reference", unit=model.outputs[0].unit)
    return Dataset(
        u=u,
        y=np.zeros((len(u), len(model.outputs))),
        sample_time=model.sample_time,
        time_unit=model.time_unit,
        inputs=[reference] if design.feedback else model.inputs,
        outputs=model.outputs,
    )
