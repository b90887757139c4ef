"""A session as one HTML file that needs nothing else."""

import base64
import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from typing import Any

from freerun.analysis.charts.colours import MODELS, model_colour
from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.subjects import ALL, Channels
from freerun.analysis.details.presenter import TextTable
from freerun.analysis.wording import cell_text, number, percent
from freerun.core import FreerunError, Progress
from freerun.core.option_text import format_option
from freerun.export.gallery import Gallery, Makers
from freerun.export.pictures import picture, still_caption
from freerun.export.tables import (
    STALE,
    channel_table,
    models_table,
    result_tables,
    shortened,
    verdict,
)
from freerun.export.templates import render
from freerun.scoring.split import Span
from freerun.session.document import Session
from freerun.session.ranking import mean_score
from freerun.session.setup import Setup
from freerun.session.workflow import Result
from freerun.studies.charts import study_charts
from freerun.studies.results import Results
from freerun.studies.tables import study_tables

MOST_DRAWN = 4  # models of a data set; more would hide each other
_MOST_PLOTS, _PAGE_ROWS, _MOST_ROWS, _STUDY_CHARTS = 24, 6, 200, 2
_HALF_PAGE = 50  # characters


@dataclass
class Picture:
    title: str
    make: Callable[[Channels], Chart]
    sources: list[str] = field(
        default_factory=list
    )  # none where the chart does not suit the models
    caption: str = ""

    def draw(self) -> None:
        try:
            chart, cut = self.make(ALL), ""
            if len(list(chart.plots)) > _MOST_PLOTS:
                chart, cut = self.make(Channels(0, 0)), " Only the first plots are shown."
        except FreerunError:
            return
        columns = max(map(len, chart.rows))
        rows = chart.rows[: max(_MOST_PLOTS // min(columns, 6), 1)]
        # A tall chart is cut into even parts that each fit a printed page.
        parts = math.ceil(len(rows) / _PAGE_ROWS)
        for first in range(0, len(rows), size := math.ceil(len(rows) / parts)):
            part = Chart.grid(row[:6] if cut else row for row in rows[first : first + size])
            svg = base64.b64encode(picture(part, "svg")).decode()
            self.sources.append(f"data:image/svg+xml;base64,{svg}")
        self.caption = still_caption(chart) + cut


@dataclass
class Report:
    session: Session
    results: dict[int, Result]
    pictures: list[Picture] = field(default_factory=list)

    def data_set(self, key: int, setup: Setup) -> dict[str, Any]:
        ranking = self.session.ranking(key)
        current = [k for k in ranking.order if k in self.results]
        stale = [k for k, r in self.results.items() if r.data == key and k not in current]
        gallery = Gallery(self.session, setup, current[:MOST_DRAWN][::-1])  # the best on top
        models = [self._model(k, gallery) for k in current + stale]
        section = {
            "key": key,
            "name": setup.name,
            "models": models,
            "ranking": _shown(models_table(self.session, key, self.results)) if models else None,
            "best": models[0] if current else None,
            "undrawn": len(current) > MOST_DRAWN,
            "steps": [step.label for step in setup.steps],
            "notes": setup.reader_notes(self.session.recordings),
        }
        try:
            data = gallery.prepared.data
        except FreerunError as error:
            return section | {"problem": str(error)}
        compared = gallery.side_by_side if current else {}
        compared.pop("Impulse response", None)
        return section | {
            "problem": "",
            "facts": self._facts(gallery),
            "channels": _shown(channel_table(data)),
            "signals": self._later(gallery.of_data),
            "comparison": self._later(compared),
        }

    def study(self, results: Results) -> dict[str, Any]:
        charts = list(study_charts(results).items())[:_STUDY_CHARTS] if results.runs else []
        tables = study_tables(results).values() if results.runs else ()
        return {
            "title": results.study.title,
            "summary": f"{results.study.summary} {results.runs} runs, seed {results.study.seed}.",
            "tables": [_shown(TextTable(t.title, *t.texts(), t.note)) for t in tables if t.rows],
            "pictures": self._later({t: partial(_of_study, c.make, results) for t, c in charts}),
        }

    def _model(self, key: int, gallery: Gallery) -> dict[str, Any]:
        result = self.results[key]
        warnings = [d.message for d in result.diagnostics if d.severity == "warning"]
        notes = [d.message for d in result.diagnostics if d.severity != "warning"]
        return {
            "key": key,
            "label": result.fit.label,
            "colour": MODELS[model_colour(key) % len(MODELS)],
            "equations": result.fit.model.describe(),
            "measure": "Fit" if result.setup.static else "Free-run fit",
            "score": percent(mean_score(result, "fit_percent")),
            "basis": result.scores.basis,
            "verdict": verdict(result),
            "warnings": [STALE] * self.session.is_stale(key) + warnings,
            "notes": list(filter(None, [result.scores.advice, *notes])),
            "tables": sorted(map(_shown, result_tables(result)), key=lambda table: table["wide"]),
            "pictures": self._later(gallery.of_result(key) if key in gallery.keys else {}),
        }

    def _facts(self, gallery: Gallery) -> dict[str, str]:
        split, data = gallery.prepared.split, gallery.prepared.data
        recordings = [self.session.recordings[key] for key in gallery.setup.recordings]
        given = {
            f"{k} = {format_option(v)}" for each in recordings for k, v in each.options.items()
        }
        timed = data.sample_time and data.time_unit == "s"
        return {
            "Recording": ", ".join(each.name for each in recordings),
            "Read with": ", ".join(sorted(given)),
            "Samples": " + ".join(map(str, data.lengths)),
            "Sample time": f"{number(data.sample_time or 0, 6)} s" if timed else "",
            "Estimation": _rows(split.estimation) if data.sample_time else "",
            "Scored on": split.basis,
        }

    def _later(self, makers: Makers) -> list[Picture]:
        """They are drawn together at the end, so that progress can be told."""
        pictures = [Picture(title, make) for title, make in makers.items()]
        self.pictures += pictures
        return pictures


def report_html(session: Session, result: int | None, progress: Progress) -> str:
    """Of the whole session, or of one result."""
    results = session.results if result is None else {result: session.result(result)}
    wanted = session.datasets if result is None else [results[result].data]
    if not (wanted or session.studies):
        raise FreerunError("The session is empty, so there is nothing to report.")
    report = Report(session, results)
    sections = [report.data_set(key, session.datasets[key]) for key in sorted(wanted)]
    studies = [report.study(each) for each in session.studies.values() if result is None]
    for done, each in enumerate(report.pictures):
        progress.report(done / len(report.pictures), each.title.lower())
        each.draw()
    return render(
        "report.html",
        sections=sections,
        studies=studies,
        most_drawn=MOST_DRAWN,
        date=datetime.date.today().isoformat(),
        version=version("freerun"),
    )


def _shown(table: TextTable) -> dict[str, Any]:
    table = shortened(table, _MOST_ROWS)
    rows = table.rows
    numeric = [
        any(isinstance(row[i], int | float) for row in rows if i < len(row))
        for i in range(len(table.headings))
    ]
    texts = [list(map(cell_text, row)) for row in rows]
    width = sum(max(map(len, column)) + 2 for column in zip(table.headings, *texts, strict=False))
    return {
        "title": table.title,
        "headings": table.headings,
        "rows": texts,
        "wide": width > _HALF_PAGE,
        "numeric": numeric,
        "note": table.note,
    }


def _rows(spans: list[Span]) -> str:
    return "rows " + ", ".join(dict.fromkeys(f"{span.start}:{span.stop}" for span in spans))


def _of_study(
    make: Callable[[Results, int, str | None], Chart], results: Results, _: Channels
) -> Chart:
    return make(results, 0, None)
