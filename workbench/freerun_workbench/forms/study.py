"""All of a study's set-up, in three columns."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QVBoxLayout, QWidget

from freerun.studies.base import Design, Truth
from freerun.studies.study import Study, sweepable
from freerun_workbench.forms.editors import Entry
from freerun_workbench.forms.estimators import EstimatorsForm
from freerun_workbench.forms.parts import PartForm, Section, Supply
from freerun_workbench.forms.sweeps import SweepForm
from freerun_workbench.widgets.text import plain_label

_ADVICE = "Set up a study here and press Run, or take a ready-made one from New."


class StudyForm(QWidget):
    changed = Signal()

    def __init__(self, supply: Supply) -> None:
        super().__init__()
        self._shown: Study | None = None
        left, middle, right = columns = [QVBoxLayout() for _ in range(3)]
        self.help = plain_label(_ADVICE, "muted", wrap=True)
        page, layout = QVBoxLayout(self), QHBoxLayout()
        page.setContentsMargins(12, 8, 12, 4)
        page.addLayout(layout, 1)
        page.addWidget(self.help)
        layout.setSpacing(24)
        for column in columns:
            outer = QVBoxLayout()
            layout.addLayout(outer, 1)
            outer.addLayout(column)
            outer.addStretch()
            column.setSpacing(6)
            outer.setSpacing(0)
        self.name, self.seed = Entry(), Entry("0")
        self.truth = PartForm("True system", Truth, supply, left, optional=False)
        self.design = PartForm("Experiment", Design, supply, middle, optional=False)
        self.estimators, self.sweep = EstimatorsForm(), SweepForm()
        self.equations = plain_label(tone="muted", wrap=True)
        self.equations.setMinimumWidth(1)
        self.truth.column.insertWidget(1, self.equations)
        about, rows = Section("Study"), QFormLayout()
        about.column.addLayout(rows)
        for title, entry in (("title", self.name), ("seed", self.seed)):
            rows.addRow(plain_label(title), entry)
            entry.setAccessibleName(title)
            entry.textEdited.connect(self.changed)
        for column, sections in (
            (left, (about, self.truth, self.design)),
            (right, (self.estimators, self.sweep)),
        ):
            for section in sections:
                column.addWidget(section)
                section.changed.connect(self.changed)
                section.explained.connect(self.help.setText)

    def value(self, runs: int) -> Study:
        """Raises `FreerunError` where the set-up is not allowed."""
        truth, design = self.truth.value(), self.design.value()
        estimators = self.estimators.value(row.path.value() for row in self.sweep.rows)
        assert isinstance(truth, Truth)
        assert isinstance(design, Design)
        assert self._shown
        self.sweep.offer(sweepable(truth, design, estimators))
        study = self._shown.replace(
            title=self.name.value() or "Study",
            truth=truth,
            design=design,
            estimators=estimators,
            sweep=self.sweep.value(),
            seed=self.seed.value() or 0,
            runs=runs,
        )
        self.equations.setText(truth.describe())
        # A summary tells what was found with the set-up that it came with.
        return study if study.is_like(self._shown) else study.replace(summary="")

    def show_value(self, study: Study) -> None:
        self._shown = study
        with QSignalBlocker(self):
            self.name.set_value(study.title)
            self.name.setCursorPosition(0)
            self.seed.set_value(str(study.seed))
            self.truth.show_value(study.truth)
            self.design.show_value(study.design)
            self.estimators.show_value(study.estimators)
            self.sweep.offer(sweepable(study.truth, study.design, study.estimators))
            self.sweep.show_value(study.sweep)
        self.equations.setText(study.truth.describe())
