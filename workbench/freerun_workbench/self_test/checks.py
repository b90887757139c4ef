"""What the self-test does, in order. Each check builds on those before, and says what it found."""

import multiprocessing
from collections.abc import Callable
from functools import partial

import numpy as np

from freerun.export.formats import FORMATS, export_to
from freerun.methods.base import Method
from freerun.readers import read
from freerun.registry import METHODS
from freerun.session.examples import example, examples
from freerun.session.study_files import read_study
from freerun.studies.results import run_study
from freerun_workbench.help.viewer import ManualViewer
from freerun_workbench.self_test.driver import Driver, expect
from freerun_workbench.self_test.samples import write_binaries, write_log

Check = Callable[[Driver], str]
_LEAST_FIT = 60  # percent; the examples' noise leaves a right model about 85
_WORKERS = 2
_ENDLESS = 10_000  # runs; workers start only for a long study, so this one is stopped instead


def all_checks() -> dict[str, Check]:
    dynamic, static = (
        {m.title: partial(fit, m()) for m in METHODS.values() if m.static == wanted}
        for wanted in (False, True)
    )
    return {
        "Import": import_log,
        "Other file formats": read_binaries,
        **dynamic,
        "Views": draw_views,
        **{each.title: partial(open_example, name) for name, each in examples().items()},
        "Static rows": forget_time,
        **static,
        "Study": study_on_workers,
        "Save and reopen": save_and_reopen,
        "Export": export_all,
        "Manual": open_manual,
    }


def import_log(user: Driver) -> str:
    data = user.in_background(lambda _: example())
    path = user.in_background(lambda _: write_log(data, user.folder))
    user.bench.files.open_together([path])
    user.settle()
    expect(user.window.is_importing, "The import view did not open.")
    user.window.import_view.import_button.click()
    user.wait_until(lambda: user.document.setup)
    user.document.choose("roles", inputs=("power",), outputs=("temperature",))
    user.settle()
    (table,) = next(iter(user.document.session.recordings.values())).tables
    expect(
        np.allclose(table.values[:, 1:], np.hstack([data.u, data.y])), "The numbers were misread."
    )
    expect(table.sample_time == data.sample_time, "The time stamps were misread.")
    return f"{len(data)} rows of {path.name}"


def read_binaries(user: Driver) -> str:
    data = user.in_background(lambda _: example())
    paths = user.in_background(lambda _: write_binaries(data, user.folder))
    for path in paths:
        (table,) = user.in_background(partial(lambda path, _: read(path), path)).tables
        expect(np.allclose(table.values[:, -1:], data.y), f"{path.name} was misread.")
    return ", ".join(path.suffix for path in paths)


def fit(method: Method, user: Driver) -> str:
    before = len(user.document.results)
    user.window.model.show_method(method)
    user.act("Fit")
    expect(len(user.document.results) > before, user.window.model.notice.text or "No model came.")
    result = user.document.session.result(user.document.selection.result)
    score = result.scores.fit_percent[0]
    found = f"{result.fit.label} fits {score:.1f} %"
    expect(score > _LEAST_FIT, f"{found}, and should pass {_LEAST_FIT} %.")
    user.draw("Details")
    return found


def draw_views(user: Driver) -> str:
    titles = [title for title in user.window.tabs.views if title != user.window.studies.title]
    for title in titles:
        user.draw(title)
    expect(user.window.tabs.views["Free run"].drawing, "No free run was drawn.")
    return f"{len(titles)} drawn"


def open_example(name: str, user: Driver) -> str:
    user.act(examples()[name].title)
    count = len(user.document.results)
    expect(count >= len(examples()[name].methods), "Some of its models are missing.")
    return f"{count} models fitted, {draw_views(user)}"


def forget_time(user: Driver) -> str:
    """A curve, for the methods that take rows in no order."""
    path, random = user.folder / "curve.csv", np.random.default_rng(0)
    x = random.uniform(-3, 3, 300)
    rows = np.column_stack([x, np.sin(x) + random.normal(0, 0.05, len(x))])
    np.savetxt(path, rows, delimiter=",", header="x,y", comments="")
    user.window.take_files([path])
    user.settle()
    user.document.choose("roles", inputs=("x",), outputs=("y",), static=True)
    user.settle()
    return f"{len(x)} rows of {path.name}"


def study_on_workers(user: Driver) -> str:
    studier, view = user.bench.studier, user.window.studies
    study = read_study("coloured-noise").replace(runs=_ENDLESS)
    studier.workers = _WORKERS
    user.act("Studies")
    view.take(study)
    view.start.click()
    user.wait_until(lambda: len(multiprocessing.active_children()) == _WORKERS)
    # The first runs are made in this process, and the next look at the tally may still add some.
    for _ in range(4):
        seen = studier.results_of(study).runs
        user.wait_until(partial(lambda seen: studier.results_of(study).runs > seen, seen))
    view.start.click()
    user.settle()
    user.wait_until(lambda: not multiprocessing.active_children())
    found = user.document.session.study()
    again = user.in_background(partial(run_study, study.replace(runs=found.runs)))
    same = np.array_equal(found.table[: len(again.table)], again.table, equal_nan=True)
    expect(same, "The workers' numbers differ from those of this process.")
    return f"{found.runs} runs on {_WORKERS} workers equal those made in one process"


def save_and_reopen(user: Driver) -> str:
    path, before = user.folder / "Sitzung für später.h5", user.document.session
    user.bench.files.save(path, user.window.view_state())
    user.settle()
    user.act("Save")  # over the file that is there
    user.act("New session")
    expect(not user.document.session.results, "The session was not cleared.")
    user.window.take_files([path])
    user.settle()
    after = user.document.session
    expect(after.replace(view=before.view) == before, "The session came back changed.")
    return f"{len(after.results)} models and {len(after.studies)} study came back unchanged"


def export_all(user: Driver) -> str:
    session = user.document.session
    for name, each in FORMATS.items():
        path = user.folder / f"as_{name}{each.suffix}"
        write = partial(export_to, session, path, name, result=min(session.results))
        user.in_background(partial(lambda write, progress: write(progress=progress), write))
        expect(path.stat().st_size, f"{path.name} is empty.")
    return ", ".join(FORMATS)


def open_manual(user: Driver) -> str:
    user.act("Manual")
    (viewer,) = user.window.findChildren(ManualViewer)
    for row in range(pages := viewer.contents.count()):
        viewer.contents.setCurrentRow(row)
        user.settle()
        expect(viewer.page.toPlainText(), f"Page {row + 1} is blank.")
    viewer.close()
    expect(pages, "The manual has no pages.")
    return f"{pages} pages"
