"""Each build runs the whole self-test. Here it must pass on a sample, and be able to fail."""

import threading
from functools import partial

import pytest
from numba.core.registry import CPUDispatcher
from PySide6.QtCore import QTimer

import freerun as fr
from freerun.numerics.compiled import compiled
from freerun.registry import METHODS
from freerun_workbench.self_test.checks import all_checks, fit, import_log
from freerun_workbench.self_test.driver import Driver
from freerun_workbench.self_test.run import run_checks


@pytest.fixture
def run(user, tmp_path):
    def run(checks):
        lines = []
        return run_checks(Driver(user.window, tmp_path), checks, lines.append), "\n".join(lines)

    return run


def test_every_method_has_a_check():
    assert {method.title for method in METHODS.values()} <= set(all_checks())


def test_import_fit_save_and_reopen(run):
    passed, report = run({t: all_checks()[t] for t in ("Import", "ARX", "Save and reopen")})
    assert passed, report
    assert "1 models" in report


def test_the_windows_thread_calls_no_compiled_loop(run, monkeypatch):
    """The self-test sees only a call that comes before a job has loaded that loop."""
    call, threads = CPUDispatcher.__call__, set()

    def noted(loop, *arguments):
        threads.add(threading.current_thread())
        return call(loop, *arguments)

    monkeypatch.setattr(CPUDispatcher, "__call__", noted)
    passed, report = run({t: all_checks()[t] for t in ("Import", "ARX", "Views")})
    assert passed, report
    assert threads
    assert threading.main_thread() not in threads


def test_a_poor_model_fails_it(run):
    passed, report = run({"Import": import_log, "FIR": partial(fit, fr.ARX(na=0, nb=1, nk=40))})
    assert not passed
    assert "FAILED  FIR" in report
    assert "should pass" in report


def raise_in_a_slot(user):
    QTimer.singleShot(0, lambda: 1 / 0)


def raise_in_a_job(user):
    user.bench.runner.submit("drawing", "", lambda _: 1 / 0, print, lambda _: None)


def compile_in_the_window(user):
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # with no file, so nowhere to cache it
    assert compiled(namespace["double"])(2) == 4


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        (raise_in_a_slot, "ZeroDivisionError"),
        (raise_in_a_job, "ZeroDivisionError"),
        (compile_in_the_window, "waited for the compiler"),
    ],
)
def test_what_the_window_outlives_still_fails_it(run, check, cause):
    passed, report = run({"Broken": check, "Later": pytest.fail})
    assert not passed
    assert cause in report
