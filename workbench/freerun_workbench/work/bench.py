from PySide6.QtCore import QObject, QSettings

from freerun_workbench.work.collector import Collector
from freerun_workbench.work.document import Document
from freerun_workbench.work.files import Files
from freerun_workbench.work.fitter import Fitter
from freerun_workbench.work.importer import Importer
from freerun_workbench.work.jobs import JobRunner
from freerun_workbench.work.preparer import Preparer
from freerun_workbench.work.scene import Memo, Scene
from freerun_workbench.work.studier import Studier


class Bench(QObject):
    """What the panels and views of one window share. They never call each other."""

    def __init__(self, parent: QObject, settings: QSettings) -> None:
        super().__init__(parent)
        self.settings = settings
        self.document = Document(self)
        self.runner = JobRunner(self)
        self.fitter = Fitter(self.document, self.runner)
        self.studier = Studier(self.document, self.runner)
        self.files = Files(self.document, self.runner, self.fitter, settings)
        self.importer = Importer(self.files, self.runner)
        self.preparer = Preparer(self.document, self.runner)
        self._collector = Collector(self)
        self._memo = Memo()

    def scene(self) -> Scene | None:
        return Scene.of(self.document, self._memo)

    def close(self) -> None:
        self.runner.close()
        if not self.runner.is_stuck:
            self._collector.close()
