from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from freerun.core import FreerunError, Progress, frozen
from freerun.data.dataset import Channel
from freerun.data.recording import Recording, Table
from freerun.data.timing import even_step


def read(path: str | PathLike[str], progress: Progress | None = None, **options: Any) -> Recording:
    """The channels of a plain delimited or whitespace text file."""
    import pandas as pd

    file = Path(path)
    try:
        with file.open(encoding="utf-8-sig") as stream:
            first = stream.readline()
        separator = next((mark for mark in ";," if mark in first), r"\s+")
        named = any(letter.isalpha() and letter not in "eE" for letter in first)
        frame = pd.read_csv(file, sep=separator, header=0 if named else None, dtype=np.float64)
    except (OSError, ValueError) as error:
        raise FreerunError(f"{file.name} cannot be read as a table of numbers: {error}") from None
    names = [str(name).strip() if named else f"column {i}" for i, name in enumerate(frame, 1)]
    values = frozen(np.asfortranarray(frame.to_numpy()))
    timed = names[0].lower().startswith("time")
    table = Table(
        channels=tuple(Channel(name=name) for name in names),
        columns=tuple(range(1, len(names) + 1)),
        values=values,
        time=values[:, 0] if timed else None,
        time_channel=0 if timed else None,
        sample_time=even_step(values[:, 0]) if timed else None,
    )
    return Recording(name=file.name, source=str(file.resolve()), tables=(table,))
