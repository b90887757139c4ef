"""A script that repeats a session's work from the raw files, through the public names."""

import io
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import freerun
from freerun.core import Floats, FreerunError, Value
from freerun.data.recording import Recording
from freerun.export.templates import printable, render
from freerun.export.writing import MARK, Contents
from freerun.session.document import Session
from freerun.session.setup import Setup, Source
from freerun.session.workflow import Result

_WIDTH = 96


@dataclass
class Script:
    session: Session
    lines: list[str] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    arrays: dict[str, Floats] = field(default_factory=dict)  # those that are in no file
    read: set[int] = field(default_factory=set)

    def add_data(self, setup: Setup) -> None:
        parts = [part for source in setup.sources for part in (source, *source.beside)]
        self.lines += ["", f"# {printable(setup.name)}"]
        tables = [self._table(part) for part in parts]
        choices = {"inputs": setup.inputs, "outputs": setup.outputs} | _chosen(setup)
        del choices["sources"]
        choices |= {"join": True} if setup.sources[0].beside else {}
        given = tables[0] if len(tables) == 1 else _bracketed("[", tables, "]")
        self._call("session = session.with_data", given, **choices)

    def add_fit(self, result: Result) -> None:
        self._call("session = session.with_fit", self.source(result.method))
        if refits := result.refits:
            self._call("session = session.with_refits", runs=refits.runs, seed=refits.seed)
        self.lines.append("show(session.result())")

    def add_orders(self, options: Value) -> None:
        self._call("session = session.with_orders", **_chosen(options))

    def source(self, item: Any) -> str:
        """Python that makes this item."""
        if isinstance(item, Value):
            arguments = [f"{name}={self.source(value)}" for name, value in _chosen(item).items()]
            return _bracketed(f"{self._class(type(item))}(", arguments, ")")
        if isinstance(item, np.ndarray):
            self.arrays[name := f"array{len(self.arrays) + 1}"] = item
            return f"arrays[{name!r}]"
        if isinstance(item, dict):
            return _bracketed("{", [f"{k!r}: {self.source(v)}" for k, v in item.items()], "}")
        if isinstance(item, tuple):
            return _bracketed("[", list(map(self.source, item)), "]")
        if isinstance(item, float):
            return repr(float(item)) if math.isfinite(item) else f"float('{item}')"
        return repr(item)

    def _class(self, owner: type) -> str:
        if getattr(freerun, owner.__name__, None) is owner:
            return f"fr.{owner.__name__}"
        self.imports.add(f"import {owner.__module__}")
        return f"{owner.__module__}.{owner.__name__}"

    def _call(self, function: str, *arguments: str, **options: Any) -> None:
        named = [f"{name}={self.source(value)}" for name, value in options.items()]
        self.lines.append(_bracketed(f"{function}(", [*arguments, *named], ")"))

    def _table(self, part: Source) -> str:
        recording, name = self.session.recordings[part.recording], f"recording{part.recording}"
        if part.recording not in self.read:
            self.read.add(part.recording)
            self._recording(name, recording)
        return name if len(recording.tables) == 1 else f"{name}.only({part.table + 1})"

    def _recording(self, name: str, recording: Recording) -> None:
        if not recording.source:
            self.lines.append(f"{name} = {self.source(recording)}")
            return
        self._call(f"{name} = fr.read", repr(recording.source), **recording.options)
        if len(recording.tables) == 1 and (number := recording.tables[0].number):
            self.lines.append(f"{name} = {name}.only({number})")
        for index, table in enumerate(recording.tables):
            if table.channels_in_file:
                self._call(f"{name} = {name}.relabelled", str(index), self.source(table.channels))


def script_files(session: Session, result: int | None, path: Path) -> Contents:
    """Data that came from no file are put in one beside the script."""
    results = list(session.results.values()) if result is None else [session.result(result)]
    script, setups = Script(session), []
    for key, setup in session.datasets.items() if result is None else ():
        setups.append((key, setup))
    # A stale result is repeated on its data set as that was.
    fitted = [(r.data, r.setup.replace(name=session.datasets[r.data].name)) for r in results]
    setups += [pair for i, pair in enumerate(fitted) if pair not in setups + fitted[:i]]
    if not setups:
        raise FreerunError("The session has no data set, so there is no work to repeat.")
    for key, setup in setups:
        script.add_data(setup)
        if result is None and setup == session.datasets[key] and (orders := session.orders(key)):
            script.add_orders(orders.options)
        for each, pair in zip(results, fitted, strict=True):
            if pair == (key, setup):
                script.add_fit(each)
    beside = path.with_name(f"{path.stem}_data.npz")
    code = render("python/script", script=script, beside=beside.name)
    if not script.arrays:
        return {path: code}
    marked: dict[str, Any] = {MARK: np.zeros(0), **script.arrays}
    np.savez(stream := io.BytesIO(), **marked)
    return {path: code, beside: stream.getvalue()}


def _chosen(value: Value) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    fields = type(value).model_fields
    return {
        name: item
        for name, item in value.fields().items()
        if isinstance(item, np.ndarray) or item != fields[name].default
    }


def _bracketed(opener: str, items: list[str], closer: str) -> str:
    line = f"{opener}{', '.join(items)}{closer}"
    if len(line) <= _WIDTH - 16 and "\n" not in line:
        return line
    inner = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return f"{opener}{inner}\n{closer}"
