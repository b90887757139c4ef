"""A model as a .mat file, with a function beside it that runs it."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from freerun.core import FreerunError
from freerun.export.code import Part, context
from freerun.export.dense import dense
from freerun.export.saved import Run, SavedModel
from freerun.export.templates import identifier, render
from freerun.export.writing import Contents
from freerun.models.continuous import ContinuousModel


def matlab_files(saved: SavedModel, run: Run | None, path: Path) -> Contents:
    from scipy.io import savemat

    if not re.fullmatch(r"[A-Za-z]\w{0,62}", path.stem, re.ASCII):
        raise FreerunError(
            f"MATLAB cannot call a function named '{path.stem}'. Use letters, digits and _, as in "
            f"{identifier(path.stem, 'model')}.mat."
        )
    model, values = saved.model, context(saved)
    variables: dict[str, Any] = {
        "label": saved.label,
        "sample_time": values["sample_time"] or -1.0,  # MATLAB's sign for one that is unknown
        "inputs": _cells([channel.label for channel in model.inputs]),
        "outputs": _cells([channel.label for channel in model.outputs]),
        "input_level": saved.blocks.input_level,
        "output_level": saved.blocks.output_level,
        "blocks": _cells([_struct(part) for part in values["chain"]]),
        "parameter_names": _cells(list(saved.parameters)),
        "parameters": np.array(list(saved.parameters.values())),
        "standard_errors": np.array(list((saved.standard_errors or {}).values())),
    }
    if run:
        variables["validation"] = {k: v for k, v in vars(run).items() if k != "rows"}
    with suppress(FreerunError):  # the function says so, if it is asked for the matrices
        variables["linear"] = vars(dense(saved.blocks))
    if isinstance(model, ContinuousModel):
        fractions = np.empty((2, *model.dead_time.shape), object)
        for i, j in np.ndindex(model.dead_time.shape):
            fractions[0, i, j], fractions[1, i, j] = (p[None] for p in model.coefficients(i, j))
        names = ("numerator", "denominator", "dead_time")
        variables["continuous"] = dict(zip(names, (*fractions, model.dead_time), strict=True))
    stream: Any = io.BytesIO()  # SciPy takes a stream, though its stubs name only paths
    savemat(stream, variables, oned_as="column")
    code = render("matlab/model", **values, name=path.stem, variables=list(variables))
    return {path: stream.getvalue(), path.with_suffix(".m"): code}


def _struct(part: Part) -> dict[str, Any]:
    """Every number is a double, since MATLAB rounds whatever meets an integer."""
    numbers = {k: v if isinstance(v, str) else float(v) for k, v in part.scalars.items()}
    tables = {name: np.array(table, float) for name, table in part.tables.items()}
    maps = {"maps": _cells([_struct(each) for each in part.maps])} if part.maps else {}
    return {"kind": part.block.kind, "head": 0.0, **numbers, **tables, **maps}


def _cells(items: list[Any]) -> Any:
    cells = np.empty(len(items), object)
    cells[:] = items
    return cells
