"""Writing Excel workbooks: a copy of the one that was read with our columns added, or a new one."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from tempfile import TemporaryFile
from typing import IO, Any

from lxml import etree
from openpyxl import Workbook as NewWorkbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import column_index_from_string, get_column_letter

from meshmark.article import Indexed
from meshmark.errors import MeshmarkError
from meshmark.files.xml import SAFE
from meshmark.formats import table_output, tables
from meshmark.formats.excel import MOST_ROWS, Workbook
from meshmark.formats.headers import Cell
from meshmark.formats.input import log

_MOST_COLUMNS, _LONGEST_CELL = 16_384, 32_767  # Excel's own limits
# Characters that XML forbids are written _x000B_, and so is the start of text that looks like that.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_TOO_LARGE = "there are more rows or columns than Excel holds; write CSV"


def write(results: Iterable[Indexed], stream: IO[bytes]) -> None:
    remaining = iter(results)
    first: list[Indexed] = []  # those that came from one workbook
    book = None
    for result in remaining:
        first.append(result)
        book = book if len(first) > 1 else _workbook_of(result)
        if book is None or _workbook_of(result) is not book:
            book = None
            break
    with _seekable(stream) as saved:
        if book and _fills(first, book):
            _write_copy(first, book, saved)
        else:
            _write_new(_warning_of_losses(chain(first, remaining)), saved)


def _record(result: Indexed) -> tables.Record:
    assert isinstance(result.article.record, tables.Record)
    return result.article.record


def _workbook_of(result: Indexed) -> Workbook | None:
    return getattr(result.article.record, "workbook", None)


def _fills(results: list[Indexed], book: Workbook) -> bool:
    """Whether there is one result for each row, under a header that has a row of its own."""
    records = list(map(_record, results))
    rows = [record.place.number for record in records]
    under_headers = all(record.table.place.number < record.place.number for record in records)
    return under_headers and len(rows) == book.articles and rows == sorted(set(rows))


def _warning_of_losses(results: Iterable[Indexed]) -> Iterator[Indexed]:
    for result in results:
        if (book := _workbook_of(result)) and book.has_more:
            book.has_more = False
            lost = "its links, comments and other sheets are kept only when it is written alone"
            log.warning(f"{book.name}: {lost} and whole")
        yield result


@contextmanager
def _seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Saving seeks, which a compressed stream or a pipe cannot."""
    with TemporaryFile() as saved:
        yield saved
        saved.seek(0)
        shutil.copyfileobj(saved, stream)


def _escaped(text: str) -> str:
    if "_x" in text or not text.isprintable():
        return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return text


def _write_copy(results: list[Indexed], book: Workbook, saved: IO[bytes]) -> None:
    """Change one sheet's cells, and copy every other part of the file as it is."""
    earlier = table_output.EarlierColumns()
    for result in results:
        earlier.see(result)
    records = list(map(_record, results))
    part = book.parts[str(records[0].place.sheet)]
    with zipfile.ZipFile(io.BytesIO(book.content)) as given:
        sheet = etree.fromstring(given.read(part), etree.XMLParser(huge_tree=True, **SAFE))
        rows = _numbered(sheet.iterfind("{*}sheetData/{*}row"), int)
        used = max(
            _last_used(rows[number]) for number in rows if number >= records[0].table.place.number
        )
        columns: dict[tables.Table, list[int]] = {}
        for result, record in zip(results, records, strict=True):
            if (table := record.table) not in columns:
                names = earlier.names(table.names)
                free = count(used + 1)
                columns[table] = [
                    table.names.index(name) + 1 if name in table.names else next(free)
                    for name in names
                ]
                _put(rows[table.place.number], table.place.number, columns[table], names)
            number = record.place.number
            _put(rows[number], number, columns[table], table_output.added_cells(result))
        if used + len(tables.ADDED) > _MOST_COLUMNS:
            raise MeshmarkError(_TOO_LARGE)
        last = max(used, *chain.from_iterable(columns.values()))
        for dimension in sheet.iterfind("{*}dimension"):
            dimension.set("ref", f"A1:{get_column_letter(last)}{max(rows)}")
        content = etree.tostring(sheet, xml_declaration=True, encoding="UTF-8", standalone=True)
        with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as copy:
            for member in given.infolist():
                copy.writestr(member, content if member.filename == part else given.read(member))


def _numbered(elements: Iterable[Any], parse: Any) -> dict[int, Any]:
    """Rows or cells by their numbers. One that states none follows the one before it."""
    found, number = {}, 0
    for element in elements:
        number = parse(element.get("r")) if element.get("r") else number + 1
        found[number] = element
    return found


def _cells(row: etree._Element) -> dict[int, Any]:
    return _numbered(
        row.iterfind("{*}c"), lambda r: column_index_from_string(r.rstrip("0123456789"))
    )


def _last_used(row: etree._Element) -> int:
    return max((number for number, cell in _cells(row).items() if len(cell)), default=0)


def _put(row: etree._Element, number: int, columns: list[int], texts: list[str]) -> None:
    """Store texts in a row, whose cells must stay in the order of their columns."""
    prefix = row.tag.removesuffix("row")
    cells = _cells(row)
    row.attrib.pop("spans", "")
    for column, text in zip(columns, texts, strict=True):
        cell = etree.SubElement(row, f"{prefix}c", r=f"{get_column_letter(column)}{number}")
        if text:
            cell.set("t", "inlineStr")
            etree.SubElement(etree.SubElement(cell, f"{prefix}is"), f"{prefix}t").text = _escaped(
                text
            )
        if column in cells:
            if style := cells[column].get("s"):
                cell.set("s", style)
            row.replace(cells[column], cell)
        elif later := [other for other in cells if other > column]:
            cells[min(later)].addprevious(cell)
        cells[column] = cell


def _write_new(results: Iterable[Indexed], saved: IO[bytes]) -> None:
    def stored(value: Cell) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        value = _escaped(value)
        if value[0] not in "=#":
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"  # text, though it looks like a formula or an error
        return cell

    rows = table_output.rows(results)
    header = next(rows)
    book = NewWorkbook(write_only=True)
    sheet = book.create_sheet("Articles")
    sheet.freeze_panes = "A2"
    try:
        for number, row in enumerate(chain([header], rows), 1):
            row += _overflow(row, header, number)
            if number > MOST_ROWS or len(row) > _MOST_COLUMNS:
                raise MeshmarkError(_TOO_LARGE)
            sheet.append(list(map(stored, row)))
    finally:
        sheet.close()
    book.save(saved)


def _overflow(row: list[Cell], header: list[Cell], number: int) -> list[Cell]:
    """The ends of cells that are too long for Excel, which would otherwise be lost."""
    ends: list[Cell] = []
    for name, cell in zip(header, row, strict=False):
        if isinstance(cell, str) and len(cell) > _LONGEST_CELL:
            log.warning(
                f"row {number}: {name!r} is too long for Excel; it goes on after the last column"
            )
            starts = range(_LONGEST_CELL, len(cell), _LONGEST_CELL)
            ends += (cell[start : start + _LONGEST_CELL] for start in starts)
    return ends
