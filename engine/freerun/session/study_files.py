"""Studies from TOML files: the user's own, and the ready-made ones."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path
from typing import Any

from freerun.core import FreerunError
from freerun.methods.base import Method
from freerun.readers import read
from freerun.registry import method_class
from freerun.session.document import Session
from freerun.studies.study import Study

_LARGEST = 1_000_000  # bytes


def _ready_made() -> dict[str, Traversable]:
    found = (files("freerun_resources") / "studies").iterdir()
    return {f.name[:-5]: f for f in sorted(found, key=lambda f: f.name) if f.name.endswith(".toml")}


def ready_made_studies() -> dict[str, tuple[str, str]]:
    """The title and the summary of each, by name."""
    specs = {name: tomllib.loads(file.read_text("utf-8")) for name, file in _ready_made().items()}
    return {name: (spec["title"], spec["summary"]) for name, spec in specs.items()}


def study_text(source: str | PathLike[str]) -> str:
    """Of the ready-made study with this name, or else of the file at this path."""
    known = _ready_made()
    if isinstance(source, str) and source in known:
        return known[source].read_text("utf-8")
    path = Path(source)
    if not path.is_file():
        raise FreerunError(
            f"There is no file {path}, and no ready-made study of that name. Those are: "
            f"{', '.join(known)}."
        )
    try:
        if path.stat().st_size > _LARGEST:
            raise FreerunError(f"{path.name} is too large to be a study file, which is TOML.")
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise FreerunError(f"{path.name} cannot be read as TOML text ({error}).") from None


def read_study(source: str | PathLike[str]) -> Study:
    """A ready-made study by its name, or one from a TOML file."""
    path, text = Path(source), study_text(source)
    try:
        return _study({"title": path.stem} | tomllib.loads(text), path.parent)
    except (tomllib.TOMLDecodeError, RecursionError, FreerunError) as error:
        raise FreerunError(f"{path.name}: {error}") from None


def _study(spec: dict[str, Any], folder: Path) -> Study:
    """Paths in a file are relative to its own folder."""
    truth, design = _section(spec, "truth"), _section(spec, "design")
    if "session" in truth:
        work = Session.open(folder / str(truth.pop("session")))
        key = truth.pop("result", None)
        if not isinstance(key, int | None):
            raise FreerunError("Give the truth's result by its number in the session, from 1.")
        truth = {"kind": "fitted", **truth, "model": work.result(key).fit.model}
    if isinstance(signal := design.get("input"), dict) and "file" in signal:
        recording = read(folder / str(signal.pop("file")))
        if not isinstance(channels := signal.pop("channels", None), list | str | int):
            raise FreerunError('Name the recorded input\'s channels, as in channels = ["valve"].')
        values = recording.dataset(inputs=[], outputs=channels).y  # type: ignore[arg-type]
        design["input"] = {"kind": "recorded", **signal, "values": values}
    estimators = _estimators(_section(spec, "estimators"), _section(spec, "shared"))
    sweep = dict(_paths(_section(spec, "sweep")))
    spec.update(truth=truth, design=design, estimators=estimators, sweep=sweep)
    return Study(**spec)


def _section(spec: dict[str, Any], name: str) -> dict[str, Any]:
    section = spec.pop(name, {})
    if not isinstance(section, dict):
        raise FreerunError(f"'{name}' must be a table. Write its options under [{name}].")
    return section


def _estimators(entries: dict[str, Any], shared: dict[str, Any]) -> dict[str, Method]:
    """Each shared option goes to the estimators that have it."""
    estimators, unused = {}, set(shared)
    for name, entry in entries.items():
        if not isinstance(entry, dict) or "method" not in entry:
            raise FreerunError(
                f'Give the estimator {name} a method: {name} = {{ method = "arx" }}.'
            )
        owner = method_class(str(entry.pop("method")))
        own = {option: value for option, value in shared.items() if option in owner.model_fields}
        estimators[name], unused = owner(**(own | entry)), unused - own.keys()
    if unused:
        raise FreerunError(f"No estimator has the shared option '{min(unused)}'.")
    return estimators


def _paths(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML takes noise.level for a table within a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
