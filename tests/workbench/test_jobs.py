"""Work in the background, while the user goes on."""

import gc
import threading

from PySide6.QtWidgets import QApplication

import freerun as fr


def test_a_long_fit_holds_up_neither_saving_nor_drawing(ready, tmp_path):
    ready.hold("fitting")
    ready.fit("arx")
    ready.type(ready.window.data.entries["sample_time"], "2")
    ready.bench.files.save(tmp_path / "work.h5", {})
    ready.qtbot.waitUntil(lambda: len(ready.bench.runner.jobs) == 2)
    assert not ready.document.modified
    assert ready.window.tabs.current.drawing.chart.rows[0][0].x.label == "Time (s)"
    assert ready.window.jobs.label.text() == "Waiting, holding (1 more queued)"
    ready.window.jobs.cancel_button.click()
    ready.fit("oe")
    ready.settle()
    assert [row[0] for row in ready.table()] == ["OE 2/2/1"]


def test_a_fit_that_lands_after_an_edit_is_stale(ready):
    gate = ready.hold("fitting")
    ready.fit("arx")
    ready.type(ready.window.data.entries["estimation"], "0:600")
    gate.set()
    ready.settle()
    assert ready.document.stale == [1]


def test_a_fit_never_lands_on_other_data_with_the_same_key(ready, tmp_path):
    other = tmp_path / "other.dat"
    other.write_text("".join(f"{n % 7} {n % 5}\n" for n in range(100)))
    gate = ready.hold("fitting")
    ready.fit("arx")
    ready.act("Remove data set")
    ready.bench.files.open(other)
    ready.qtbot.waitUntil(lambda: ready.document.selection.data == 1)
    gate.set()
    ready.settle()
    assert not ready.document.session.results
    assert "dropped" in ready.window.jobs.currentMessage()


def test_refits_of_a_model_that_was_undone_are_dropped(ready):
    ready.fit("arx")
    ready.settle()
    gate = ready.hold("fitting")
    ready.bench.fitter.run_refits(10)
    ready.act("Undo")
    gate.set()
    ready.settle()
    assert not ready.document.session.results


def test_another_session_cancels_the_fits_of_the_last(ready):
    ready.hold("fitting")
    ready.fit("arx")
    ready.act("New session")
    ready.answer("Discard")
    ready.settle()
    assert ready.document.session == fr.Session()


def test_a_fault_in_a_job_is_a_message(user):
    messages = []
    user.bench.runner.submit("files", "", lambda _: 1 / 0, messages.append, messages.append)
    user.settle()
    assert "ZeroDivisionError" in messages[0]


def test_quitting_stops_fits_but_waits_for_a_save(ready, tmp_path):
    ready.hold("fitting")
    gate = ready.hold("files")
    ready.bench.files.save(tmp_path / "work.h5", {})
    assert not ready.window.close()
    gate.set()
    ready.qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None)
    ready.answer("Stop it")
    assert ready.window.isHidden()
    assert fr.Session.open(tmp_path / "work.h5").datasets == ready.document.session.datasets
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("fitting")]


def test_cycles_are_collected_only_on_the_windows_thread(user):
    threads = set()

    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            threads.add(threading.current_thread())

    def litter(_progress):
        for _ in range(10 * gc.get_threshold()[0]):
            Cycle()

    user.bench.runner.submit("fitting", "", litter, lambda _: None, threads.add)
    user.qtbot.waitUntil(lambda: bool(threads))
    assert threads == {threading.main_thread()}
