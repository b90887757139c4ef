"""A saved model as JSON, and back."""

import json
import math
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from freerun.core import FreerunError, Progress
from freerun.core.codec import from_tree, to_tree
from freerun.export.saved import SavedModel, saved_model
from freerun.export.writing import MARK
from freerun.session.document import Session
from freerun.session.storage import is_session

FORMAT, FORMAT_VERSION = "freerun-model", 1
_MOST_BYTES = 1 << 30
_DAMAGE = (KeyError, TypeError, ValueError, RecursionError, OverflowError)


def as_json(saved: SavedModel) -> str:
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "note": MARK}
    tree = head | {"model": _plain(to_tree(saved))}
    return json.dumps(tree, indent=1, allow_nan=False) + "\n"


def load_model(path: str | PathLike[str], result: int | None = None) -> SavedModel:
    """From a JSON file that Freerun wrote, or from a session: its newest result, or this one."""
    return saved_model(open_source(Path(path), Progress()), result)[0]


def open_source(path: Path, progress: Progress) -> Session | SavedModel:
    if is_session(path):
        return Session.open(path, progress)
    try:
        with path.open("rb") as stream:
            opens_as_json = stream.read(100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        fits = opens_as_json and path.stat().st_size < _MOST_BYTES
        tree = json.loads(path.read_bytes(), object_hook=_restored) if fits else {}
        is_ours = tree.get("format") == FORMAT
        is_newer = is_ours and tree["format_version"] > FORMAT_VERSION
        saved = from_tree(tree["model"]) if is_ours and not is_newer else None
    except OSError as error:
        raise FreerunError(f"Cannot read {path}: {error.strerror}.") from None
    except _DAMAGE as error:
        raise FreerunError(f"{path.name} is damaged ({error!s:.200}). Export it again.") from None
    if is_newer:
        raise FreerunError(f"{path.name} was saved by a newer Freerun. Upgrade to open it.")
    if not isinstance(saved, SavedModel):
        raise FreerunError(
            f"{path.name} holds no Freerun model. Give a session, or a model exported as JSON."
        )
    return saved


def _plain(tree: Any) -> Any:
    """JSON has no arrays of a given shape, and no NaN or infinity."""
    if isinstance(tree, np.ndarray):
        values = [x if math.isfinite(x) else str(x) for x in tree.ravel().tolist()]
        return {"kind": "array", "shape": tree.shape, "values": values}
    if isinstance(tree, dict):
        return {name: _plain(item) for name, item in tree.items()}
    if isinstance(tree, list):
        return [_plain(item) for item in tree]
    if isinstance(tree, float) and not math.isfinite(tree):
        return {"kind": "number", "value": str(tree)}
    return tree


def _restored(entry: dict[str, Any]) -> Any:
    if entry.get("kind") == "array":
        return np.array([float(x) for x in entry["values"]]).reshape(entry["shape"])
    return float(entry["value"]) if entry.get("kind") == "number" else entry
