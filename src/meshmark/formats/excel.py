"""Reading Excel workbooks: .xlsx, and the older .xls that Web of Science and Ovid still export."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from meshmark.article import Article
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import headers, tables
from meshmark.formats.headers import Cell
from meshmark.formats.input import InputFile, NotArticles, log
from meshmark.formats.mapping import listing

LARGEST = 256 << 20  # bytes unpacked, since a workbook's text is held in memory
MOST_CELLS = 20_000_000  # with the empty ones, which cost time though they take no space

MOST_ROWS = 1_048_576  # Excel's own limit
# Characters that XML forbids are written _x000B_, and so is the start of text that looks like that.
_ESCAPED = re.compile(r"_x((?!D[89A-F])[0-9A-F]{4})_", re.I)
_UNCALCULATED = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>)'
    rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></[\w:]+>)?</(?:\w+:)?c>"
)

Sheets = Iterator[tuple[str, Iterable[Iterable[Any]]]]


@dataclass
class Workbook:
    """An .xlsx file as it came, so that results can be added to a copy of it."""

    name: str
    content: bytes
    parts: dict[str, str]  # each sheet's file inside it
    articles: int = 0  # read so far
    has_more: bool = False  # than values on one sheet


def read_xlsx(file: InputFile, archive: zipfile.ZipFile) -> Iterator[Article]:
    from openpyxl import load_workbook

    book = Workbook(file.name, b"", {})

    def sheets() -> Sheets:
        _check_size(file, sum(member.file_size for member in archive.infolist()))
        if file.options.keep_records and archive.fp:
            archive.fp.seek(0)
            book.content = archive.fp.read()
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles that we do not use
        found = load_workbook(archive.fp, read_only=True, data_only=True).worksheets
        book.has_more = len(found) > 1 or any("sheets/_rels" in n for n in archive.namelist())
        for sheet in found:
            sheet.reset_dimensions()  # exporters often state them wrongly
            if sheet.sheet_state == "visible" or file.options.sheet:
                part = book.parts[sheet.title] = sheet._worksheet_path
                yield sheet.title, _marked(sheet.iter_rows(values_only=True), archive, part)

    for article in _read(file, sheets()):
        book.articles += 1
        if isinstance(article.record, tables.Record):
            article.record = tables.Record(*article.record[:3], book)
        yield article


def _marked(rows: Iterable[Any], archive: zipfile.ZipFile, part: str) -> Iterator[Any]:
    """Mark the formulas that have no stored value, which openpyxl gives as empty cells."""
    from openpyxl.utils import coordinate_to_tuple

    content = archive.read(part)
    columns: dict[int, list[int]] = {}
    for cell in _UNCALCULATED.findall(content) if b"f>" in content else ():
        row, column = coordinate_to_tuple(cell.decode())
        columns.setdefault(row, []).append(column)
    del content
    for number, row in enumerate(rows, 1):
        if number in columns:
            row = [
                tables.Uncalculated() if n in columns[number] else v for n, v in enumerate(row, 1)
            ]
        yield row


def read_xls(file: InputFile) -> Iterator[Article]:
    import xlrd

    def value(cell: Any, datemode: int) -> Any:
        is_date = cell.ctype == xlrd.XL_CELL_DATE
        return xlrd.xldate_as_datetime(cell.value, datemode) if is_date else cell.value

    def sheets() -> Sheets:
        data = file.stream.read(LARGEST + 1)
        _check_size(file, len(data))
        try:
            book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True)
        except xlrd.XLRDError:
            problem = "an Office file that is not a workbook, or that has a password"
            raise NotArticles(file.name, problem) from None
        for sheet in book.sheets():
            if not sheet.visibility or file.options.sheet:
                yield sheet.name, ([value(c, book.datemode) for c in row] for row in sheet)

    return _read(file, sheets())


def _check_size(file: InputFile, size: int) -> None:
    if size > LARGEST:
        raise file.error(f"the workbook unpacks to over {LARGEST >> 20} MB; save it as CSV")


def _read(file: InputFile, sheets: Sheets) -> Iterator[Article]:
    """The first sheet that has articles, or the one asked for."""
    wanted, done = file.options.sheet, ""
    names: list[str] = []
    seen: list[list[Cell]] = []
    try:
        for name, values in sheets:
            names.append(name)
            if wanted and name.casefold() != wanted.casefold():
                continue
            rows = _rows(file, name, values)
            top = list(islice(rows, headers.TOP))
            if not headers.find_header(file, [cells for _, cells in top]):
                seen += [cells for _, cells in top[:10]]
            elif done:
                log.warning(f"{file.name}: read sheet {done!r}; for {name!r} use --sheet")
            else:
                yield from tables.articles(file, chain(top, rows), ragged=True)
                done = name
    except MeshmarkError:
        raise
    except Exception as error:  # the libraries have no exception of their own for damage
        raise file.error(f"the workbook is damaged ({error!r})") from error
    if wanted and wanted.casefold() not in map(str.casefold, names):
        raise InputError(file.name, f"no sheet {wanted!r} among {listing(names)}")
    if not done:
        raise headers.no_header(file, seen)


def _rows(file: InputFile, sheet: str, rows: Iterable[Iterable[Any]]) -> tables.Rows:
    seen = 0
    for number, row in enumerate(islice(rows, MOST_ROWS), 1):
        cells = ["" if value is None else _cell(value) for value in row]
        if (seen := seen + len(cells)) > MOST_CELLS:
            raise file.error(f"sheet {sheet!r} spans over {MOST_CELLS:,} cells; save it as CSV")
        if cells:
            yield tables.Place(number, sheet), cells


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 1e15):
        return value
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
