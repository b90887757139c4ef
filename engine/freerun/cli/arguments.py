"""Argument types that several commands share, and their parsing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from freerun.core import FreerunError, Value
from freerun.core.option_text import parse_option

INTERRUPTED = 130  # the exit status after Ctrl+C

Json = Annotated[bool, typer.Option("--json", help="Write only JSON to standard output.")]
Reading = Annotated[
    list[str] | None,
    typer.Option(
        "--read",
        metavar="NAME=VALUE",
        help="Override a guess about the file, such as decimal=comma. See: freerun options read",
    ),
]
DataFile = Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")]
DataFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Recordings, one an experiment.")
]
Join = Annotated[
    bool, typer.Option("--join", help="The files are channels of one experiment, saved apart.")
]
Static = Annotated[bool, typer.Option("--static", help="The rows are in no order, with no time.")]
Outputs = Annotated[
    list[str] | None,
    typer.Option("--output", "-o", help="A name, a column number, or columns such as 5-10."),
]
Inputs = Annotated[
    list[str] | None, typer.Option("--input", "-i", help="Likewise. Repeat either for more.")
]
Steps = Annotated[
    list[str] | None,
    typer.Option(
        "--prepare",
        metavar="'STEP NAME=VALUE ...'",
        help="A step of preparation; repeat for a chain. See: freerun options prepare",
    ),
]
SampleTime = Annotated[float | None, typer.Option(help="Seconds; overrides the file's.")]
TableKey = Annotated[str | None, typer.Option(help="Which table, if a file has several.")]
Estimation = Annotated[
    str | None, typer.Option(metavar="A:B", help="Rows to use. Default: the first two thirds.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a file of that name.")]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model's JSON file, or a session.")
]
ModelInputs = Annotated[
    list[str] | None,
    typer.Option("--input", "-i", help="In order, where the names are not the model's."),
]
Which = Annotated[
    int | None,
    typer.Option("--fit", metavar="NO.", help="As `freerun show` lists it. Default: the newest."),
]
SessionFile = Annotated[
    Path | None, typer.Option(help="Add the work to this session file, or create it.")
]


def assignments(texts: Sequence[str] | None, owner: type[Value]) -> dict[str, Any]:
    options = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise FreerunError(f"'{text}' sets nothing. Write it as NAME=VALUE, such as nb=2.")
        if name in options:
            raise FreerunError(f"'{name}' is set twice. For several values, write {name}=1,2.")
        options[name] = parse_option(value, owner.model_fields.get(name))
    return options


def row_range(text: str | None) -> tuple[int, int | None] | None:
    if text is None:
        return None
    try:
        start, stop = text.split(":")
        return int(start or 0), int(stop) if stop.strip() else None
    except ValueError:
        raise FreerunError(
            f"'{text}' is not a range of rows. Write it as 0:500, :500 or 500:."
        ) from None
