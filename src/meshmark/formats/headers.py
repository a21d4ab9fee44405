"""Finding the header of a table, among notes above it and the headers of tables joined to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from meshmark.formats import nested
from meshmark.formats.input import InputFile, NotArticles
from meshmark.formats.mapping import Chosen, FieldMap, chosen_paths, listing, text_keys

Cell = str | int | float | bool
Row = Sequence[Cell]
Column = tuple[str, int]  # a name, and how many columns before it have the same one

TOP = 100  # rows among which the header is sought, below any notes about the search

_LONGEST_NAME = 100


class Header(NamedTuple):
    known: int  # columns with a role
    row: int
    by_row: bool = False  # each row is one field, as Embase can export them


def names_in(row: Row) -> list[str]:
    return [str(cell).strip() for cell in row]


def columns_of(names: Iterable[str]) -> list[Column]:
    repeats: defaultdict[str, count[int]] = defaultdict(count)
    return [(name, next(repeats[name])) for name in names]


def filled(row: Row) -> int:
    return sum(bool(str(cell).strip()) for cell in row if cell != "")


def as_header(row: Row, chosen: Chosen) -> FieldMap | None:
    """Return the row's field map if it names a title or an abstract."""
    keys = {nested.key(cell) for cell in row if type(cell) is str and len(cell) < _LONGEST_NAME}
    if not chosen and text_keys().isdisjoint(keys):
        return None
    found = FieldMap(names_in(row), chosen, numbered=True)
    return found if found.has_text else None


def known_columns(found: FieldMap) -> int:
    return len(found.keys(found.places))


def find_header(file: InputFile, rows: Sequence[Row]) -> Header | None:
    """Return the first row that names a title or an abstract, and is not a note."""
    chosen = chosen_paths(file.options.columns)
    candidates = [(n, found) for n, row in enumerate(rows) if (found := as_header(row, chosen))]
    for index, (number, found) in enumerate(candidates):
        if known_columns(found) > 1 and not _is_field_name(rows, number):
            return Header(known_columns(found), number)
        if known := _fields_by_row(rows[number:], chosen):
            return Header(known, _first_field(rows, number), by_row=True)
        later = next((n for n, other in candidates[index + 1 :] if known_columns(other) > 1), None)
        if later is None or _has_records(found, rows[number], rows[number + 1 : later]):
            return Header(known_columns(found), number)
    return None


def _is_field_name(rows: Sequence[Row], number: int) -> bool:
    """A title that is one word, such as "Language", can make a field look like a header."""
    return len(rows[number]) == 2 and rows[number][0] == "TITLE" and _fields_by_row(rows, ()) > 2


def _has_records(found: FieldMap, header: Row, rows: Sequence[Row]) -> bool:
    """Notes such as "Title: My review" have short labels where records would have their titles."""
    [column, *_] = (int(str(key)) for key in found.keys(("title", "abstract", "inverted_abstract")))
    texts = (str(row[column]) for row in rows if column < len(row) >= len(header))
    wide = any(filled(row) >= min(2, filled(header)) for row in rows)
    return wide and (column > 0 or any(len(t.split()) > 2 and not t.endswith(":") for t in texts))


def _fields_by_row(rows: Sequence[Row], chosen: Chosen) -> int:
    """The number of known fields that the first column names, if it is such a column."""
    labels = [str(row[0]).strip() for row in rows if filled(row) > 1]
    found = FieldMap(list(dict.fromkeys(labels)), chosen, numbered=True)
    is_table = any((other := as_header(row, chosen)) and known_columns(other) > 2 for row in rows)
    all_labels = all(len(label) < _LONGEST_NAME for label in labels)
    known = known_columns(found)
    enough = (
        "abstract" in found.places or known > 2 or labels.count(labels[0] if labels else "") > 1
    )
    return known if found.has_text and known > 1 and enough and all_labels and not is_table else 0


def _first_field(rows: Sequence[Row], number: int) -> int:
    """Fields may stand above the title. Unlike notes, they come again in the next record."""
    later = {row[0] for row in rows[number:] if row}
    while number and rows[number - 1] and rows[number - 1][0] in later - {""}:
        number -= 1
    return number


def no_header(file: InputFile, rows: Iterable[Row]) -> NotArticles:
    """Return the error for a table with no known header, quoting the likeliest row for one."""
    listed = [[name for name in names_in(row) if name] for row in rows]
    widest = max(map(len, listed), default=0)
    names = next((names for names in listed if 2 * len(names) > widest), [])
    paths = [path for _, paths in chosen_paths(file.options.columns) for path in paths]
    wanted = " or ".join(map(repr, paths)) or "a title or an abstract"
    return NotArticles(
        file.name,
        f"no column for {wanted} among {listing(names) or 'no cells'};"
        " name them with --title-column and --abstract-column",
    )
