from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from freerun import FreerunError
from freerun.readers import read


def record(header, stamps):
    return header + "\n" + "".join(f"{stamp},{n % 3}.5\n" for n, stamp in enumerate(stamps))


def stamps(form, start=datetime(2024, 3, 4, 23), step=600.0, count=12):
    return [f"{start + timedelta(seconds=n * step):{form}}" for n in range(count)]


@pytest.mark.parametrize(
    ("name", "start", "step", "seconds"),
    [
        ("Time (ms)", 0, 20, 0.02),
        ("t [min]", 0, 0.5, 30),
        ("time_us", 0, 100, 1e-4),
        ("millis", 500, 10, 0.01),
        ("Zeit/s", 0, 2, 2),
        ("timestamp", 1_700_000_000_000, 250, 0.25),
        ("timestamp", 45_000.5, 1 / 96, 900),
    ],
)
def test_time_in_any_unit_stays_as_written(reading, name, start, step, seconds):
    written = start + step * np.arange(10)
    table, _ = reading(record(f"{name},y", written))
    assert table.sample_time == pytest.approx(seconds)
    assert_array_equal(table.values[:, table.time_channel], written)


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ("", range(1, 20)),
        ("sample,y", range(0, 40, 2)),
        ("day,y", range(1, 20)),
        ("T (degC),y", np.arange(20) / 2),
        ("T,y", np.sqrt(np.arange(20))),
        ("t_in,y", np.sqrt(np.arange(20))),
        ("Pulse (ms),y", [1] * 10 + [2] * 10),
        ("On time (s),y", [1] * 10 + [2] * 10),
    ],
)
def test_what_is_not_time(reading, header, first):
    table, _ = reading(record(header, first))
    assert (table.time, table.sample_time) == (None, None)


def test_an_unnamed_clock_is_taken_as_seconds_and_said_so(reading):
    text = record("", [0, 1.01, 2.01, 3.0, 4.06, 5.05, 6.05, 7.06, 8.07])
    table, notes = reading(text)
    assert (table.time_channel, table.sample_time) == (0, None)
    assert "time_unit" in notes["time-assumed"].message
    assert reading(text, time_unit="ms")[0].time[1] == pytest.approx(1.01e-3)
    assert reading(text, time_column=0)[0].time is None


@pytest.mark.parametrize(
    "text",
    [
        "u,y,fs,\n1,2,50,\n3,1,,\n2,2,,\n",
        "u,y,Ts (ms)\n1,2,20\n3,1\n2,2\n5,1\n",
        "# Sample rate: 0.05 kHz\nu,y\n1,2\n3,1\n",
        "Sampling interval (ms),20\nu,y\n1,2\n3,1\n",
        "u,y,Increment\nV,V,2e-2\n1,2\n3,1\n2,2\n",
    ],
)
def test_a_rate_given_once(reading, text):
    table, notes = reading(text)
    assert (table.sample_time, table.columns) == (pytest.approx(0.02), (1, 2))
    assert_array_equal(table.values[:2], [[1, 2], [3, 1]])
    assert "stated-rate" in notes


@pytest.mark.parametrize(
    "setting", ["Baud rate: 9600", "Flow rate 5", "Ts = 25 C", "Interval: 00:10"]
)
def test_other_settings_are_no_rate(reading, setting):
    assert reading(f"{setting}\nu,y\n1,2\n3,1\n")[0].sample_time is None


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%y-%m-%d %H:%M:%S",
        "%d-%b-%Y %H:%M:%S.%f",
        '"%b %d, %Y %H:%M:%S"',
        "%d/%m/%Y %H:%M:%S:000",
        "%H:%M:%S",
        "%Y%m%d%H%M%S",
        "%d days %H:%M:%S",
    ],
)
def test_stamps_across_midnight(reading, form):
    table, _ = reading(record("time,y", stamps(form)))
    assert_allclose(table.time, 600 * np.arange(12))
    assert table.sample_time == 600


def test_date_and_time_in_two_columns(reading):
    table, _ = reading(record("Date,Time,y", stamps("%d/%m/%Y,%H:%M", step=3600, count=60)))
    assert (table.sample_time, table.columns) == (3600, (2, 3))


def test_stamps_that_a_terminal_adds(reading):
    text = "".join(
        f"{stamp} -> 1.5,{n}\n" for n, stamp in enumerate(stamps("%H:%M:%S.000", step=1))
    )
    table, _ = reading(text)
    assert (table.sample_time, table.values.shape) == (1, (12, 3))


def test_dates_that_read_both_ways_are_asked(reading):
    text = record("day,y", ["01/02/2024", "02/02/2024", "03/02/2024"])
    with pytest.raises(FreerunError, match=r"Line 3: 02/02/2024 .* date_order to dmy or mdy"):
        reading(text)
    assert reading(text, date_order="dmy")[0].sample_time == 86400
    assert reading(text, date_order="mdy")[0].time[1] == 31 * 86400


