"""Simulated recordings to try the product on."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.data.dataset import Channel, Dataset
from freerun.data.preparation.expression import Expression
from freerun.data.recording import Recording
from freerun.data.signals import Signals
from freerun.methods.base import Method
from freerun.numerics.filters import ONE, filtered, from_roots
from freerun.registry import method_named


@dataclass(frozen=True)
class Example:
    title: str
    summary: str
    methods: tuple[Method, ...]  # worth trying on it
    definition: dict[str, Any]

    def dataset(self) -> Dataset:
        return (_simulate if "paths" in self.definition else _draw_rows)(self.definition)

    def recording(self) -> Recording:
        return Recording.from_dataset(self.dataset(), f"{self.title} (simulated)")


def examples() -> dict[str, Example]:
    text = (files("freerun_resources") / "examples.toml").read_text(encoding="utf-8")
    return {
        name: Example(
            title=entry["title"],
            summary=entry["summary"],
            methods=tuple(method_named(m.pop("name"), m) for m in entry["methods"]),
            definition=entry,
        )
        for name, entry in tomllib.loads(text).items()
    }


def example(name: str = "heater") -> Dataset:
    """A simulated data set: "heater", "stage", "mixer" or "converter"."""
    known = examples()
    if name not in known:
        raise FreerunError(f"There is no example '{name}'. The examples are: {', '.join(known)}.")
    return known[name].dataset()


def _simulate(definition: dict[str, Any]) -> Dataset:
    random, samples = np.random.default_rng(0), definition["samples"]
    u, y, middles = {}, {}, {}
    for entry in definition["inputs"]:
        held = random.choice(entry["levels"], samples // entry["hold"] + 1)
        u[entry["name"]] = np.repeat(held, entry["hold"])[:samples].astype(float)
        middles[entry["name"]] = np.mean(entry["levels"])
    for entry in definition["outputs"]:
        white = random.normal(0, entry["noise"] * np.sqrt(1 - entry["colour"] ** 2), samples)
        y[entry["name"]] = entry["level"] + filtered(ONE, np.array([1, -entry["colour"]]), white)
    for path in definition["paths"]:
        deviation = u[path["input"]] - middles[path["input"]]
        y[path["output"]] += filtered(*_sampled(path, definition["sample_time"]), deviation)
    return _dataset(definition, list(u.values()), list(y.values()))


def _draw_rows(definition: dict[str, Any]) -> Dataset:
    random, rows = np.random.default_rng(0), definition["samples"]
    size, u, scaled, y = random.normal(size=rows), [], [], []
    for entry in definition["inputs"]:
        drawn = entry["load"] * size + np.sqrt(1 - entry["load"] ** 2) * random.normal(size=rows)
        scaled.append(np.maximum(drawn, -entry["mean"] / entry["spread"]))
        u.append(entry["mean"] + entry["spread"] * scaled[-1])
    signals = Signals(_channels(definition["inputs"]), tuple(scaled), 1.0, "samples")
    for entry in definition["outputs"]:
        clean = Expression(entry["formula"], signals.channels).evaluate(signals)
        measured = random.random(rows) >= entry.get("unmeasured", 0)
        y.append(np.where(measured, clean + random.normal(0, entry["noise"], rows), np.nan))
    return _dataset(definition, u, y)


def _channels(entries: list[dict[str, Any]]) -> tuple[Channel, ...]:
    return tuple(Channel(name=entry["name"], unit=entry["unit"]) for entry in entries)


def _dataset(definition: dict[str, Any], u: list[Floats], y: list[Floats]) -> Dataset:
    return Dataset(
        u=np.column_stack(u),
        y=np.column_stack(y),
        sample_time=definition.get("sample_time"),
        inputs=_channels(definition["inputs"]),
        outputs=_channels(definition["outputs"]),
    )


def _sampled(path: dict[str, Any], step: float) -> tuple[Floats, Floats]:
    """A discrete transfer function with the path's poles, gain and delay."""
    poles = [-1 / lag + 0j for lag in path.get("lags", [])]
    if "hertz" in path:
        poles += list(np.roots([1, 2 * path["damping"], 1]) * 2 * np.pi * path["hertz"])
    denominator = np.append(1.0, from_roots(np.exp(np.array(poles) * step), len(poles)))
    delay = np.zeros(1 + round(path.get("delay", 0) / step))
    taps = np.full(len(poles), path["gain"] * denominator.sum() / len(poles))
    return np.append(delay, taps), denominator
