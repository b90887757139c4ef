from datetime import date, datetime, time, timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from openpyxl import Workbook

from freerun import FreerunError
from freerun.readers import limits, preview, read

ROWS = [[n / 2, n % 3, 20.25 + n] for n in range(12)]
TABLE = [["Time (s)", "Heater (%)", "T [degC]"], *ROWS]


@pytest.fixture
def book(tmp_path):
    """Sheets by name, each a list of (first row, first column, rows)."""

    def save(**sheets):
        workbook = Workbook()
        workbook.remove(workbook.active)
        for name, areas in sheets.items():
            sheet = workbook.create_sheet(name)
            for top, left, rows in areas:
                for r, row in enumerate(rows, top):
                    for c, value in enumerate(row, left):
                        sheet.cell(r, c, value)
        workbook.save(path := tmp_path / "rig.dat")
        return path

    return save


def test_rows_and_columns_keep_the_numbers_of_the_sheet(book):
    path = book(Run=[(2, 3, [["Step test"]]), (5, 3, TABLE)])
    (table,) = read(path).tables
    assert_array_equal(table.values, ROWS)
    assert (table.name, table.columns, table.sample_time) == ("Run", (3, 4, 5), 0.5)
    options = preview(path).options
    assert (options.header_row, options.first_data_row, options.time_column) == (5, 6, 3)
    assert read(path, **options.fields()).tables == (table,)


def test_every_sheet_is_read_or_named(book):
    path = book(Notes=[(1, 1, [["Read me"]])], A=[(1, 1, TABLE)], B=[(3, 1, TABLE[:7])])
    recording = read(path)
    assert [(t.name, len(t.values)) for t in recording.tables] == [("A", 12), ("B", 6)]
    assert "'Notes'" in recording.notes[-1].message
    assert read(path, **preview(path).options.fields()).tables == recording.tables
    assert [table.name for table in read(path, sheet="b").tables] == ["B"]
    with pytest.raises(FreerunError, match="Its sheets are: Notes, A, B"):
        read(path, sheet="C")


def test_tables_side_by_side_are_taken_apart(book):
    other = [["load", "sag"], [1, 4], [5, 6], [2, 7], [4, 4]]
    left, right = read(book(S=[(1, 1, TABLE), (3, 5, other)])).tables
    assert_array_equal(left.values, ROWS)
    assert_array_equal(right.values, other[1:])
    assert ([c.name for c in right.channels], right.columns, right.time) == (other[0], (5, 6), None)


def test_a_spacer_column_does_not_part_a_table(book):
    (table,) = read(book(S=[(1, 1, TABLE), (1, 5, [["a", "b"], *[[1.5, 2]] * 12])])).tables
    assert table.columns == (1, 2, 3, 5, 6)


def test_a_rate_beside_the_data_is_used(book):
    rows = [row[1:] for row in TABLE]
    settings = [["Operator", "Ann"], ["Sample rate", 50], ["Gain", 3]]
    (table,) = read(book(S=[(1, 1, rows), (2, 4, settings)])).tables
    assert (table.values.shape, table.sample_time) == ((12, 2), 0.02)


def test_tables_below_one_another_are_taken_apart(book):
    below = [["Time (ms)", "Valve", "Flow"], *ROWS[:5]]
    first, second = read(book(S=[(1, 1, TABLE), (16, 1, below)])).tables
    assert (len(first.values), len(second.values), second.sample_time) == (12, 5, 0.0005)
    assert second.channels[2].name == "Flow"


@pytest.mark.parametrize(
    "cells",
    [
        lambda at: [at],
        lambda at: [at.date(), at.time()],
        lambda at: [at.time()],
        lambda at: [at - datetime(2024, 3, 4)],
    ],
)
def test_dates_and_times_run_through_midnight(book, cells):
    stamps = [
        datetime.combine(date(2024, 3, 4), time(23)) + timedelta(minutes=20 * n) for n in range(8)
    ]
    (table,) = read(book(S=[(1, 1, [[*cells(at), 1.5] for at in stamps])])).tables
    assert (len(table.values), table.sample_time) == (8, 1200)


def test_text_cells_errors_and_totals(book):
    rows = [["u", "y"], [1.5, "2,25"], [True, "#N/A"], [1e-7, 4], [3, 4.125], ["Mean", 3]]
    (table,) = read(book(S=[(1, 1, rows)])).tables
    assert_array_equal(table.values, [[1.5, 2.25], [1, np.nan], [1e-7, 4], [3, 4.125]])


def test_numbers_as_text_with_thousands_marks(book):
    rows = [["1,000 rpm"], ["u", "y"], [1, "1 020,25"], [5, "1 021,5"], [2, "1 019,75"]]
    assert read(book(S=[(1, 1, rows)])).tables[0].values[:, 1].tolist() == [
        1020.25,
        1021.5,
        1019.75,
    ]


def test_opendocument(tmp_path):
    def cell(x):
        if isinstance(x, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{x}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{x}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in TABLE)
    with ZipFile(path := tmp_path / "rig.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert_array_equal(read(path).tables[0].values, ROWS)


def test_repeated_cells_of_opendocument_count(tmp_path):
    cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float"/>'
    with ZipFile(path := tmp_path / "rig.ods", "w") as archive:
        archive.writestr(
            "content.xml", f'<table:table-row table:number-rows-repeated="999999">{cell}'
        )
    with pytest.raises(FreerunError, match="far more cells"):
        read(path)


@pytest.mark.parametrize("corner", [(1_048_576, 16_384), (1_000_000, 6)])
def test_a_far_cell_is_refused(book, corner):
    with pytest.raises(FreerunError, match="far from the data"):
        read(book(S=[(1, 1, TABLE), (*corner, [[1]])]))


def test_what_a_workbook_unpacks_to_counts(book, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 100_000)
    with ZipFile(path := book(S=[(1, 1, TABLE)]), "a", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", bytes(1_000_000))
    with pytest.raises(FreerunError, match="the limit is"):
        read(path)
