import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from freerun import FreerunError
from freerun.readers import preview, read

# Each example overwrites the one file.
many = settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
PREAMBLES = ["Rig 4, second try", "# gain 2.5", "Operator: Ann", "Date: 2024-03-04", ""]


@st.composite
def files(draw):
    """The bytes of a table in some layout, its values, and its labels if it has any."""
    rows, signals = draw(st.integers(10, 30)), draw(st.integers(2, 4))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    values = np.column_stack([np.arange(rows) / 4, rng.normal(0, 50, (rows, signals)).round(2)])
    separator = draw(st.sampled_from([",", ", ", ";", "\t", "|", " ", "   "]))
    spaced = not separator.strip(" ")
    quote = draw(st.sampled_from(["", '"']))
    decimal = draw(st.sampled_from(".," if quote or "," not in separator else "."))
    form = draw(st.sampled_from([".2f", ".6e", "+.4f", "g"]))
    marker = draw(st.sampled_from(["NaN", "NA"] + [""] * (not spaced)))
    values[draw(st.integers(0, rows - 1)), draw(st.integers(1, signals))] = np.nan
    end = draw(st.sampled_from(["", separator]))

    def line(cells):
        return separator.join(quote + cell + quote for cell in cells) + end

    def cell(value):
        return marker if np.isnan(value) else format(value, form).replace(".", decimal)

    names, units = ["time", *(f"ch{n}" for n in range(signals))], ["s", *["°C"] * signals]
    labels = [f"{name} ({unit})" for name, unit in zip(names, units, strict=True)]
    header = draw(st.sampled_from([[], [labels], [names, units]]))
    body = [line(map(cell, row)) for row in values]
    body.insert(draw(st.integers(1, rows)), draw(st.sampled_from(["", "# pause", "Sensor ready"])))
    above = draw(st.lists(st.sampled_from(PREAMBLES), max_size=3)) if header else []
    text = draw(st.sampled_from(["\n", "\r\n", "\r"])).join([*above, *map(line, header), *body])
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return text.encode(encoding), values, labels if header else None


@many
@given(files())
def test_a_table_comes_back_from_any_layout(saved, file):
    content, values, labels = file
    path = saved(content)
    (table,) = read(path).tables
    assert_allclose(table.values, values)
    assert table.sample_time == 0.25
    assert labels is None or [channel.label for channel in table.channels] == labels
    assert read(path, **preview(path).options.fields()).tables == (table,)


@many
@given(files(), st.floats(0, 1), st.floats(0, 1), st.binary(max_size=12))
def test_a_damaged_file_gives_a_table_or_a_message(saved, file, cut, place, noise):
    content = file[0][: int(cut * len(file[0]))]
    at = int(place * len(content))
    try:
        tables = read(saved(content[:at] + noise + content[at:])).tables
    except FreerunError as error:
        outcome = str(error)
    else:
        assert all(table.values.size and not np.isinf(table.values).any() for table in tables)
        return
    assert outcome.startswith("Cannot read rig.csv. ")


@pytest.mark.parametrize("separator", [",", " "])
def test_a_file_cut_anywhere_keeps_its_whole_rows(saved, separator):
    values = np.arange(24).reshape(8, 3) % 7 + 0.25
    text = "".join(separator.join(map(str, row)) + "\n" for row in values)
    for stop in range(len(text) - 20, len(text)):
        whole = text[:stop].count("\n")
        assert_allclose(read(saved(text[:stop])).tables[0].values[:whole], values[:whole])
