"""A model as code that needs nothing of Freerun."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Channel
from freerun.export.blocks import Block
from freerun.export.dense import dense
from freerun.export.saved import SavedModel
from freerun.export.tables import brief_equations
from freerun.export.templates import identifier, printable, render
from freerun.export.writing import MARK, Contents
from freerun.models.forecast import Forecasting


@dataclass(frozen=True)
class Part:
    """A block under its name in the code."""

    name: str
    block: Block
    maps: list["Part"]

    @property
    def tables(self) -> dict[str, Any]:
        fields = self.block.fields().items()
        return {k: v for k, v in fields if isinstance(v, np.ndarray | tuple) and k != "maps"}

    @property
    def scalars(self) -> dict[str, Any]:
        return {k: v for k, v in self.block.fields().items() if isinstance(v, int | float | str)}

    def walk(self) -> Iterator["Part"]:
        """Its maps come before it."""
        for each in self.maps:
            yield from each.walk()
        yield self


def python_code(saved: SavedModel, path: Path) -> Contents:
    return {path: render("python/model", **context(saved))}


def c_code(saved: SavedModel, path: Path) -> Contents:
    name = re.sub(r"^(?=block\d)", "model_", identifier(path.stem, "model"))  # the blocks' names
    header = path.with_name(f"{name}.h")
    values = context(saved) | {"name": name}
    return {path: render("c/model", **values), header: render("c/header", **values)}


def library_code(saved: SavedModel, path: Path, library: str) -> Contents:
    matrices = vars(dense(saved.blocks))
    return {path: render("python/library", **context(saved), library=library, matrices=matrices)}


def context(saved: SavedModel) -> dict[str, Any]:
    """What the templates of every language are given."""
    chain = [_part(f"block{n}", block) for n, block in enumerate(saved.blocks.blocks, 1)]
    parts = [part for link in chain for part in link.walk()]
    return {
        "model": saved.model,
        "diagram": saved.blocks,
        "about": _about(saved),
        "chain": chain,
        "parts": parts,
        "kinds": list(dict.fromkeys(part.block.kind for part in parts)),
        "sample_time": saved.model.sample_time if saved.model.time_unit == "s" else None,
        "input_names": tuple(channel.name for channel in saved.model.inputs),
        "output_names": tuple(channel.name for channel in saved.model.outputs),
    }


def _part(name: str, block: Block) -> Part:
    maps = enumerate(getattr(block, "maps", ()), 1)
    return Part(name, block, [_part(f"{name}_map{n}", each) for n, each in maps])


def _about(saved: SavedModel) -> list[str]:
    model = saved.model
    timed = model.sample_time and model.time_unit == "s"
    every = f"{model.sample_time:.12g} s" if timed else "row"
    lines = [f"{MARK}.", "", saved.label + f", fitted to {saved.data}" * bool(saved.data), ""]
    lines += [f"  {line}" for line in brief_equations(model).splitlines()]
    lines += ["", f"This is the free run, in physical units, with one step every {every}."]
    lines += [f"  input {n}: {c.label}" for n, c in enumerate(model.inputs, 1)]
    lines += [f"  output {n}: {c.label}" for n, c in enumerate(model.outputs, 1)]
    if saved.steps:
        lines += ["", "These signals are those after the preparation, which is not done here:"]
        lines += [f"  {step.label}" for step in saved.steps]
    if isinstance(model, Forecasting):
        lines += [
            "",
            "This code infers no missing input, and flags no extrapolation.",
        ]
    lines += ["", f"The initial state is {saved.start}."]
    if model.inputs:
        lines += [f"At rest means with {_levels(model.inputs, saved.blocks.rest_inputs)}."]
    return [printable(line) for line in lines]


def _levels(channels: tuple[Channel, ...], levels: Floats) -> str:
    pairs = zip(channels, levels, strict=True)
    return ", ".join(f"{c.name} = {level:.12g} {c.unit}".rstrip() for c, level in pairs)
