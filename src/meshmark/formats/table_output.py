"""From results to rows, for CSV, TSV and Excel alike."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from tempfile import TemporaryFile

from meshmark.article import Article, Indexed, are_confirmed, is_missing
from meshmark.files import fastjson
from meshmark.formats import json_input, labels, nested, tables
from meshmark.formats.citation import NO_CITATION, citation_of
from meshmark.formats.headers import Cell, Column, Row, columns_of
from meshmark.formats.marks import shown_score
from meshmark.formats.tables import ADDED, RUN

_OWN = "id pmid doi title abstract journal year mesh".split()
_CITED = (
    "authors journal_title volume issue pages keywords issn url language publisher publication_type"
).split()
_SHORT, _LONG = columns_of(_OWN), columns_of(_OWN + _CITED)
_TAKEN = frozenset(map(nested.key, [*_OWN, *_CITED, "headings", "existing_headings"]))


def added_cells(result: Indexed) -> list[str]:
    """Return a result's cells for the columns `ADDED`."""
    scores = [h.score if h.score < 0.999 else shown_score(h.score, 3) for h in result.headings]
    return [
        result.status,
        "; ".join(map(str, result.headings)),
        "; ".join([heading.ui for heading in result.headings]),
        "; ".join([f"{score:.3f}" for score in scores]),
        labels.cell(result.publication_types),
        labels.cell(result.concepts),
    ]


class EarlierColumns:
    """Chooses the names of the added columns.

    An earlier run's columns are replaced, unless a person has reviewed or edited any of them.
    """

    def __init__(self) -> None:
        self._kept: set[str] = set()  # by the suffix of their names

    def see(self, result: Indexed) -> None:
        if isinstance(record := result.article.record, tables.Record) and record.table.runs:
            for suffix in record.table.runs.keys() - self._kept:
                earlier = record.table.earlier_headings(record.cells, suffix)
                is_edited = any(not heading.ui for heading in earlier)
                if is_edited or (are_confirmed(earlier) and not result.reviewed):
                    self._kept.add(suffix)

    def names(self, present: Sequence[str]) -> list[str]:
        """Return the names for the added columns, given those that the table has."""
        suffix, run = "", 1
        while suffix in self._kept or (
            any(name + suffix in present for name in ADDED)
            and not all(name + suffix in present for name in RUN)
        ):
            run += 1
            suffix = f"_{run}"
        return [name + suffix for name in ADDED]


def rows(results: Iterable[Indexed]) -> Iterator[list[Cell]]:
    """Yield a header, then each article's own cells followed by ours.

    The rows wait in a temporary file, as a later input may bring more columns.
    """
    places: dict[Column, int] = {}
    earlier = EarlierColumns()
    in_order: Sequence[Column] = ()  # a header whose columns are known to be the first ones
    with TemporaryFile() as spool:
        for result in results:
            earlier.see(result)
            header, cells = _own_cells(result.article)
            if header is not in_order or len(cells) != len(header):
                cells = _aligned(header, cells, places)
                in_order = header if list(places)[: len(header)] == header else ()
            spool.write(fastjson.dumps([cells, added_cells(result)]) + b"\n")
        names = [name for name, _ in places]
        added = earlier.names(names)
        header_row: list[Cell] = [*names, *(name for name in added if name not in names)]
        columns = [header_row.index(name) for name in added]
        yield header_row.copy()
        spool.seek(0)
        for row, ours in map(fastjson.loads, spool):
            row += [""] * (len(header_row) - len(row))
            for column, cell in zip(columns, ours, strict=True):
                row[column] = cell
            yield row


def _aligned(header: Sequence[Column], cells: Row, places: dict[Column, int]) -> list[Cell]:
    row: dict[int, Cell] = {}
    for number, (column, cell) in enumerate(zip_longest(header, cells)):
        if column or cell != "":  # a sheet may have cells beyond its header
            place = places.setdefault(column or ("", -number), len(places))
            row[place] = "" if cell is None else cell
    return [row.get(place, "") for place in range(len(places))]


def _own_cells(article: Article) -> tuple[Sequence[Column], Row]:
    if isinstance(article.record, tables.Record):
        return article.record.table.columns, article.record.cells
    texts = article.id, article.pmid, article.doi, article.title, article.abstract, article.journal
    header = _SHORT
    cells: list[Cell] = [*texts, article.year or "", "; ".join(map(str, article.indexing))]
    cited = citation_of(article)
    if cited.journal == article.journal:
        cited = cited._replace(journal="")
    if cited != NO_CITATION:
        header = _LONG
        cells += [value if isinstance(value, str) else "; ".join(value) for value in cited]
    if isinstance(article.record, json_input.Record) and (others := _other_values(article)):
        return [*header, *columns_of(others)], [*cells, *others.values()]
    return header, cells


def _other_values(article: Article) -> dict[str, Cell]:
    """The keys of a JSON record that fit a cell and have no column yet, such as a verdict."""
    assert isinstance(article.record, json_input.Record)
    shown = (article.title, article.abstract, article.journal)
    return {
        name: "" if is_missing(value) else value if isinstance(value, int | float) else str(value)
        for name, value in article.record.values.items()
        if not isinstance(value, dict | list)
        and nested.key(name) not in _TAKEN
        and not (isinstance(value, str) and value and value in shown)
        and not (name == "status" and article.earlier_run)
    }
