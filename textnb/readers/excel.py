"""Excel and OpenDocument spreadsheets."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.sources import Source
from textnb.readers.columns.cells import BadRecordError, string
from textnb.readers.columns.names import folded, listed, quoted
from textnb.readers.csv.grid import lay_out, title_note
from textnb.readers.csv.header import TITLE_ROWS, extent, find_heading, named_cells
from textnb.readers.parts import held_parts
from textnb.readers.request import ReadOptions
from textnb.util.escaping import printable

TIMES = (date, time, timedelta)


class Sheet(NamedTuple):
    title: str
    rows: list[list[Any]]
    top: int  # how many empty rows come before them


def read(source: Source, request: ReadOptions) -> Dataset:
    """Open the first sheet whose columns have the names expected, or else the largest, so that a cover does no harm."""
    content = source.whole(limits.WHOLE_BYTES)
    with _decoding(source.name):
        _check_size(source.name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    titles = _titles(source.name, book, request.sheet)
    filled = []
    for title in titles:
        sheet = _load(source.name, book, title)
        if _has_expected_names(sheet, request):
            filled = [sheet]
            break
        if sheet.rows:
            filled.append(sheet)
    if not filled:
        raise InputError(f"{source.name} is empty")
    sheet = max(filled, key=lambda sheet: len(sheet.rows))
    dataset = _read_sheet(source, sheet, request)
    if others := [title for title in titles if title != sheet.title]:
        note = f"only the sheet {quoted(sheet.title)} was read; pass --sheet for {listed(others)}"
        dataset.notes.append(f"{source.name}: {note}")
    return dataset


def _titles(name: str, book: CalamineWorkbook, asked: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if asked is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if titles := [sheet.name for sheet in sheets if folded(sheet.name) == folded(asked)]:
        return titles[:1]
    raise InputError(
        f"{name} has no sheet {quoted(asked)}; pass --sheet with one of {listed([s.name for s in sheets])}"
    )


def _has_expected_names(sheet: Sheet, request: ReadOptions) -> bool:
    expected = frozenset(map(folded, ["text", "label", *request.expected_names]))
    rows = (list(map(string, row)) for row in sheet.rows[:TITLE_ROWS])
    # A sheet that explains the columns names them too, but one to a row.
    return any(named_cells(row, expected) >= (1 if number == 0 else 2) for number, row in enumerate(rows))


def _check_size(name: str, content: bytes) -> None:
    members = zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
    if sum(member.file_size for member in members) > limits.WHOLE_BYTES:
        raise InputError(f"{name} unpacks to over the limit of {limits.WHOLE_BYTES >> 20} MB; save it as CSV")


def _load(name: str, book: CalamineWorkbook, title: str) -> Sheet:
    with _decoding(name):
        try:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # OpenDocument
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            merged = []
    if sheet.height * sheet.width > limits.SHEET_CELLS:
        raise InputError(f"{name} has a sheet of over {limits.SHEET_CELLS:,} cells, which is the limit; save it as CSV")
    rows = sheet.to_python()
    (top, left) = sheet.start or (0, 0)
    for (first, column), (last, last_column) in merged:  # A label that is merged down a column is that of each row.
        if column == last_column and top <= first and left <= column < left + sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return Sheet(title, rows, top)


def _read_sheet(source: Source, sheet: Sheet, request: ReadOptions) -> Dataset:
    title, rows, _ = sheet
    name = f"{source.name}, sheet {quoted(title)}"
    spelt = [list(map(string, row)) for row in rows[: limits.SAMPLE_ROWS]]
    if not any(map(extent, spelt)):
        raise InputError(f"{name} has nothing in its first {len(spelt)} rows; move the table up")
    heading = find_heading(spelt, request)
    plan, grid = lay_out(name, spelt, heading, request, "\t")
    body = rows[heading.start :]
    if len(rows[0]) > grid.width:  # Cells beside the table are notes in its margin.
        body = [row[: grid.width] for row in body]
    numbers = [number for number, row in enumerate(body) if grid.is_record(row)]
    records = [body[number] for number in numbers]
    columns = {column: _plain([row[at] for row in records]) for column, at in grid.positions.items()}
    first = sheet.top + heading.start + 1
    try:
        batch = plan.without_total(plan.batch(columns))
    except BadRecordError as error:
        raise InputError(f"{name}, row {first + numbers[error.record]}: {error.problem}") from None
    kind = f"sheet {quoted(title)}" + ("" if heading.header else " with no header")
    dataset = plan.dataset(lambda: held_parts(batch, source.size), source, kind, title_note(source.name, heading))
    kept = plan.of_records(numbers, columns)
    dataset.places = lambda: (f"{name}, row {first + number}" for number in kept)
    return dataset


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
        remedy = "unpack it if it is an archive, save it again as .xlsx with no password, or as CSV if it is huge"
        raise InputError(f"{name} cannot be opened as a spreadsheet ({printable(error)[:100]}); {remedy}") from error
