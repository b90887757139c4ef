import os
import subprocess
import sys

import pytest

from freerun_workbench.safety.autosave import Store
from freerun_workbench.startup import display_problem, import_problem, prepare_streams

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's displays")


def run(tmp_path, *arguments, platform="offscreen", program=("-m", "freerun_workbench")):
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    environment |= {"QT_QPA_PLATFORM": platform, "XDG_CONFIG_HOME": str(tmp_path)}
    environment["XDG_STATE_HOME"] = str(tmp_path)
    command = [sys.executable, *program, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


@linux_only
def test_no_display_is_a_message_and_no_abort(tmp_path):
    outcome = run(tmp_path, platform="xcb")
    assert outcome.returncode == 1
    assert outcome.stderr.startswith("Freerun has no display")


@linux_only
def test_a_missing_library_gets_the_install_line(tmp_path):
    assert "sudo apt install" in import_problem(ImportError("libEGL.so.1: cannot open"))
    assert "libxcb-cursor0" in display_problem({"DISPLAY": ":0"}, plugins=tmp_path)


def test_an_unknown_example_lists_the_known_ones(tmp_path):
    outcome = run(tmp_path, "--example", "boiler")
    assert outcome.returncode == 2
    assert "heater" in outcome.stderr


# The real launcher, told to quit while a job is deaf to cancel and has a worker process.
QUIT_WHILE_BUSY = """
import multiprocessing, threading, time
from PySide6.QtCore import QTimer
from freerun_workbench import launcher, window
from freerun_workbench.work import fitter, jobs

def quit_while_busy(self, _paths):
    worker = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(300,))
    worker.start()
    deaf = lambda _: (begun.set(), time.sleep(300))
    self.bench.runner.submit("fitting", "Compiling", deaf, print, print)
    begun.wait()
    QTimer.singleShot(0, self.close_without_asking)

begun, jobs._PATIENCE_SECONDS = threading.Event(), 0.05
window.Window.take_files, fitter.Fitter.warm_up = quit_while_busy, lambda _: None
launcher.main([])
"""


def test_quitting_leaves_no_process_behind(tmp_path):
    """The run ends only once every process that shares its pipes has gone."""
    outcome = run(tmp_path, program=("-c", QUIT_WHILE_BUSY))
    assert (outcome.returncode, "Traceback" in outcome.stderr) == (0, False)


# The real launcher with bugs in its handlers, which then really crashes with unsaved work.
BUGS_THEN_A_CRASH = """
import faulthandler
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtTest import QTest
import freerun as fr
from freerun_workbench import launcher, window
from freerun_workbench.plots import canvas, frame, legend
from freerun_workbench.safety.fault_dialog import FaultDialog
from freerun_workbench.work import fitter

def paint(self, _event):
    painter = QPainter(self)
    []["in a widget's paint"]

legend.Legend.paintEvent = paint
frame.Pane.paint = lambda *_: {}["in an item's paint"]
canvas.Canvas.mousePressEvent = lambda *_: 1 / 0

def work(self, _paths):
    self.load(fr.Session().with_data(fr.example()), None)
    self.bench.document.choose("rename", name="unsaved")
    timer.timeout.connect(lambda: look(self))
    timer.start(20)

def look(self):
    view, dialog = self.tabs.current, self.findChild(FaultDialog)
    if view.drawing and not self.bench.runner.jobs:
        view.legend.show()
        self.repaint()
        QTest.mouseClick(view.canvas.viewport(), Qt.MouseButton.LeftButton)
        if self.autosaver.store.written_at and dialog.isVisible():
            print(dialog.details.toPlainText(), flush=True)
            faulthandler._sigsegv()
        self.autosaver.save_now()

timer = QTimer()
window.Window.take_files, fitter.Fitter.warm_up = work, lambda _: None
launcher.main([])
"""


@linux_only
def test_bugs_in_handlers_get_the_dialog_and_a_crash_leaves_a_log_and_the_work(tmp_path):
    outcome = run(tmp_path, program=("-c", BUGS_THEN_A_CRASH))
    (log,) = (tmp_path / "Freerun" / "log").iterdir()
    for fault in ("TypeError: list indices", "KeyError", "ZeroDivisionError"):
        assert outcome.stdout.count(fault) == log.read_text().count(fault) == 1
    assert "Segmentation fault" in log.read_text()
    (store,) = Store.abandoned(tmp_path / "Freerun" / "recovery")
    assert store.summary() == "unsaved"


def test_the_report_of_a_self_test_replaces_no_file(tmp_path):
    (data := tmp_path / "rig.csv").write_text("1,2")
    outcome = run(tmp_path, "--self-test", "--report", data)
    assert (outcome.returncode, data.read_text()) == (2, "1,2")
    assert "cannot create" in outcome.stderr


def test_libraries_can_print_where_there_is_no_console(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert not prepare_streams()
    with sys.stdout, sys.stderr:
        assert sys.stdout.write("Ω") == sys.stderr.write("Ω") == 1
