import gc
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

import freerun as fr
from freerun_workbench.window import Window


class Driver:
    """Works a window as a user would."""

    def __init__(self, qtbot, settings):
        self.qtbot = qtbot
        self.window = Window(settings)
        self.bench, self.document = self.window.bench, self.window.bench.document
        self.window.show()

    def settle(self):
        self.qtbot.waitUntil(lambda: not self.bench.runner.jobs, timeout=90_000)

    def open(self, path):
        self.bench.files.open(path)
        self.settle()

    def open_example(self, name="heater"):
        self.bench.files.open_example(name)
        self.settle()

    def act(self, title):
        action = self.window.menus.actions[title]
        assert action.isEnabled()
        action.trigger()

    def click_cell(self, table, row, column):
        middle = table.visualItemRect(table.item(row, column)).center()
        self.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=middle)

    def type(self, entry, text):
        entry.selectAll()
        self.qtbot.keyClick(entry, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(entry, text)
        entry.editingFinished.emit()

    def choose(self, choice, value):
        choice.set_value(value)
        assert choice.value() == value
        choice.edited.emit()

    def fit(self, method, **options):
        self.choose(self.window.model.methods, method)
        for name, value in options.items():
            self.type(self.window.model.form.editors[name], str(value))
        self.window.model.fit_button.click()

    def view(self, title, **controls):
        view = self.window.tabs.show_view(title)
        for name, value in controls.items():
            self.choose(view.controls[name], value)
        self.settle()
        return view

    def table(self):
        table = self.window.results.table
        columns = range(table.columnCount())
        return [[table.item(r, c).text() for c in columns] for r in range(table.rowCount())]

    def answer(self, button):
        (box,) = (b for b in self.window.findChildren(QMessageBox) if b.isVisible())
        standard = getattr(QMessageBox.StandardButton, button, None)
        titled = {each.text(): each for each in box.buttons()}
        (box.button(standard) if standard else titled[button]).click()

    def hold(self, lane):
        """Keep a lane busy until the returned event is set, or the job is cancelled."""
        gate = threading.Event()

        def wait(progress):
            while not gate.wait(0.005):
                progress.report(0.5, "holding")

        self.bench.runner.submit(lane, "Waiting", wait, lambda _: None, pytest.fail)
        return gate


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch, no_leaked_threads):
    """Opens windows whose settings stay in a temporary folder. Fails on a widget left behind."""
    for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    before, drivers = set(QApplication.allWidgets()), []

    def start():
        settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
        drivers.append(Driver(qtbot, settings))
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.window.close_without_asking()
        driver.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert gc.isenabled()
    assert not set(QApplication.allWidgets()) - before


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def rig(tmp_path):
    """A file with an input and an output, and no header or time."""
    data, path = fr.example("heater"), tmp_path / "rig.dat"
    np.savetxt(path, np.hstack([data.u, data.y]))
    return path


@pytest.fixture
def ready(user, rig):
    """A user who has opened the rig and marked its channels."""
    user.open(rig)
    user.document.choose("roles", inputs=("column 1",), outputs=("column 2",))
    user.settle()
    return user
