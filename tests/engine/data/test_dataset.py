import numpy as np
import pytest

import freerun as fr


def test_a_slice_applies_to_each_experiment():
    runs = [fr.Dataset(y=np.arange(n) + start, sample_time=0.5) for n, start in ((6, 0), (4, 10))]
    cut = fr.Dataset.combine(runs)[2:5]
    assert [run.y.ravel().tolist() for run in cut.experiments] == [[2, 3, 4], [12, 13]]
    assert cut.time.tolist() == [1, 1.5, 2, 1, 1.5]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"u": np.zeros(3), "y": np.zeros(4)}, "3 samples and y has 4"),
        ({"y": np.zeros((2, 5000))}, r"\(samples, channels\)"),
        ({"y": ["a", "b"]}, "Expected numbers"),
        ({"y": [1j]}, "Complex"),
        ({"y": []}, "no output samples"),
        ({"y": [1], "sample_time": -1}, "sample_time"),
        ({"u": [1], "y": [1], "inputs": ["x"], "outputs": ["x"]}, "used twice"),
    ],
)
def test_bad_data_are_refused(fields, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.Dataset(**fields)


def test_experiments_must_match():
    with pytest.raises(fr.FreerunError, match="sample time"):
        fr.Dataset.combine([fr.Dataset(y=[1, 2], sample_time=t) for t in (1, 2)])


def test_masked_values_are_missing():
    assert np.isnan(fr.Dataset(y=np.ma.masked_equal([1, -9, 3], -9)).y[1, 0])


def test_channels_go_by_name_in_any_case_or_by_column(tmp_path):
    (tmp_path / "rig.csv").write_text("t (s),Heater (%),Temp (K)\n0,1,5\n2,2,6\n4,3,7\n")
    recording = fr.read(tmp_path / "rig.csv")
    data = recording.dataset(inputs=["HEATER"], outputs=[3])
    assert (data.sample_time, data.outputs[0].label) == (2, "Temp (K)")
    assert data.u.ravel().tolist() == [1, 2, 3]
    with pytest.raises(fr.FreerunError, match=r"no channel 'fan'.*2 'Heater'"):
        recording.dataset(["fan"], [3])
