"""Excel and OpenDocument spreadsheets."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.cells import string
from textnb.readers.grids import lay_out, title_note
from textnb.readers.headers import extent, find_heading
from textnb.readers.held import held_parts
from textnb.readers.names import listed, quoted
from textnb.readers.plan import BadRecordError
from textnb.readers.request import Request
from textnb.readers.sources import Source
from textnb.records import Dataset

TIMES = (date, time, timedelta)


def read(source: Source, request: Request) -> Dataset:
    """Open the first visible sheet that has the columns needed, so that a cover sheet does no harm."""
    content = source.whole(limits.WHOLE_BYTES)
    with _decoding(source.name):
        _check_size(source.name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    usual = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    titles = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == usual]
    failures: list[tuple[int, InputError]] = []
    for title in titles:
        top, rows = _rows(source.name, book, title)
        if rows:
            try:
                dataset = _read_sheet(source, title, top, rows, request)
            except InputError as error:
                failures.append((len(rows), error))
                continue
            if any(length > len(rows) for length, _ in failures):
                continue  # A larger sheet was unclear, and a smaller one is unlikely to be what was meant.
            if others := [other for other in titles if other != title]:
                dataset.notes.append(f"{source.name}: only the sheet {quoted(title)} was read, not {listed(others)}")
            return dataset
    raise max(failures, key=lambda failure: failure[0])[1] if failures else InputError(f"{source.name} is empty")


def _check_size(name: str, content: bytes) -> None:
    members = zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
    if sum(member.file_size for member in members) > limits.WHOLE_BYTES:
        raise InputError(f"{name} unpacks to over the limit of {limits.WHOLE_BYTES >> 20} MB; save it as CSV")


def _rows(name: str, book: CalamineWorkbook, title: str) -> tuple[int, list[list[Any]]]:
    """Return the number of a sheet's first used row, and its rows from there on."""
    with _decoding(name):
        try:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # OpenDocument
            sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    if sheet.height * sheet.width > limits.SHEET_CELLS:
        raise InputError(f"{name} has a sheet of over {limits.SHEET_CELLS:,} cells, which is the limit; save it as CSV")
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (first, column), (last, last_column) in merged:  # A label that is merged down a column is that of each row.
        if column == last_column and top <= first and left <= column < left + sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return top + 1, rows


def _read_sheet(source: Source, title: str, top: int, rows: list[list[Any]], request: Request) -> Dataset:
    name = f"{source.name}, sheet {quoted(title)}"
    spelt = [list(map(string, row)) for row in rows[: limits.SAMPLE_ROWS]]
    if not any(map(extent, spelt)):
        raise InputError(f"{name} has nothing in its first {len(spelt)} rows; move the table up")
    heading = find_heading(spelt, request)
    plan, grid = lay_out(name, spelt, heading, request, "\t")
    body = [row[: grid.width] for row in rows[heading.start :]]  # Cells beside the table are notes in its margin.
    remarks: dict[str, int] = {}
    try:
        columns = grid.columns(body, remarks)
        batch = plan.batch({column: _plain(cells) for column, cells in columns.items()}, remarks)
    except BadRecordError as error:
        numbers = [n for n, row in enumerate(body, heading.start) if grid.is_record(row)]
        raise InputError(f"{name}, row {top + numbers[error.record]}: {error.problem}") from None
    batch = plan.without_total(batch)
    kind = f"sheet {quoted(title)}" + ("" if heading.header else " with no header")
    return plan.dataset(lambda: held_parts(batch, source.size), source, kind, title_note(source.name, heading))


def _plain(cells: list[Any]) -> list[Any]:
    """A sheet stores every number as a float; give back whole numbers as they were typed, and dates as text."""
    if set(map(type, cells)) <= {str}:
        return cells
    whole = [int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e16 else cell for cell in cells]
    return [str(cell) if isinstance(cell, TIMES) else cell for cell in whole]


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (CalamineError, OSError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        if "limit exceeded" in str(error):
            raise InputError(f"{name} has a sheet of over {limits.SHEET_CELLS:,} cells; save it as CSV") from error
        remedy = "unpack it if it is an archive, or save it again as .xlsx with no password"
        raise InputError(f"{name} cannot be opened as a spreadsheet; {remedy}") from error
