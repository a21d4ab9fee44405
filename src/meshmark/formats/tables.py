"""From rows to articles, for CSV, TSV and Excel alike."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from meshmark.article import LABEL_FIELDS, Article, EarlierRun, Heading, are_confirmed
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import headers, headings, labels, nested
from meshmark.formats.citation import Citation
from meshmark.formats.headers import Cell, Row, filled
from meshmark.formats.input import InputFile, log
from meshmark.formats.mapping import ARTICLE_ROLES, Chosen, FieldMap, chosen_paths, listing

# An earlier run is known by the first four, since releases before 0.3 added no others.
RUN = "meshmark_status", "meshmark_headings", "meshmark_ids", "meshmark_scores"
ADDED = *RUN, *(f"meshmark_{field}" for field in LABEL_FIELDS)

_MISSING = {"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None"}
_SCOPUS_ID = re.compile(r"2-s2\.0-\d+")
_MOST_NOTES = 20  # rows between joined tables


class Place(NamedTuple):
    """Where a row stands: on a line of text, or in a sheet."""

    number: int
    sheet: str | None = None

    def __str__(self) -> str:
        return f"sheet {self.sheet!r}, row {self.number}" if self.sheet else f"line {self.number}"


Rows = Iterator[tuple[Place, list[Cell]]]


class Uncalculated(str):
    """An empty cell that has a formula, whose value no spreadsheet has stored."""


class Table:
    """The rows under one header."""

    def __init__(self, found: FieldMap, cells: Row, place: Place) -> None:
        self.fields, self.place, self.names = found, place, headers.names_in(cells)
        self.columns = headers.columns_of(self.names)
        self._read = [int(str(key)) for key in found.keys(ARTICLE_ROLES)]
        self._read += [int(str(place.key)) for place in found.author_keywords]
        self.text_columns = [int(str(key)) for key in found.keys(("title", "abstract"))]
        # The columns that each earlier run of meshmark added, in the order of `RUN`.
        suffixes = [n.removeprefix(ADDED[0]) for n in self.names if n.startswith(ADDED[0])]
        self.runs = {
            suffix: [self.names.index(name + suffix) for name in RUN]
            for suffix in suffixes
            if all(name + suffix in self.names for name in RUN)
        }
        ours = {n for columns in self.runs.values() for n in columns}
        self._names_ours = not ours.isdisjoint(found.keys(["mesh"]))  # the user, as the headings

    def values(self, cells: Row, columns: Iterable[int]) -> dict[int, str]:
        size = len(cells)
        texts = {n: str(cells[n]).strip() for n in columns if n < size}
        if _MISSING.isdisjoint(texts.values()):
            return texts
        return {n: text for n, text in texts.items() if text not in _MISSING}

    def article(self, cells: Row) -> Article:
        article = self.fields.article(self.values(cells, self._read))
        if self.runs:
            self._read_earlier_runs(article, cells)
        return article

    def _read_earlier_runs(self, article: Article, cells: Row) -> None:
        found = [self.earlier_headings(cells, suffix) for suffix in self.runs]
        if not any(found):
            return
        reviewed = next(filter(are_confirmed, reversed(found)), ())
        indexing = reviewed if self._names_ours else article.headings or reviewed
        article.headings = article.headings or reviewed
        if not are_confirmed(found[-1]):
            article.earlier_run = EarlierRun(found[-1], indexing)
        for suffix, listed in zip(self.runs, found, strict=True):
            self._read_labels(article, cells, suffix, are_confirmed(listed))

    def _read_labels(self, article: Article, cells: Row, suffix: str, reviewed: bool) -> None:
        for field in LABEL_FIELDS:
            if (name := f"meshmark_{field}{suffix}") in self.names:
                text = "".join(self.values(cells, [self.names.index(name)]).values())
                listed = labels.from_value(text) or ()
                if reviewed:
                    # An empty cell may be of a review that never asked.
                    setattr(article, field, listed or None)
                else:
                    unchecked = [label._replace(score=labels.UNCHECKED) for label in listed]
                    labels.set_assigned(article, field, unchecked)

    def earlier_headings(self, cells: Row, suffix: str) -> tuple[Heading, ...]:
        """The headings of an earlier run, with no ids or scores if their list has been edited."""
        if not any(cells[n] for n in self.runs[suffix][1:] if n < len(cells)):
            return ()
        values = self.values(cells, self.runs[suffix])
        names, ids, scores = (headings.split_cell(values.get(n, "")) for n in self.runs[suffix][1:])
        listed = tuple(map(headings.medline_heading, names))
        try:
            parts = zip(listed, ids, (float(s.replace(",", ".")) for s in scores), strict=True)
            return tuple(
                Heading(ui, h.name, score, h.major, h.qualifiers) for h, ui, score in parts
            )
        except ValueError:
            return tuple(heading._replace(score=0.0) for heading in listed)

    def realigned(self, cells: list[Cell]) -> list[Cell]:
        """Scopus gives a row a cell for each of its funding texts, whatever the header has."""
        funding = [n for n, name in enumerate(self.names) if name.startswith("Funding Text")]
        surplus = len(cells) - len(self.names)
        if not (funding and self.names[-1] == "EID" and _SCOPUS_ID.fullmatch(str(cells[-1]))):
            return cells
        last = funding[-1]
        if surplus < 0:
            cut = last + 1 + surplus
            return [*cells[:cut], *[""] * -surplus, *cells[cut:]] if cut >= funding[0] else cells
        joined = "; ".join(str(cell) for cell in cells[last : last + surplus + 1] if cell)
        # A separator that was not quoted in an earlier cell would have moved the year.
        is_steady = "year" not in self.fields.places or self.article(cells).year
        return [*cells[:last], joined, *cells[last + surplus + 1 :]] if is_steady else cells


class Record(NamedTuple):
    table: Table
    cells: Row
    place: Place
    workbook: Any = None  # the `excel.Workbook` that the row is in

    def citation(self) -> Citation:
        return self.table.fields.citation(self.table.values(self.cells, range(len(self.cells))))


def articles(file: InputFile, rows: Rows, *, ragged: bool) -> Iterator[Article]:
    """Yield an article for each row. Unless `ragged`, a row wider than its header is an error."""
    top = list(islice(rows, headers.TOP))
    header = headers.find_header(file, [cells for _, cells in top])
    if header is None:
        raise headers.no_header(file, (cells for _, cells in top))
    notes = [cells for _, cells in top[: header.row] if filled(cells)]
    rows = chain(top[header.row :], rows)
    if header.by_row:
        found = _gathered(file, rows)
    else:
        found = _under_headers(file, rows, notes)
        if any(filled(note) >= max(2, filled(top[header.row][1])) for note in notes):
            where = f"the {len(notes)} rows above {top[header.row][0]}"
            log.warning(f"{file.name}: {where} were taken for notes, as they have no known header")
    for table, place, cells in found:
        if len(cells) != len(table.names) and not ragged:
            cells = table.realigned(cells)
            if filled(cells[len(table.names) :]):
                problem = f"{len(cells)} cells under {len(table.names)} columns"
                raise InputError(file.name, f"{problem}; is a separator not quoted?", str(place))
        if ragged:
            _check_calculated(file, table, place, cells)
        try:
            article = table.article(cells)
        except MeshmarkError as error:
            raise InputError(file.name, str(error), str(place)) from None
        if file.options.keep_records:
            article.record = Record(table, cells, place)
        yield article


def _check_calculated(file: InputFile, table: Table, place: Place, cells: Row) -> None:
    for column in table.text_columns:
        if column < len(cells) and type(cells[column]) is Uncalculated:
            problem = f"{table.names[column]!r} is a formula with no stored value"
            advice = "open the workbook in a spreadsheet program and save it again"
            raise InputError(file.name, f"{problem}; {advice}", str(place))


Found = Iterator[tuple[Table, Place, list[Cell]]]


def _under_headers(file: InputFile, rows: Rows, notes: list[list[Cell]]) -> Found:
    """Each row with the table of the nearest header above it.

    Joined exports repeat their `notes`, which are known by how they start.
    """
    openings = {_opening(note) for note in notes} - {"\n"}
    chosen = chosen_paths(file.options.columns)
    place, first = next(rows)
    table = _table(file, FieldMap(headers.names_in(first), chosen, numbered=True), first, place)
    doubtful: list[tuple[Place, list[Cell]]] = []  # notes, if a header follows them
    for place, cells in rows:
        if not _has_long_text(table, cells):
            if not filled(cells) and Uncalculated not in map(type, cells):
                continue
            if found := _later_header(table, cells, chosen):
                if found is not table.fields or place.sheet:
                    table = _table(file, found, cells, place, table)
                doubtful.clear()
                continue
        if openings and len(doubtful) < _MOST_NOTES and _opening(cells) in openings:
            doubtful.append((place, cells))
            continue
        if doubtful:
            yield from ((table, *row) for row in doubtful)
            doubtful.clear()
        yield table, place, cells
    yield from ((table, *row) for row in doubtful)


def _opening(cells: Row) -> str:
    return re.sub(r"\d+", "0", str(cells[0])[:40])[:9] if filled(cells[2:]) == 0 else "\n"


def _has_long_text(table: Table, cells: Row) -> bool:
    """A quick sign that a row is a record, and neither empty nor a header."""
    for column in table.text_columns:
        if column < len(cells) and len(text := str(cells[column])) > 60 and not text.isspace():
            return True
    return False


def _later_header(table: Table, cells: Row, chosen: Chosen) -> FieldMap | None:
    names = headers.names_in(cells)
    if list(map(nested.key, names)) == list(map(nested.key, table.names)):
        return table.fields
    if any(name.replace(".", "").isdigit() and len(name) > 1 for name in names):
        return None  # a year or an id
    if not (found := headers.as_header(cells, chosen)):
        return None
    # An article may be called "Abstract" or "Summary", and have "Journal" as its type.
    if "title" not in found.places:
        return found if headers.known_columns(found) > 2 else None
    in_place = found.keys(["title"]) == table.fields.keys(["title"])
    is_lone = headers.known_columns(found) == 1 and len(names) == len(table.names)
    return None if in_place and is_lone else found


def _table(
    file: InputFile, found: FieldMap, cells: Row, place: Place, earlier: Table | None = None
) -> Table:
    table = Table(found, cells, place)
    for _, paths in chosen_paths(file.options.columns):
        if missing := [path for path in paths if not found.has(path, {})]:
            problem = f"no column {missing[0]!r} among {listing(table.names)}"
            raise InputError(file.name, problem, str(place))
    for column in table.text_columns:
        if table.names.count(name := table.names[column]) > 1:
            raise InputError(file.name, f"two columns are called {name!r}; rename one", str(place))
    for role in ("title", "abstract"):
        has_it = role in found.places or (
            role == "abstract" and "inverted_abstract" in found.places
        )
        if not has_it and len(table.names) > 1 and (not earlier or role in earlier.fields.places):
            advice = f"if there is one, name it with --{role}-column"
            log.warning(f"{file.name}: no {role} column among {listing(table.names)}; {advice}")
    return table


def _gathered(file: InputFile, rows: Rows) -> Found:
    """Turn rows that each hold one field into a row a record. A repeated field starts the next."""
    chosen = chosen_paths(file.options.columns)
    tables: dict[tuple[str, ...], Table] = {}
    record: dict[str, Cell] = {}
    start = end = Place(0)
    opener = ""
    for place, cells in chain(rows, [(end, [])]):
        label = str(cells[0]).strip() if cells else ""
        opener = opener or label
        if record and (label == opener or label in record or place is end):
            if (names := tuple(record)) not in tables:
                tables[names] = Table(FieldMap(names, chosen, numbered=True), names, start)
            yield tables[names], start, list(record.values())
            record = {}
        if label and not label.startswith("---") and label != "SEARCH QUERY":
            start = start if record else place
            record[label] = "; ".join(str(cell) for cell in cells[1:] if cell != "")
