"""A study's tables, as JSON or as text."""

from dataclasses import asdict

from freerun.cli import output
from freerun.cli.output import Summary
from freerun.studies.results import Results
from freerun.studies.statistics import Statistic
from freerun.studies.tables import Table, study_tables


def listing(studies: dict[str, tuple[str, str]]) -> list[Summary]:
    return [{"name": n, "title": title, "summary": text} for n, (title, text) in studies.items()]


def show_listing(summary: Summary) -> None:
    rows = ((each["name"], f"{each['title']}. {each['summary']}") for each in summary["studies"])
    output.table(("study", "what it shows"), rows)


def brief(results: Results) -> Summary:
    study = results.study
    return {
        "title": study.title,
        "runs": results.runs,
        "planned_runs": study.runs,
        "seed": study.seed,
        "cases": len(study.cases),
        "estimators": list(study.estimators),
        "failed_fits": int((results.failed >= 0).sum()),
    }


def summary(results: Results, baseline: str | None) -> Summary:
    return brief(results) | {
        "summary": results.study.summary,
        "truth": results.study.truth.describe(),
        "tables": {name: _plain(table) for name, table in study_tables(results, baseline).items()},
    }


def _plain(table: Table) -> Summary:
    rows = [
        {name: asdict(cell) if isinstance(cell, Statistic) else cell for name, cell in row.items()}
        for row in table.records()
    ]
    return {"title": table.title, "note": table.note, "rows": rows}


def show(study: Summary) -> None:
    output.say(study["title"], "bold")
    output.say("\n".join(filter(None, [study["summary"], study["truth"]])))
    output.say(
        f"{study['runs']} of {study['planned_runs']} runs, seed {study['seed']}; "
        f"{study['failed_fits']} fits failed."
    )
    for table in study["tables"].values():
        rows = tuple(
            tuple(Statistic(**cell) if isinstance(cell, dict) else cell for cell in row.values())
            for row in table["rows"]
        )
        # Not wrapped to the terminal, which would part a figure from its error.
        title, lines = str(Table(table["title"], tuple(table["rows"][0]), rows, "")).split("\n", 1)
        output.say(f"\n{title}", "bold")
        output.say(lines)
        output.say(table["note"], "dim")
