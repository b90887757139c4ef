"""The one way out: from a session or a model to files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Literal, TypeVar

from freerun.analysis.charts.subjects import ALL
from freerun.core import FreerunError, Progress
from freerun.export import code
from freerun.export.gallery import Gallery, Makers
from freerun.export.matlab import matlab_files
from freerun.export.model_file import as_json
from freerun.export.pictures import picture
from freerun.export.report import report_html
from freerun.export.saved import Exportable, SavedModel, saved_model
from freerun.export.script import script_files
from freerun.export.sheets import as_csv, chart_columns, run_columns
from freerun.export.tables import models_table, result_tables
from freerun.export.writing import Contents, check_target, write_files
from freerun.session.document import Session

Item = TypeVar("Item")


@dataclass(frozen=True)
class Order:
    source: Exportable
    path: Path
    result: int | None
    item: str | None
    progress: Progress

    @property
    def session(self) -> Session:
        if not isinstance(self.source, Session):
            raise FreerunError("This format needs the data too, so export it from a session.")
        return self.source

    @property
    def charts(self) -> Makers:
        found = self.session.result(self.result)
        key = self.result or list(self.session.results)[-1]
        gallery = Gallery(self.session, found.setup, [key])
        return gallery.side_by_side | gallery.of_data | gallery.of_result(key)


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str  # it stands for the first format that has it
    make: Callable[[Order], Contents]
    has_items: bool = False


def export_to(
    source: Exportable,
    path: str | PathLike[str],
    format: str | None = None,
    *,
    result: int | None = None,
    item: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> list[Path]:
    """Write a model, a chart, a table, a script or a report. Returns the files written.

    The suffix tells the format, unless that is named. `result` is a session's key for a model, and
    `item` the title of a chart or a table.
    """
    path = Path(path)
    by_suffix = (name for name, each in FORMATS.items() if each.suffix == path.suffix.lower())
    if (name := (format or next(by_suffix, "")).lower()) not in FORMATS:
        known = ", ".join(f"{name} ({each.suffix})" for name, each in FORMATS.items())
        problem = f"There is no format '{format}'" if format else f"'{path.name}' names no format"
        raise FreerunError(f"{problem}. The formats are: {known}.")
    chosen, progress = FORMATS[name], progress or Progress()
    if name in ("c", "matlab") and path.suffix.lower() != chosen.suffix:
        raise FreerunError(f"This format is two files. Give the name of the {chosen.suffix} file.")
    if item and not chosen.has_items:
        raise FreerunError("Only png, svg and csv take an item. Leave it out.")
    check_target(path, overwrite)
    contents = chosen.make(Order(source, path, result, item, progress))
    progress.check()
    return write_files(contents, overwrite)


def _of_model(write: Callable[[SavedModel, Path], Contents], order: Order) -> Contents:
    return write(saved_model(order.source, order.result)[0], order.path)


def _model_format(title: str, suffix: str, write: Callable[[SavedModel, Path], Contents]) -> Format:
    return Format(title, suffix, partial(_of_model, write))


def _matlab(order: Order) -> Contents:
    return matlab_files(*saved_model(order.source, order.result), order.path)


def _picture(kind: Literal["png", "svg"], order: Order) -> Contents:
    return {order.path: picture(_named(order.charts, order.item or "Free run")(ALL), kind)}


def _csv(order: Order) -> Contents:
    session, found = order.session, order.session.result(order.result)
    tables = [*result_tables(found), models_table(session, found.data)]
    makers: dict[str, Callable[[], bytes]] = {t.title: partial(as_csv, [t]) for t in tables}
    for title, make in order.charts.items():
        makers[title + " chart" * (title in makers)] = partial(
            lambda make: as_csv(chart_columns(make(ALL))), make
        )
    makers["Free run"] = lambda: as_csv(run_columns(session.validation(order.result)))
    return {order.path: _named(makers, order.item or "Free run")()}


def _named(items: dict[str, Item], name: str) -> Item:
    """By title or the start of one, in any letter case and with - for a blank."""
    wanted, titles = (
        name.casefold().replace("-", " "),
        {t.casefold().replace("-", " "): t for t in items},
    )
    found = [wanted] if wanted in titles else [t for t in titles if t.startswith(wanted)]
    if len(found) != 1:
        raise FreerunError(f"'{name}' is not one of this model's items: {', '.join(items)}.")
    return items[titles[found[0]]]


MODEL_FORMATS = {
    "python": _model_format("Python with NumPy only", ".py", code.python_code),
    "c": _model_format("C99", ".c", code.c_code),
    "matlab": Format("MATLAB", ".mat", _matlab),
    "control": _model_format(
        "python-control", ".py", partial(code.library_code, library="python-control")
    ),
    "scipy": _model_format(
        "scipy.signal", ".py", partial(code.library_code, library="scipy.signal")
    ),
    "json": _model_format("JSON", ".json", lambda saved, path: {path: as_json(saved)}),
}
FORMATS = MODEL_FORMATS | {
    "script": Format("Script", ".py", lambda o: script_files(o.session, o.result, o.path)),
    "report": Format(
        "Report", ".html", lambda o: {o.path: report_html(o.session, o.result, o.progress)}
    ),
    "png": Format("PNG", ".png", partial(_picture, "png"), has_items=True),
    "svg": Format("SVG", ".svg", partial(_picture, "svg"), has_items=True),
    "csv": Format("CSV", ".csv", _csv, has_items=True),
}
