import numpy as np
import pytest
from numpy.testing import assert_array_equal

from freerun import FreerunError
from freerun.readers import read

NAN = np.nan
ROWS = [[1.5, -2.0], [2.5, 4.25], [0.5, 8.0]]
BODY = "1.5,-2\n2.5,4.25\n0.5,8\n"
UY = ["u", "y"]
UNNAMED = ["column 1", "column 2"]


def labels(table):
    return [channel.label for channel in table.channels]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, UNNAMED),
        ("Rig 4\n\nOperator,Ann\nGain,3\nu,y\n" + BODY, UY),
        ("Gain,3\n" + BODY, UNNAMED),
        ("u,y\n# started, at last\n" + BODY, UY),
        ("# u,y\n" + BODY, UY),
        ("Input,Output\nu,y\n" + BODY, UY),
        ("u,y\n---,---\n" + BODY, UY),
        ("u,y\n[V],(furlong)\n\n" + BODY, ["u (V)", "y (furlong)"]),
        ("Heater 1 (%),T [degC]\n" + BODY, ["Heater 1 (%)", "T (degC)"]),
        ('"Flow\n(l/min)",y\n' + BODY, ["Flow (l/min)", "y"]),
        ("u,u\n" + BODY, ["u", "u (column 2)"]),
        ("sep=;\nu;y\n1,5;-2\n2,5;4,25\n0,5;8\n", UY),
        ('"u","y"\n"1,5","-2"\n"2,5","4,25"\n"0,5","8"\n', UY),
        ("u|y\r1.5|-2\r2.5|4.25\r0.5|8", UY),
        ("u\t\ty\n1.5\t-2\n2.5\t4.25\n0.5\t8\n", UY),
        ("Heater 1 (%)   Level (m)\n 1,5 -2\n 2,5  4,25\n0,5 8\n", ["Heater 1 (%)", "Level (m)"]),
        ("# Column 1: u (V)\n# Column 2: y\n1.5 -2\n2.5 4.25\n0.5 8\n", ["u (V)", "y"]),
        ("u:1.5,y:-2\nu:2.5,y:4.25\nu:0.5,y:8\n", UY),
        ("u: 1.5 V y: -2\nu: 2.5 V y: 4.25\nu: 0.5 V y: 8\n", ["u (V)", "y"]),
        ("\ufeffu,y\n1.5 V,−2\n2.5 V,4.25\n0.5 V,0x8\n", ["u (V)", "y"]),
        ("u,y\n1.5D0,(2)\n2.5,4.25\n0.5,8\nTotal,10.25\n", UY),
        ("\x1b[32mu,y\x1b[0m\n" + BODY + "\0" * 500, UY),
    ],
)
def test_one_table_in_many_spellings(reading, text, names):
    table, _ = reading(text)
    assert labels(table) == names
    assert_array_equal(table.values, ROWS)
    assert table.time is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    table = read(saved("Öl (°C),y\n" + BODY * 4000, encoding)).tables[0]
    assert labels(table) == ["Öl (°C)", "y"]
    assert table.values.shape == (12000, 2)


def test_brackets_that_hold_no_unit_stay_in_the_name(reading):
    table, _ = reading("V(in),Force (left)\n" + BODY)
    assert [(c.name, c.unit) for c in table.channels] == [("V(in)", ""), ("Force (left)", "")]


def test_columns_keep_their_numbers_in_the_file(reading):
    table, notes = reading("state,u,,y\nrun,1,,2\nidle,3,,4\nrun,5,,7\n")
    assert table.columns == (2, 4)
    assert "'state'" in notes["text-columns"].message
    assert table.values.flags.f_contiguous


def test_switches_are_ones_and_zeros(reading):
    table, _ = reading("pump,y\nON,1.5\noff,2.5\nTrue,1\n")
    assert_array_equal(table.values[:, 0], [1, 0, 1])


@pytest.mark.parametrize("lost", ["2.", "2.5,4.2.5,1", "2.5,4.25,7,8", ",", "u,y", "oops,3"])
def test_a_lost_sample_keeps_its_place(reading, lost):
    table, notes = reading(f"u,y\n{BODY}{lost}\n{BODY}")
    assert_array_equal(table.values, [*ROWS, [NAN, NAN], *ROWS])
    assert "line 5" in "".join(note.message for note in notes.values())


@pytest.mark.parametrize("line", ["", "# 3,4", "BUTTON PRESSED", "2 probes were found"])
def test_a_message_takes_no_place(reading, line):
    table, notes = reading(f"u,y\n{BODY}{line}\n{BODY}")
    assert_array_equal(table.values, ROWS * 2)
    assert "1 (line 5" in "".join(note.message for note in notes.values())


def test_a_torn_line_of_a_timed_record_is_a_gap_in_time(reading):
    table, notes = reading("t,u,y\n0,1,2\n1,1,3\n2,1\n3,1,5\n4,1,6\n")
    assert_array_equal(table.time, [0, 1, 3, 4])
    assert notes["torn-lines"].severity == "warning"


