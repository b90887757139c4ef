"""Text, tables, JSON and the progress bar. Users' text is never taken for markup."""

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from freerun.core import Progress

Summary = dict[str, Any]
_QUICK = 0.5  # seconds within which a job needs no bar
_UNFOLDED = 1000
_CONTROLS = dict.fromkeys((*range(10), *range(11, 32), *range(127, 160)), " ")


def _console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def report(as_json: bool, summary: Summary, show: Callable[[Summary], None]) -> None:
    if as_json:
        print(json.dumps(_strict(summary), indent=2, allow_nan=False))
    else:
        show(summary)


def _strict(item: Any) -> Any:
    """JSON has no NaN or infinity; they become null."""
    if isinstance(item, dict):
        return {key: _strict(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return [_strict(value) for value in item]
    return None if isinstance(item, float) and not math.isfinite(item) else item


def say(text: str = "", style: str | None = None) -> None:
    console = _console()
    encodable = text.encode(console.encoding, "replace").decode(console.encoding)
    console.print(encodable.translate(_CONTROLS), style=style, soft_wrap=True)


def say_diagnostics(diagnostics: Iterable[Summary]) -> None:
    for found in diagnostics:
        warning = found["severity"] == "warning"
        say(f"{found['severity'].capitalize()}: {found['message']}", "yellow" if warning else None)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(number(cell).translate(_CONTROLS) for cell in row))
    console = _console()
    if not console.is_terminal:  # a file or a pipe has no width to fold at
        console.width = _UNFOLDED
    for line in console.render_lines(grid, pad=False):
        text = Text.assemble(*((piece.text, piece.style or "") for piece in line))
        text.rstrip()
        console.print(text)


def number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.5g}" if not math.isnan(value) else "-"
    return "-" if value is None else str(value)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, where that is a terminal, and only once the work proves long."""
    console, began = _console(stderr=True), time.monotonic()
    columns = (progress.BarColumn(), progress.TextColumn("{task.description}", markup=False))
    bar = progress.Progress(*columns, console=console, transient=True)
    task = bar.add_task("", total=1)

    def update(fraction: float, message: str) -> None:
        bar.update(task, completed=fraction, description=message)
        if console.is_terminal and time.monotonic() - began > _QUICK:
            bar.start()

    try:
        yield Progress(update)
    finally:
        if bar.live.is_started:
            bar.stop()