def test_a_clock_of_two_fields_is_asked(reading):
    text = record("clock,y", ["10:00", "10:01", "10:02"])
    with pytest.raises(FreerunError, match=r"Line 2: 10:00 .* time_unit"):
        reading(text)
    assert [reading(text, time_unit=unit)[0].sample_time for unit in ("s", "min")] == [1, 60]


AUTUMN = [f"2024-10-27 {clock}" for clock in ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")]


@pytest.mark.parametrize("zones", [("+02:00", "+01:00"), (" CEST", " CET")])
def test_zones_in_the_stamps_bridge_daylight_saving(reading, zones):
    zoned = [stamp + zones[n > 2] for n, stamp in enumerate(AUTUMN)]
    assert reading(record("time,y", zoned))[0].sample_time == 1800


def test_local_stamps_across_daylight_saving_need_their_zone(reading):
    text = record("time,y", AUTUMN)
    with pytest.raises(FreerunError, match=r"Line 5: .* time_zone"):
        reading(text)
    assert reading(text, time_zone="Europe/Berlin")[0].sample_time == 1800
    with pytest.raises(FreerunError, match="time zone 'Mars'"):
        reading(text, time_zone="Mars")


def test_newest_first_is_turned_round(reading):
    table, notes = reading(record("time,y", stamps("%Y-%m-%d %H:%M", count=3)[::-1]))
    assert_array_equal(table.values[:, 1], [2.5, 1.5, 0.5])
    assert (table.sample_time, "reversed" in notes) == (600, True)


def test_runs_side_by_side_are_a_table_each(saved):
    text = "Time 1 (s),a,Time 2 (s),b\n0,5,0,7\n1,6,2,8\n2,5,4,9\n3,4,,\n"
    tables = read(saved(text)).tables
    found = [(t.columns, len(t.values), t.sample_time) for t in tables]
    assert found == [((1, 2), 4, 1), ((3, 4), 3, 2)]


@pytest.mark.parametrize(
    "written",
    [
        [f"2024-03-04T01:00:{n:02}+01:00" for n in range(9)],
        [1709510400000 + 1000 * n for n in range(9)],
        [45355 + n / 24 for n in range(9)],
    ],
)
def test_dates_tell_when_the_record_began(reading, written):
    assert reading(record("date,y", written))[0].epoch == 1709510400


def test_a_restart_begins_a_new_table(saved):
    recording = read(saved(record("time,y", [*range(10), *range(0, 12, 2)])))
    found = [(t.name, len(t.values), t.sample_time) for t in recording.tables]
    assert found == [("run 1", 10, 1), ("run 2", 6, 2)]
    assert "several-runs" in [note.name for note in recording.notes]


@pytest.mark.parametrize("stray", [1, 1000])
def test_one_stray_stamp_is_no_restart(saved, stray):
    recording = read(saved(record("time,y", [*range(10), stray, *range(11, 20)])))
    assert [table.sample_time for table in recording.tables] == [None]
    assert "time-goes-back" in [note.name for note in recording.notes]


@pytest.mark.parametrize("rows", [5, 1500])
@pytest.mark.parametrize("header", ["time (ms),flow (l/s)", "time,flow\nms,l/s"])
def test_a_table_below_another_has_its_own_names_and_units(saved, header, rows):
    text = record("time (s),level (m)", range(rows)) + "\n\nSecond try\n" + record(header, range(8))
    first, second = read(saved(text)).tables
    assert (len(first.values), first.sample_time, first.channels[1].label) == (rows, 1, "level (m)")
    assert (len(second.values), second.sample_time) == (8, 0.001)
    assert second.channels[1].label == "flow (l/s)"


def test_a_repeated_header_parts_runs_only_where_no_time_runs_on(saved):
    untimed = "u,y\n1,5\n3,2\n2,4\n"
    assert [len(t.values) for t in read(saved(untimed + "\n" + untimed)).tables] == [3, 3]
    pages = record("time,y", range(5)) + "\n\n" + record("time,y", range(5, 10))
    assert [len(t.values) for t in read(saved(pages)).tables] == [10]


def test_a_spectrum_is_no_time_record(reading):
    table, notes = reading(record("Sample rate: 100\nFrequency (Hz),gain", np.arange(20) / 2))
    assert (table.time, table.sample_time, notes["spectrum"].severity) == (None, None, "warning")


@pytest.mark.parametrize("rate", ["10 000 Hz", "10,000 Hz", "10.000 kHz", "10 kS/s"])
@pytest.mark.parametrize("rows", ["u,y\n1.5,2\n3,1\n", "u\ty\n1.5\t2\n3\t1\n"])
def test_rates_with_marks(reading, rate, rows):
    assert reading(f"Sample rate: {rate}\n{rows}")[0].sample_time == 1e-4
