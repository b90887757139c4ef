"""Excel and OpenDocument workbooks: every sheet, and the tables side by side on each."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from freerun.core import FreerunError
from freerun.readers.formats.sheet import Cells, read_area, side_by_side
from freerun.readers.formats.sheet_span import check_archive, check_span, far_cell
from freerun.readers.grid.layout import HEAD_ROWS
from freerun.readers.job import Job, Reading, agreed, warning, within
from freerun.readers.limits import VALUE_BYTES, check_size
from freerun.readers.options import prefixed

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def read(path: Path, job: Job) -> Reading:
    readings: dict[str, Reading] = {}
    failures: dict[str, FreerunError] = {}
    chosen, used = job.options.time_column, False
    for name, left, rows in _areas(path, job):
        inside = not chosen or left < chosen <= left + len(rows[0])
        used |= inside
        options = job.options.replace(time_column=chosen and (chosen - left if inside else None))
        try:
            readings[name] = read_area(rows, left, options, job)
        except FreerunError as error:
            failures[name] = prefixed(error, f"Sheet '{name}':")
    if not readings:
        raise next(iter(failures.values()), FreerunError("Its sheets hold no table of numbers."))
    if not used:
        raise FreerunError(f"No table reaches column {chosen}. Set time_column to another.")
    tables = [
        table.replace(name=f"{name} {table.name}".strip())
        for name, reading in readings.items()
        for table in reading.tables
    ]
    notes = [warning("unread-sheet", f"{x} It was left out.") for x in failures.values()]
    for name, reading in readings.items():
        notes += within(name if len(readings) > 1 else "", reading.notes)
    return Reading(tables, notes, agreed([x.options for x in readings.values()], job.options))


def _areas(path: Path, job: Job) -> Iterator[tuple[str, int, Cells]]:
    """Each table's name, the number of columns to its left, and its rows from the sheet's first."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    size = _unpacked_size(path, job)
    try:
        # From a stream the library goes by the content, and from a path by the extension.
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names, cells = _chosen(book.sheet_names, job.options.sheet), 0
            for done, name in enumerate(names):
                job.report(done / len(names))
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.start is None:
                    continue
                span = (sheet.start[0] + sheet.height) * sheet.width
                check_span(span, size)
                check_size(cells := cells + span)
                areas = side_by_side(_rows(sheet, job))
                if not areas:
                    job.leave_out(name, "the sheet holds no numbers")
                for number, (left, rows) in enumerate(areas, 1):
                    yield (
                        f"{name} ({number})" if len(areas) > 1 else name,
                        sheet.start[1] + left,
                        rows,
                    )
    except PasswordError:
        raise FreerunError("It is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise far_cell() from None
        raise


def _rows(sheet: Any, job: Job) -> Cells:
    skipped = job.options.first_data_row or job.options.header_row or 0
    rows = []
    for row in islice(sheet.iter_rows(), job.rows and skipped + HEAD_ROWS):
        job.progress.check()
        rows.append(row)
    return rows


def _chosen(names: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return names
    by_name = [name for name in names if name.casefold() == wanted.casefold()]
    by_number = [name for number, name in enumerate(names, 1) if str(number) == wanted]
    if not (found := by_name or by_number):
        raise FreerunError(f"It has no sheet '{wanted}'. Its sheets are: {', '.join(names)}.")
    return found


def _unpacked_size(path: Path, job: Job) -> int:
    with path.open("rb") as stream:
        if stream.read(2) != b"PK":
            return path.stat().st_size
        with ZipFile(stream) as archive:
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                raise FreerunError("It is a ZIP archive, not a spreadsheet. Unpack it first.")
            size = sum(member.file_size for member in archive.infolist())
            check_size(size / VALUE_BYTES)
            # This also finds a member that unpacks to more than it claims.
            if broken := archive.testzip():
                raise FreerunError(f"Its part {broken} is damaged. Copy or save it again.")
            check_archive(archive, size, job.progress)
    return size
