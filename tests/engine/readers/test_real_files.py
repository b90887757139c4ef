import json
from pathlib import Path

import numpy as np
import pytest

from freerun.readers import read

FOLDERS = (
    *("dat", "logger", "ltspice", "lvm", "scope", "serial"),
    *("excel", "mat", "mf4", "tdms", "uff", "wav"),
)
SPECTRA = ("ltspice/ac_bode.txt", "uff/psd.uff")


def about(seconds):
    return seconds and pytest.approx(seconds, rel=1e-4, abs=0)


def holds(table, wanted):
    for channel, values in zip(table.channels, table.values.T, strict=True):
        present = values[np.isfinite(values)]
        named = wanted["name"] in (None, channel.name)
        unit = channel.unit.replace("Volt", "V") == (wanted["unit"] or "").replace("Volt", "V")
        if named and unit and len(present):
            figures = [wanted[key] for key in ("first", "last", "mean")]
            if [present[0], present[-1], present.mean()] == pytest.approx(figures, rel=1e-9):
                return True
    return False


@pytest.mark.parametrize("folder", FOLDERS)
def test_lab_files_read_as_expected(shared, folder):
    entries = json.loads((shared / "labfiles/expected.json").read_text(encoding="utf-8"))
    entries = [
        e for e in entries if e["file"].startswith(f"{folder}/") and e["file"] not in SPECTRA
    ]
    assert entries
    for entry in entries:
        tables = read(shared / "labfiles" / entry["file"]).tables
        assert len(tables) == {"parafoil.xlsx": 2, "asap2_demo.mf4": 5}.get(
            Path(entry["file"]).name, 1
        )
        for wanted in entry["channels"]:
            found = [(len(t.values), t.sample_time) for t in tables if holds(t, wanted)]
            assert found == [(entry["rows"], about(entry["sample_time"]))], (entry["file"], wanted)


@pytest.mark.parametrize("name", SPECTRA)
def test_spectra_do_not_pass_as_time_records(shared, name):
    recording = read(shared / "labfiles" / name)
    assert [(table.time, table.sample_time) for table in recording.tables] == [(None, None)]
    assert "spectrum" in [note.name for note in recording.notes]


def test_iddata_states_the_roles(shared):
    (table,) = read(shared / "labfiles/mat/v5_iddata.mat").tables
    assert (table.inputs, table.outputs) == (("Input Voltage",), ("Angular Velocity",))


def test_every_sheet_is_read(shared):
    tables = read(shared / "data/ccpp/Folds5x2_pp.xlsx").tables
    assert [table.values.shape for table in tables] == [(9568, 5)] * 5


@pytest.mark.parametrize(
    ("name", "shape", "sample_time", "timed"),
    [
        ("cascaded_tanks/dataBenchmark.csv", (1024, 4), 4, False),
        ("concrete/Concrete_Data.xls", (1030, 9), None, False),
        ("silverbox/SNLS80mV.mat", (131072, 2), None, False),
        ("daisy/CD_player_arm.dat", (2048, 4), None, False),
        ("daisy/ballbeam.dat", (1000, 2), None, False),
        ("daisy/dryer.dat", (1000, 2), None, False),
        ("daisy/glassfurnace.dat", (1247, 10), None, False),
        ("daisy/robot_arm.dat", (1024, 2), None, False),
        ("daisy/steamgen.dat", (9600, 9), 3, True),
        ("gas_furnace/gas-furnace.csv", (296, 2), None, False),
        ("kamyr_digester/kamyr-digester.csv", (301, 22), None, False),
        ("tclab/step.csv", (571, 3), None, True),
        ("tclab/two_heaters.txt", (599, 7), 1.0015, True),
        ("tclab/two_heaters_jitter.txt", (201, 5), None, True),
        ("wh2009/WienerHammerBenchmark.csv", (188000, 2), 1 / 51200, False),
        ("wh_process_noise/WH_EstimationExample.csv", (8192, 30), 1 / 78125, False),
        ("wh_process_noise/WH_MultisineFadeOut.csv", (8192, 6), 1 / 78125, False),
        ("wh_process_noise/WH_TestDataset.csv", (16384, 6), 1 / 78125, False),
    ],
)
def test_public_data(shared, name, shape, sample_time, timed):
    (table,) = read(shared / "data" / name).tables
    assert (table.values.shape, table.time is not None) == (shape, timed)
    assert table.sample_time == about(sample_time)
    assert np.isnan(table.values).sum() == (352 if "kamyr" in name else 0)
