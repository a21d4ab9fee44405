"""CSV and TSV."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any, NamedTuple

from meshmark.article import Article, Indexed
from meshmark.files.streams import LONGEST_RECORD, too_long
from meshmark.formats import headers, table_output, tables
from meshmark.formats.headers import Cell
from meshmark.formats.input import HEAD, InputFile
from meshmark.formats.mapping import chosen_paths

EXTENSIONS = {".csv", ".tsv", ".tab"}

_SEPARATORS = "\t,;|"
_TITLES = re.compile(r"\s*+titles? *\n", re.I)
_ABSTRACT_LABEL = re.compile(r"^abstract[ \t]*(?::|$)", re.I | re.M)
_PLAIN_CELL = r'(?:[^"]|"")*+'
_LOOSE_CELL = r'.{0,20000}?(?!". )'  # with quotation marks that are not doubled
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))  # lists of references are long


class Layout(NamedTuple):
    separator: str
    top: list[list[str]]
    header: headers.Header | None


def layout(file: InputFile, text: str) -> Layout | None:
    """How `text`, from the start of the file, is laid out if it is a table."""

    def attempt(separator: str) -> Layout:
        top = list(islice(csv.reader(io.StringIO(text), delimiter=separator), headers.TOP))
        return Layout(separator, top, headers.find_header(file, top))

    expected = file.path.suffix.lower() in EXTENSIONS
    tried = [attempt(separator) for separator in _SEPARATORS if separator in f"\t{text}"]
    if named := [(t.header, t) for t in tried if t.header]:
        # Of joined tables with different separators, the first decides.
        (known, row, by_row), best = max(
            named,
            key=lambda n: (min(n[0].known, 2), -n[0].row, n[0].known, len(n[1].top[n[0].row])),
        )
        # Prose can say "by title, abstract, and year", or have "Abstract" on a line of its own.
        signs = (known > 1) + by_row + _is_tight(best.top[row]) + _is_grid(best.top[row:])
        titles = _TITLES.match(text) and not _ABSTRACT_LABEL.search(text)
        if expected or file.options.columns or signs > 1 or titles:
            return best
    grids = [t for t in tried if expected or (_is_grid(t.top) and _is_tight(t.top[0]))]
    widest = max(grids, key=lambda t: _rows_of_one_width(t.top), default=None)
    return widest and widest._replace(header=None)


def _rows_of_one_width(rows: list[list[str]]) -> int:
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _is_tight(row: list[str]) -> bool:
    return not any(cell.startswith(" ") for cell in row)


def _is_grid(rows: list[list[str]]) -> bool:
    """Whether short names stand above rows of the same width."""
    first, *rest = [row for row in rows if row][:5] or [[]]
    short = len(first) > 1 and all(len(cell.split()) < 4 for cell in first)
    return short and bool(rest) and all(len(row) == len(first) for row in rest)


def read(file: InputFile, found: Layout) -> Iterator[Article]:
    if found.header is None:
        raise headers.no_header(file, found.top)
    names = found.top[found.header.row]
    quoted = found.separator != "\t" or _has_quoting(file, names)
    rows = _Rows(file, found.separator, quoted, 0 if found.header.by_row else len(names))
    return tables.articles(file, iter(rows), ragged=False)


def _has_quoting(file: InputFile, names: list[str]) -> bool:
    """Spreadsheets quote cells. Databases do not, though a title may start with a quotation."""
    # The head may end inside a cell, which the first of these closes.
    for ending in ('"', "") if len(file.head) == HEAD else ("",):
        with suppress(csv.Error):
            list(csv.reader(io.StringIO(file.start + ending), delimiter="\t", strict=True))
            return names[0] != "PT" or '""' in file.start  # PT opens Web of Science's header
    return False


class _Rows:
    """The rows of a file, in which a stray quotation mark does not swallow the rows below it."""

    def __init__(self, file: InputFile, separator: str, quoted: bool, width: int) -> None:
        self._file, self._separator, self._width = file, separator, width
        self._quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        self._lines = file.lines()
        self._again: deque[str] = deque()  # lines that were read too far ahead
        self._taken: list[str] = []  # the lines of the current row
        self._number, self._size = 1, 0

    def _feed(self) -> Iterator[str]:
        while line := self._again.popleft() if self._again else next(self._lines, ""):
            self._taken.append(line)
            self._size += len(line)
            if self._size > LONGEST_RECORD:
                raise too_long(self._file.name, self._number)
            yield line

    def _reader(self) -> Iterator[list[str]]:
        options: Any = {"delimiter": self._separator, "quoting": self._quoting}
        return csv.reader(self._feed(), strict=True, skipinitialspace=True, **options)

    def __iter__(self) -> tables.Rows:
        reader, was_full = self._reader(), False
        while True:
            try:
                cells = next(reader, None)
            except csv.Error as error:
                cells, reader = self._mended(error), self._reader()
            if cells is None:
                return
            if len(self._taken) > 1 and self._are_rows(cells):
                cells, reader = self._first_line_alone(), self._reader()
            if self._width and (len(cells) != self._width or self._width == 1):
                if header := self._later_header(cells):
                    cells, reader = header, self._reader()
                    self._width = len(header)
                elif was_full and len(cells) < self._width:
                    self._check_complete(cells)
            yield tables.Place(self._number), cells  # type: ignore[misc]
            self._number += len(self._taken)
            self._taken, self._size, was_full = [], 0, len(cells) == self._width

    def _check_complete(self, cells: list[str]) -> None:
        if not self._taken[-1].endswith("\n") and any(map(str.strip, cells)):
            raise self._file.error("the file is cut short: its last row lacks cells", self._number)

    def _later_header(self, cells: list[str]) -> list[str] | None:
        """The header of a joined table, which may have another separator."""
        line, chosen = self._taken[0], chosen_paths(self._file.options.columns)
        for separator in dict.fromkeys(self._separator + _SEPARATORS * (len(cells) == 1)):
            if separator not in line:
                continue
            names = cells if separator == self._separator else _split(line, separator, _PLAIN_CELL)
            found = headers.as_header(names, chosen) if len(names) > 1 else None
            if found and headers.known_columns(found) > 1 and _is_tight(names):
                self._separator = separator
                return names
        return None

    def _alone(self, line: str) -> list[str] | None:
        """The line's cells, if it is a whole row once its odd quotation marks count as text."""
        found = (_split(line, self._separator, cell) for cell in (_PLAIN_CELL, _LOOSE_CELL))
        return next((cells for cells in found if len(cells) == self._width), None)

    def _first_line_alone(self) -> list[str]:
        self._again.extendleft(reversed(self._taken[1:]))
        del self._taken[1:]
        return self._alone(self._taken[0]) or []

    def _are_rows(self, cells: list[str]) -> bool:
        """Whether lines that one pair of quotation marks made into a row are each a row."""
        lines = [line for line in self._taken if line.strip()]
        if self._width < 2 or len(lines) < 2 or not all(map(self._alone, lines)):
            return False
        merged = "".join(cell for cell in cells if "\n" in cell)
        # In prose, a space follows a comma.
        is_prose = self._separator != "\t" and f"{self._separator} " in merged
        return self._separator in merged and not is_prose

    def _mended(self, error: csv.Error) -> list[str]:
        first, *rest = [line for line in self._taken if line.strip()] or [""]
        # A file that ends inside a cell of its last row has been cut short.
        is_open = "end of data" in str(error) and not rest and self._separator != "\t"
        if is_open or not self._alone(first) or (rest and not self._starts_row(rest[0])):
            problem = f"the file is cut short or a quotation mark is not doubled ({error})"
            raise self._file.error(problem, self._number) from None
        return self._first_line_alone()

    def _starts_row(self, line: str) -> bool:
        return bool(self._alone(line)) or self._separator + '"' in line


def _split(line: str, separator: str, cell: str) -> list[str]:
    """The cells of one line. A quotation mark that does not enclose a cell is part of its text."""
    mark = re.escape(separator)
    pattern = rf'{mark} *+(?:"({cell})"(?={mark}|$)|([^{mark}]*))'
    found = re.findall(pattern, separator + line.rstrip("\n"))
    return [quoted.replace('""', '"') + bare for quoted, bare in found]


def write(results: Iterable[Indexed], stream: IO[bytes], separator: str = ",") -> None:
    stream.write(codecs.BOM_UTF8)  # without it, Excel garbles Greek letters
    writer = csv.writer(codecs.getwriter("utf-8")(stream), delimiter=separator)
    writer.writerows(list(map(_inert, row)) for row in table_output.rows(results))


def _inert(cell: Cell) -> Cell:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
