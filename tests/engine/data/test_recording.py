import numpy as np
import pytest

import freerun as fr
from freerun.readers import Ambiguous, read_text

TIME = np.arange(40) * 0.5


@pytest.fixture
def two_rates(tmp_path):
    np.savez(
        tmp_path / "log.npz",
        **{
            "fast/time": TIME,
            "fast/u": TIME // 4,
            "slow/time": TIME[::2],
            "slow/y": TIME[::2] ** 2,
        },
    )
    return fr.read(tmp_path / "log.npz")


def test_channels_of_two_tables_are_joined_as_a_session_joins_them(two_rates, caplog):
    u, y = (table.channels[1].name for table in two_rates.tables)
    data = two_rates.dataset(u, y)
    assert (data.sample_time, list(data.y[:, 0])) == (1, list(TIME[::2] ** 2))
    assert list(data.u[:, 0]) == list(TIME[::2] // 4)
    assert data == fr.Session().with_data(two_rates, [u], [y]).prepared().data
    assert "2 tables were joined" in caplog.text


def test_a_data_set_hears_only_of_its_own_tables(two_rates):
    assert len(two_rates.notes) == 2
    assert two_rates.notes_about([1]) == two_rates.notes[1:]


def test_a_gap_is_logged_and_clean_data_are_not(caplog):
    lines = [f"{t},{t % 3}" for t in TIME]
    read_text("\n".join(["time (s),y", *lines])).dataset(outputs="y")
    assert not caplog.text
    read_text("\n".join(["time (s),y", *lines[:20], *lines[24:]])).dataset(outputs="y")
    assert "gap" in caplog.text


def test_stamps_that_may_be_days_or_seconds_are_asked():
    text = "Timestamp,y\n" + "".join(f"{45361 + n / 4},{n % 3}\n" for n in range(12))
    with pytest.raises(Ambiguous, match="time_unit"):
        read_text(text)
    assert read_text(text, time_unit="d").tables[0].sample_time == 6 * 3600
