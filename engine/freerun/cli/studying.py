"""The commands for Monte Carlo studies and test signals."""

from pathlib import Path
from typing import Annotated

import typer

from freerun.cli import output
from freerun.cli.arguments import INTERRUPTED, Json, Overwrite, assignments
from freerun.core import FreerunError


def study(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[SPEC]",
            help="A TOML file or a ready-made study. Without one, they are listed.",
        ),
    ] = None,
    runs: Annotated[int | None, typer.Option(help="Instead of the study's own.")] = None,
    seed: Annotated[int | None, typer.Option(help="Likewise.")] = None,
    baseline: Annotated[
        str | None, typer.Option(help="The estimator of the ratios. Default: the first.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes. Default: one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    session: Annotated[
        Path | None,
        typer.Option(help="Keep the runs in this session file, and go on with those it has."),
    ] = None,
    stored: Annotated[
        int | None,
        typer.Option(metavar="NUMBER", help="Instead of SPEC: show or go on with the session's."),
    ] = None,
    spec: Annotated[
        bool, typer.Option("--spec", help="Print its TOML, to start your own from, and stop.")
    ] = False,
    json: Json = False,
) -> None:
    """Set estimators against a known true system, over many runs. Ctrl+C keeps the runs."""
    from freerun.cli import study_report, study_run
    from freerun.session.study_files import ready_made_studies, study_text

    if source is None and stored is None:
        listing = {"studies": study_report.listing(ready_made_studies())}
        return output.report(json, listing, study_report.show_listing)
    if stored is not None and (source or spec or seed is not None or not session):
        raise FreerunError("--stored needs --session, and takes no SPEC, --spec or --seed.")
    if scheduler and workers is not None:
        raise FreerunError("A cluster has its own workers. Drop --workers or --scheduler.")
    if source and spec:
        return output.say(study_text(source).rstrip())
    job = study_run.Job.of(source, session, stored, runs, seed)
    study_report.summary(job.tally.results(), baseline)  # a wrong name must not cost the runs
    job.run(workers, scheduler)
    results = job.tally.results()
    output.report(json, study_report.summary(results, baseline), study_report.show)
    raise typer.Exit(0 if results.is_finished else INTERRUPTED)


def signal(
    kind: Annotated[str, typer.Argument(help="prbs, step, multisine, chirp, noise or formula.")],
    file: Annotated[Path, typer.Argument(help="The CSV file to write.")],
    samples: Annotated[int, typer.Option(help="Its length.")] = 1000,
    sample_time: Annotated[float, typer.Option(help="Seconds.")] = 1.0,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="An option: amplitude=5, centre=40."),
    ] = None,
    channels: Annotated[int, typer.Option(help="Inputs to drive.")] = 1,
    seed: Annotated[int, typer.Option(help="Of the random signals.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Save a test signal as CSV, to drive a rig."""
    from freerun.studies.signals import Shaped

    owner = type(Shaped.of(kind))
    chosen = owner(**assignments(settings, owner))
    chosen.save(file, samples, sample_time, channels=channels, seed=seed, overwrite=overwrite)
    output.say(f"Saved {samples} samples to {file}.")
