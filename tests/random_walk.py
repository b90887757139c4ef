"""A user who does anything at all: any action, control, key, drag and answer, in a seeded order."""

import logging
import sys
import threading
import time
import traceback
import warnings
from contextlib import contextmanager
from random import Random

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer, qInstallMessageHandler
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QInputDialog,
    QLineEdit,
    QMessageBox,
    QTableView,
    QWidget,
)

import freerun as fr
from freerun_workbench.plots.canvas import Canvas
from freerun_workbench.plots.range_bar import RangeBar
from freerun_workbench.safety.log import log_thread_fault

LEFT, PLAIN, Key = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.Key
USUAL = ["", "", "0", "1", "1", "2", "2", "3", "4", "7", "0.5", "0.9", "25", "auto", "1, 2", "2:4"]
ODD = ["-1", "1e9", "1e-12", "nan", "inf", "x", "0:300", "300:", "5:5", "80 ms", "t", "<b>", "1/0"]
KEYS = "Left Right Up Down Plus Minus Home Comma Period Space Return Delete".split()  # noqa: SIM905
NEVER = {"&Quit", "&Manual"}  # the manual has links to the web
RARELY = {"&New session", "Re&move data set", "&Open…", "&Import…", "Import a&gain…"}
QT_CHATTER = ("This plugin does not support", "QFont::")  # of the offscreen platform


