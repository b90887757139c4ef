"""MATLAB values that state their own time: iddata, timeseries, tables, Simulink and dSPACE logs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from freerun.core import FreerunError
from freerun.readers.formats.frame import columns_of
from freerun.readers.signals.signal import Signal, even_sampling
from freerun.readers.signals.variables import Place, numbered

Fields = Mapping[str, Any]
_SIDES: dict[str, Literal["input", "output"]] = {"Input": "input", "Output": "output"}


def known_signals(place: Place, value: Any) -> list[Signal] | None:
    """None for any other value."""
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        units = value.attrs.get("VariableUnits") or value.attrs.get("varUnits") or []
        # A variable that is a matrix becomes several columns, and the units no longer line up.
        by_name = (
            dict(zip(value.columns, units, strict=True)) if len(units) == value.shape[1] else {}
        )
        return list(columns_of(value, "/".join(place), by_name))
    fields = fields_of(value) or {}
    if fields.keys() >= {"OutputData", "InputData", "Ts"}:
        return list(_iddata(place, fields))
    if fields.keys() >= {"TimeInfo", "DataInfo"}:
        return list(_timeseries(place, fields))
    if fields.keys() >= {"time", "signals"} and _have(fields["signals"], "values"):
        return list(_simulink_structure(place, fields))
    if fields.keys() >= {"X", "Y"} and _have(fields["X"], "Data") and _have(fields["Y"], "Name"):
        return list(_dspace(place, fields))
    return None


def fields_of(value: Any) -> Fields | None:
    """The fields of one struct or object. Classes keep a property `Data` as `Data_`."""
    if isinstance(properties := getattr(value, "properties", None), dict):
        return {name.rstrip("_"): item for name, item in sorted(properties.items())}
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, np.ndarray | np.void) and value.dtype.names and value.size == 1:
        record = np.asarray(value).ravel()[0]
        return {name: record[name] for name in value.dtype.names}
    return None


def text_of(value: Any) -> str:
    return next(iter(_texts(value)), "")


def _texts(value: Any) -> list[str]:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "OTU":
        return []
    return [text_of(x) if value.dtype == object else str(x).strip() for x in value.flat]


def _have(structs: Any, field: str) -> bool:
    return isinstance(structs, np.ndarray) and field in (structs.dtype.names or ())


def _elements(structs: Any) -> list[Fields]:
    return [fields_of(item) or {} for item in structs.ravel(order="F")]


def _is_empty(value: Any) -> bool:
    return not isinstance(value, np.ndarray) or not value.size


def _columns(whole: Signal, data: Any, time_first: bool = True) -> Iterator[Signal]:
    """Each channel of an array. MATLAB puts time first, or last where samples are matrices."""
    if _is_empty(data):
        return
    axes = (0, data.ndim - 1) if time_first else (data.ndim - 1, 0)
    fitting = [axis for axis in axes if not whole.time or data.shape[axis] == whole.time.length]
    if not fitting:
        raise FreerunError(f"'{whole.name}' and its time differ in length. Save it again.")
    columns = np.moveaxis(data, fitting[0], 0).reshape(data.shape[fitting[0]], -1, order="F").T
    for name, values in zip(numbered(whole.name, len(columns)), columns, strict=True):
        yield replace(whole, name=name, values=np.asarray(values))


def _time(stamps: Any, unit: str, name: str = "time") -> Signal | None:
    return None if _is_empty(stamps) else Signal(name, np.ravel(stamps), unit or "s")


def _iddata(place: Place, fields: Fields) -> Iterator[Signal]:
    def by_experiment(key: str) -> list[Any]:
        value = fields.get(key)
        return (
            list(value.flat) if isinstance(value, np.ndarray) and value.dtype == object else [value]
        )

    count = max(len(by_experiment(f"{side}Data")) for side in _SIDES)
    spectrum = text_of(fields.get("Domain")).lower().startswith("freq")
    unit = text_of(fields.get("TimeUnit"))
    for run in range(count):
        own: Fields = {
            key: items[min(run, len(items) - 1)] if (items := by_experiment(key)) else None
            for key in ("InputData", "OutputData", "Ts", "SamplingInstants", "ExperimentName")
        }
        step = None if _is_empty(own["Ts"]) else even_sampling(own["Ts"].item(), unit, "Ts")
        title = text_of(own["ExperimentName"]) or str(run + 1)
        whole = Signal(
            name=place[-1],
            values=np.empty(0),
            group="/".join([*place, title] if count > 1 else place),
            time=_time(own["SamplingInstants"], *(("-", "frequency") if spectrum else (unit,))),
            step=step,
            spectrum=spectrum,
        )
        for side, role in _SIDES.items():
            names, units = (_texts(fields.get(side + key)) for key in ("Name", "Unit"))
            for n, signal in enumerate(_columns(whole, own[f"{side}Data"])):
                name = "".join(names[n : n + 1]) or f"{'u' if role == 'input' else 'y'}{n + 1}"
                yield replace(signal, name=name, unit="".join(units[n : n + 1]), role=role)


def _timeseries(place: Place, fields: Fields) -> Iterator[Signal]:
    timing, info, storage = (
        fields_of(fields.get(x)) or {} for x in ("TimeInfo", "DataInfo", "Storage")
    )
    data, time_first = fields.get("Data"), fields.get("IsTimeFirst", True)
    if _is_empty(data):  # Simulink streams its samples into a store of their own
        data, time_first = storage.get("Data"), storage.get("IsTimeStorageFirst", False)
    unit = text_of(timing.get("Units"))
    stamps = fields.get("Time") if _is_empty(timing.get("Time")) else timing["Time"]
    if _is_empty(stamps) and not _is_empty(data) and not _is_empty(timing.get("Increment")):
        count = min(int(timing["Length"].item()), np.asarray(data).size)
        stamps = timing["Start"].item() + timing["Increment"].item() * np.arange(count)
    name, units = text_of(fields.get("Name")), info.get("Units")
    whole = Signal(
        name=place[-1] if name in ("", "unnamed") else name,
        values=np.empty(0),
        unit=text_of(units) or text_of((fields_of(units) or {}).get("Name")),
        group="/".join(place[:-1]),
        time=_time(stamps, unit),
    )
    return _columns(whole, data, bool(np.all(time_first)))


def _simulink_structure(place: Place, fields: Fields) -> Iterator[Signal]:
    time, logged = _time(fields["time"], "s"), _elements(fields["signals"])
    for fallback, entry in zip(numbered(place[-1], len(logged)), logged, strict=True):
        name = text_of(entry.get("label")).strip("<>") or text_of(entry.get("title")) or fallback
        whole = Signal(name, np.empty(0), group="/".join(place), time=time)
        yield from _columns(whole, entry["values"], np.ndim(entry["values"]) < 3)


def _dspace(place: Place, fields: Fields) -> Iterator[Signal]:
    rasters = [_time(x["Data"], text_of(x.get("Unit"))) for x in _elements(fields["X"])]
    logged = _elements(fields["Y"])
    namesakes = Counter(text_of(entry["Name"]) for entry in logged)
    for entry in logged:
        name = text_of(entry["Name"])
        if namesakes[name] > 1:  # every block calls its output Out1
            name = f"{text_of(entry.get('Path')).removeprefix('Model Root/')}/{name}".lstrip("/")
        time = rasters[0 if _is_empty(entry.get("XIndex")) else int(entry["XIndex"].item()) - 1]
        whole = Signal(name, np.empty(0), text_of(entry.get("Unit")), "/".join(place), time)
        yield from _columns(whole, entry.get("Data"), time_first=False)