def test_a_blank_line_in_a_single_column_is_a_missing_value(reading):
    table, _ = reading("y\n1.5\n2.5\n\n3.5\n1.0\n")
    assert_array_equal(table.values[:, 0], [1.5, 2.5, NAN, 3.5, 1])


@pytest.mark.parametrize(
    "cell", ["", "NA", "#N/A", "OVER", "9.9E+37", "-inf", "4x", '"4', "5 mV", "1\0002"]
)
def test_cells_without_a_reading_are_missing(reading, cell):
    table, _ = reading(f"u,y\n{BODY}7,{cell}\n{BODY}")
    assert_array_equal(table.values, [*ROWS, [7, NAN], *ROWS])


def test_a_numeric_marker_is_pointed_out_and_can_be_named(reading):
    text = f"u,y\n{BODY}7,-9999\n"
    assert "missing" in reading(text)[1]["possible-marker"].message
    assert_array_equal(reading(text, missing=-9999)[0].values[-1], [7, NAN])


@pytest.mark.parametrize(
    "text",
    ["u;y\n1.234,5;1\n1.000;2\n", 'u,y\n"1,234.5",1\n"1,000",2\n', "u;y\n1 234,5;1\n1 000;2\n"],
)
def test_thousands_marks(reading, text):
    assert_array_equal(reading(text)[0].values[:, 0], [1234.5, 1000])


@pytest.mark.parametrize(
    ("text", "decimal", "grouped"),
    [
        ("u;y\n1.234;1\n2.500;2\n", "point", "comma"),
        ("u\ty\n1,234\t1\n2,500\t2\n", "comma", "point"),
    ],
)
def test_a_mark_that_may_be_either_is_asked(reading, text, decimal, grouped):
    with pytest.raises(FreerunError, match=r"Line 2: 1.234 .* Set decimal"):
        reading(text)
    assert reading(text, decimal=decimal)[0].values[0, 0] == 1.234
    assert reading(text, decimal=grouped)[0].values[0, 0] == 1234


def test_one_column_with_decimal_commas(reading):
    assert_array_equal(reading("level\n1,5\n2,25\n3,5\n")[0].values, [[1.5], [2.25], [3.5]])
    assert_array_equal(reading("u,y\n1,5\n2,25\n")[0].values, [[1, 5], [2, 25]])


def test_fractions_that_start_late_are_kept(reading):
    table, _ = reading("u;y\n" + "0;20\n" * 3000 + "1;20,125\n1;20,5\n")
    assert_array_equal(table.values[-2:, 1], [20.125, 20.5])


def test_settings_beside_the_data(reading):
    keys = ["Points,6", "Source,CH2", "Vertical Units,V", "Horizontal Units,ms", ",", ","]
    table, _ = reading("".join(f"{key},,{n / 2},{n * n},\n" for n, key in enumerate(keys)))
    assert (labels(table), table.columns) == (["column 4 (ms)", "CH2 (V)"], (4, 5))
    assert (len(table.values), table.sample_time) == (6, 0.0005)


@pytest.mark.parametrize("channels", [1, 2])
def test_labview_segments_run_on(reading, channels):
    def row(key, value):
        return "\t".join([key] + [value] * channels) + "\n"

    settings = row("Samples", "3") + row("Y_Unit_Label", "N") + row("X0", "0,0")
    segment = "\t\n" + settings + row("Delta_X", "0,25") + "***End_of_Header***\t\n"
    segment += row("X_Value", "Force").strip() + "\tComment\n" + row("", "1,5") * 3
    table, _ = reading("LabVIEW Measurement\t\nWriter_Version\t2\n" + segment * 2)
    assert_array_equal(table.values, np.full((6, channels), 1.5))
    assert (labels(table)[0], table.sample_time) == ("Force (N)", 0.25)


def test_options_override_the_guesses(reading):
    table, _ = reading("a,b\n1,2\n10,20\n" + BODY, header_row=2, first_data_row=4)
    assert labels(table) == ["1", "2"]
    assert_array_equal(table.values, ROWS)
    assert labels(reading("u,y\n" + BODY, header_row=0)[0]) == UNNAMED


def test_numbers_above_the_header_are_not_data(reading):
    assert_array_equal(reading("2,6\nu,y\n" + BODY * 2)[0].values, ROWS * 2)


def test_a_name_covers_the_blank_cells_after_it(reading):
    table, _ = reading("u,,y,\n1,2,3,4\n2,1,0,5\n")
    assert labels(table) == ["u 1", "u 2", "y 1", "y 2"]


def test_column_numbers_are_not_a_sample(reading):
    table, notes = reading("0,1,2\n0.5,1.5,2.5\n0.1,0.2,0.3\n")
    assert (len(table.values), notes["preamble"].severity) == (2, "warning")


@pytest.mark.parametrize(
    ("text", "name"),
    [("u,y\n1,5,2,25\n3,5,4,75\n", "short-header"), ("u v y\n" + "1 2 3\n4 5\n" * 5, "short-rows")],
)
def test_columns_that_may_have_slipped_are_pointed_out(reading, text, name):
    assert reading(text)[1][name].severity == "warning"
