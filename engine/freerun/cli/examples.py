"""The command that writes a simulated recording, to try the others on."""

from pathlib import Path
from typing import Annotated

import typer

from freerun.cli import output
from freerun.cli.arguments import Overwrite


def example(
    name: Annotated[str | None, typer.Argument(help="Leave it out for the list.")] = None,
    file: Annotated[Path | None, typer.Argument(help="Default: NAME.csv")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a simulated recording as CSV, to try the other commands on."""
    from freerun.export.sheets import as_csv, data_columns
    from freerun.export.writing import write_files
    from freerun.session import examples

    if name is None:
        rows = [(key, each.title, each.summary) for key, each in examples.examples().items()]
        output.table(("example", "name", "what it is"), rows)
        return
    data, file = examples.example(name), file or Path(f"{name}.csv")
    write_files({file: as_csv(data_columns(data))}, overwrite)
    output.say(f"Wrote {file}")
