"""One input and one output, written in each kind of file that Freerun reads."""

import asammdf
import h5py
import numpy as np
import pandas as pd
import pyuff
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat, wavfile


def columns(data):
    return {"time": data.time, "u": data.u[:, 0], "y": data.y[:, 0]}


def tdms(path, data):
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject("rig", *pair) for pair in columns(data).items()])


def hdf5(path, data):
    with h5py.File(path, "w") as file:
        file.update(columns(data))


def mdf(path, data):
    with asammdf.MDF(version="4.10") as file:
        file.append([asammdf.Signal(columns(data)[name], data.time, name=name) for name in "uy"])
        file.save(path)


def uff(path, data):
    place = {
        "rsp_dir": 1,
        "ref_node": 0,
        "ref_dir": 0,
        "rsp_ent_name": "rig",
        "ref_ent_name": "NONE",
    }
    kinds = {
        "abscissa_spec_data_type": 17,
        "ordinate_spec_data_type": 1,
        "orddenom_spec_data_type": 0,
    }
    for node, name in enumerate("uy", 1):
        signal = {"data": columns(data)[name], "x": data.time, "abscissa_spacing": 1}
        function = pyuff.prepare_58(
            binary=0, func_type=1, rsp_node=node, **signal, **place, **kinds
        )
        pyuff.UFF(str(path)).write_sets(function, "add")


WRITERS = {
    "csv": lambda path, data: pd.DataFrame(columns(data)).to_csv(path, index=False),
    "xlsx": lambda path, data: pd.DataFrame(columns(data)).to_excel(path, index=False),
    "mat": lambda path, data: savemat(path, columns(data), do_compression=True),
    "tdms": tdms,
    "uff": uff,
    "wav": lambda path, data: wavfile.write(path, 1000, np.hstack([data.u, data.y])),
    "mf4": mdf,
    "hdf5": hdf5,
    "npz": lambda path, data: np.savez(path, **columns(data)),
}