class Walker:
    def __init__(self, window, folder, seed, patience=3.0):
        """Work that lasts longer than `patience` seconds is cancelled, as a user would."""
        self.window, self.folder, self.patience = window, folder, patience
        self.bench, self.random = window.bench, Random(seed)
        self.trail, self.faults, self.fitted = [], [], []
        self.bench.fitter.fitted.connect(self.count_fit)
        self.moves = {
            self.trigger: 5,
            self.press: 4,
            self.choose: 5,
            self.type: 5,
            self.pick_cell: 2,
            self.point: 2,
            self.change_view: 4,
            self.fit: 3,
            self.tour: 0.25,
            self.resize: 0.2,
        }
        data = fr.example("heater")[:400]
        rows = np.column_stack([np.arange(len(data)) / 2, data.u, data.y])
        np.savetxt(folder / "rig.csv", rows, delimiter=",", header="time,u,y", comments="")
        rows[::37, 2], rows[100:110] = np.nan, rows[90:100]
        np.savetxt(folder / "holes.txt", rows)

    def walk(self, steps):
        with self.watching():
            for _ in range(steps):
                (move,) = self.random.choices(list(self.moves), list(self.moves.values()))
                if self.window.is_importing and self.random.random() < 0.15:
                    move = self.window.escape
                self.attempt(move)
                self.wait(self.patience if self.random.random() < 0.85 else 0)
            self.wait(self.patience)

    def attempt(self, move):
        try:
            move()
        except Exception:
            self.fault(traceback.format_exc())

    def wait(self, seconds):
        loop, deadline, runner = QEventLoop(), time.monotonic() + seconds, self.bench.runner
        while True:
            QTimer.singleShot(1, loop, loop.quit)
            loop.exec()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.answer()
            if not (seconds and runner.jobs):
                return
            if time.monotonic() > deadline:
                self.note("cancel", *(job.title or job.lane for job in runner.jobs))
                while self.window.jobs.cancel():
                    pass
                return

    def trigger(self, menu=None):
        actions = list(leaves(self.window.menuBar().actions()))
        menus = [each.text() for each in self.window.menuBar().actions()]
        menu = menu or self.random.choice([*menus[:-1], "&Edit", "&Model"])
        if actions := [action for top, action in actions if top == menu]:
            action = self.random.choice(actions)
            if action.text() not in RARELY or self.random.random() < 0.4:
                self.note("trigger", action.text())
                action.trigger()

    def press(self):
        if button := self.any(QAbstractButton, lambda b: not b.objectName().startswith("qt_")):
            self.note("press", button.text())
            menu = hasattr(button, "menu") and button.menu()
            if not menu and hasattr(button, "defaultAction") and button.defaultAction():
                menu = button.defaultAction().menu()
            if not menu:
                button.click()
            elif actions := list(leaves(menu.actions())):
                action = self.random.choice(actions)[1]
                self.note("and then", action.text())
                action.trigger()

    def choose(self, box=None, index=None):
        if box := box or self.any(QComboBox, QComboBox.count):
            index = (self.random.randrange(box.count()) if index is None else index) % box.count()
            box.setCurrentIndex(index)
            self.note("choose", box.accessibleName(), box.currentText())
            box.activated.emit(index)

    def type(self):
        if entry := self.any(QLineEdit):
            setup = self.bench.document.setup
            names = [*setup.inputs, *setup.outputs] if setup else []
            text = self.random.choice(self.random.choice([USUAL, USUAL, ODD + names]))
            self.note("type", entry.accessibleName(), text)
            entry.selectAll()
            entry.insert(text)
            entry.setModified(True)
            entry.editingFinished.emit()

    def pick_cell(self):
        view = self.any(QAbstractItemView, has_rows)
        if view:
            row = self.random.randrange(view.model().rowCount(view.rootIndex()))
            columns = view.model().columnCount() if isinstance(view, QTableView) else 1
            cell = view.model().index(row, self.random.randrange(max(columns, 1)))
            key = self.random.choice(KEYS)
            self.note("click and press", view.accessibleName(), row, cell.column(), key)
            view.scrollTo(cell)
            QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(cell).center())
            QTest.keyClick(view, getattr(Key, f"Key_{key}"))

    def point(self):
        if widget := self.any(QWidget, lambda each: isinstance(each, Canvas | RangeBar)):
            area = widget.viewport() if isinstance(widget, Canvas) else widget
            start, end = (self.place_in(area) for _ in range(2))
            how = self.random.choice(["click", "drag", "wheel", "double click", *KEYS[:9:2]])
            self.note(how, type(widget).__name__, start.toTuple(), end.toTuple())
            QTest.mouseMove(area, start)
            if how in ("click", "drag"):
                QTest.mousePress(area, LEFT, pos=start)
                QTest.mouseMove(area, end := start if how == "click" else end)
                QTest.mouseRelease(area, LEFT, pos=end)
            elif how == "wheel":
                at, turn = QPointF(start), QPoint(0, self.random.choice([-12000, -120, 120, 12000]))
                still, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
                wheel = QWheelEvent(at, at, QPoint(), turn, still, PLAIN, phase, False)
                QApplication.sendEvent(area, wheel)
            elif how == "double click":
                QTest.mouseDClick(area, LEFT, pos=start)
            else:
                QTest.keyClick(widget, getattr(Key, f"Key_{how}"))

    def change_view(self):
        tabs = self.window.tabs
        if tabs.isVisible():
            tabs.setCurrentIndex(self.random.randrange(tabs.count()))
            self.note("view", tabs.current.title)

    def fit(self):
        if self.window.menus.actions["Fit"].isEnabled():
            self.choose(self.window.model.methods)
            if self.random.random() < 0.6:  # or what was typed at random would stop most fits
                self.window.model.restore({"method": self.window.model.methods.value()})
            self.note("fit", self.window.model.form.texts())
            self.window.menus.actions["Fit"].trigger()

    def count_fit(self):
        self.fitted.append(self.bench.document.session.result().method.kind)

    def tour(self):
        """A new model through every page of every view, and then a few exports."""
        self.fit()
        self.wait(3 * self.patience)
        for title, view in self.window.tabs.views.items():
            if self.window.tabs.isVisible():
                self.window.tabs.show_view(title)
                self.note("tour", title)
                self.wait(self.patience)
                box = next((box for box in view.findChildren(QComboBox) if box.isVisible()), None)
                for index in range(box.count() if box else 0):
                    self.choose(box, index)
                    self.wait(self.patience)
        self.window.tabs.show_view("Details")
        for _ in range(4):
            self.trigger("E&xport")
            self.wait(self.patience)

    def resize(self):
        size = self.random.randint(300, 1600), self.random.randint(200, 1000)
        self.note("resize", size)
        self.window.showNormal()
        self.window.resize(*size)

    def answer(self):
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                path = self.folder / f"out{len(self.trail)}.{dialog.defaultSuffix()}"
            else:
                path = self.random.choice(sorted(self.folder.glob("[!.]*.*")))
            self.note("file", path.name)
            if dialog.fileMode() == QFileDialog.FileMode.ExistingFiles:
                dialog.setDirectory(str(self.folder))
                dialog.findChild(QLineEdit, "fileNameEdit").setText(path.name)
                dialog.accept()
            else:
                dialog.fileSelected.emit(str(path))
                dialog.reject()
        elif isinstance(dialog, QMessageBox):
            button = self.random.choice(dialog.buttons())
            self.note("answer", button.text())
            button.click()
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(self.random.choice(ODD))
            dialog.accept()
        elif dialog:
            dialog.close()

    def any(self, kind, wanted=lambda _: True):
        """Half the time from the middle of the window, whose controls are otherwise outnumbered."""
        area = self.random.choice([self.window, self.window.centralWidget()])
        usable = [w for w in area.findChildren(kind) if w.isVisible() and w.isEnabled()]
        return self.random.choice([each for each in usable if wanted(each)] or [None])

    def place_in(self, widget):
        return QPoint(*(int(self.random.random() * side) for side in widget.size().toTuple()))

    def note(self, *words):
        self.trail.append(" ".join(map(str, words)))

    def fault(self, text):
        self.faults.append("\n".join([text, f"Step {len(self.trail)}, after:", *self.trail[-6:]]))

    @contextmanager
    def watching(self):
        """Exceptions, logged errors, and the warnings of Python and of Qt are all faults."""
        handler, hook = logging.Handler(logging.ERROR), sys.excepthook
        handler.emit = lambda record: self.fault(handler.format(record))
        logging.getLogger().addHandler(handler)
        sys.excepthook = lambda *error: self.fault("".join(traceback.format_exception(*error)))
        thread_hook, threading.excepthook = threading.excepthook, log_thread_fault
        qt = qInstallMessageHandler(lambda _k, _c, m: m.startswith(QT_CHATTER) or self.fault(m))
        blocked = QTimer(interval=100)  # for the dialogs that run an event loop of their own
        blocked.timeout.connect(lambda: QTimer.singleShot(0, self.answer))
        blocked.start()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default")
                warnings.showwarning = lambda *w, **_: self.fault(warnings.formatwarning(*w[:4]))
                yield
        finally:
            blocked.stop()
            qInstallMessageHandler(qt)
            sys.excepthook, threading.excepthook = hook, thread_hook
            logging.getLogger().removeHandler(handler)


def leaves(actions, top=None):
    """The enabled actions under these, each with the title of its menu."""
    for action in actions:
        if action.isEnabled() and not action.isSeparator() and action.text() not in NEVER:
            if action.menu():
                yield from leaves(action.menu().actions(), top or action.text())
            else:
                yield top, action


def has_rows(view):
    return not isinstance(view, QHeaderView) and view.model().rowCount(view.rootIndex())
