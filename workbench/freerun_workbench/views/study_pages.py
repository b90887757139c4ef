"""What the Studies view can show of a study's results."""

from dataclasses import dataclass

from freerun.core import Progress
from freerun.studies.charts import study_charts
from freerun.studies.measures import UNCONVERGED
from freerun.studies.results import Results
from freerun.studies.tables import TABLES, other_figures
from freerun_workbench.plots.drawing import Drawing
from freerun_workbench.widgets.grid import Cell

SET_UP = "Set-up"
_TABLE = "Table of "
_MOST_ROWS = 2000
_WORDS = ("estimator", "parameter", "figure", "message")


@dataclass(frozen=True)
class Page:
    by_case: bool = False
    has_baseline: bool = False


@dataclass(frozen=True)
class Sheet:
    header: list[Cell]
    rows: list[list[Cell]]
    note: str


def pages_of(results: Results) -> dict[str, Page]:
    """By title."""
    charts = study_charts(results)
    pages = {SET_UP: Page()} | {t: Page(c.by_case, c.has_baseline) for t, c in charts.items()}
    lacking = {"ratios": "Ratios" not in charts, "figures": not other_figures(results)}
    for name in TABLES if len(results.table) else ():
        if not lacking.get(name):
            pages[_TABLE + name] = Page(has_baseline=name == "ratios")
    return pages


def make_page(
    results: Results, title: str, case: int, baseline: str, _progress: Progress
) -> Drawing | Sheet | str:
    """Text stands for a page with nothing on it."""
    if not title.startswith(_TABLE):
        return Drawing.of(study_charts(results)[title].make(results, case, baseline))
    table = TABLES[title.removeprefix(_TABLE)](results, baseline)
    if not table.rows:
        return "No fit has failed." if table.title == "Failures" else "No fit has these figures."
    headings, rows = table.texts()
    words = (*results.study.sweep, *_WORDS)
    numeric = [heading not in words for heading in headings]
    header, *body = (
        [
            Cell(text, "" if right else text, numeric=right)
            for text, right in zip(row, numeric, strict=True)
        ]
        for row in (headings, *rows[:_MOST_ROWS])
    )
    cut = f" The first {_MOST_ROWS} rows are shown; the command line gives all."
    return Sheet(header, body, table.note + cut * (len(rows) > _MOST_ROWS))


def standing(results: Results, runs: int) -> str:
    text = f"{results.runs} of {max(runs, results.runs)} runs"
    if failed := int((results.failed >= 0).sum()):
        text += f", {failed} fits failed"
    if UNCONVERGED in results.figures:
        unsettled = int((results.table[..., results.figures.index(UNCONVERGED)] > 0).sum())
        text += f", {unsettled} did not converge" * bool(unsettled)
    return text
