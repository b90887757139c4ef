"""One recording in several file formats, each of which needs another library to read."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from freerun.data.dataset import Dataset


def write_log(data: Dataset, folder: Path) -> Path:
    """As a German logger on Windows would, under a name that is not ASCII."""
    times = np.datetime64("2025-03-01T12:00") + np.arange(len(data)) * np.timedelta64(500, "ms")
    rows = (
        f"{time};" + f"{u:.6f};{y:.6f}".replace(".", ",")
        for time, u, y in zip(times, data.u[:, 0], data.y[:, 0], strict=True)
    )
    path = folder / "Prüfstand 1.csv"
    path.write_text("\n".join(["time;power [%];temperature [°C]", *rows, ""]), "cp1252")
    return path


def write_binaries(data: Dataset, folder: Path) -> list[Path]:
    import nptdms
    from scipy.io import savemat, wavfile

    channels = {"power": data.u[:, 0].copy(), "temperature": data.y[:, 0].copy()}
    savemat(folder / "rig.mat", channels)
    wavfile.write(folder / "rig.wav", 2, np.hstack([data.u, data.y]))
    with nptdms.TdmsWriter(str(folder / "rig.tdms")) as writer:
        writer.write_segment([nptdms.ChannelObject("rig", *each) for each in channels.items()])
    if find_spec("asammdf"):  # an extra
        from asammdf import MDF, Signal

        times = 0.5 * np.arange(len(data))
        with MDF() as file:
            file.append([Signal(values, times, name=name) for name, values in channels.items()])
            file.save(folder / "rig.mf4")
    return sorted(folder.glob("rig.*"))
