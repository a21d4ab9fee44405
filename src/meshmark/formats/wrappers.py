"""Finding the records inside a JSON value, whatever an API has wrapped around them."""

from collections.abc import Iterator
from typing import Any

from meshmark.formats import nested
from meshmark.formats.mapping import Chosen, FieldMap, field_map

DEEPEST = 8

_RECORD_LISTS = frozenset(
    "articles documents docs records items results result studies grants projects works papers"
    " publications collection entries entry hits rows data".split()
)
# What a record holds, which may have a title of its own and yet is no record.
_PARTS = frozenset(
    "journal journalinfo source venue container hostvenue primarylocation author authors creators"
    " contributors funder funders publisher license links messages meta facets sections figures"
    " tables files attachments relateditems titles descriptions query request".split()
)
_FLAT = frozenset({str, int, float, bool, type(None)})
_CITED = frozenset("reference references citations bibliography related".split())


def opened(values: dict[str, Any], chosen: Chosen) -> tuple[FieldMap, dict[str, Any]]:
    """Return a record's field map and values, with those in its envelopes brought to the top."""
    found = field_map(tuple(values), chosen)
    if found.envelopes:
        inner = [values[key] for key in map(str, found.envelopes) if isinstance(values[key], dict)]
        if inner:
            values = {k: v for part in (*inner, values) for k, v in part.items()}
            found = field_map(tuple(values), chosen)
    return found, values


def is_record(value: Any, chosen: Chosen) -> bool:
    """Whether a value has a title, an abstract or, as BioASQ's submissions do, headings alone."""
    if not isinstance(value, dict):
        return False
    found, values = opened(value, chosen)
    return (
        found.has_text or "mesh" in found.places or ("pmid" in found.places and "labels" in values)
    )


def holds_records(
    parent: dict[str, Any], name: str, first: Any, chosen: Chosen, alone: bool
) -> bool:
    """Whether the list under `name`, which starts with `first`, is what the file is about.

    `alone` says that the parent is the only value in its file.
    """
    key = nested.key(name)
    if not is_record(parent, chosen):
        return key not in _PARTS
    found, values = opened(parent, chosen)
    if "abstract" in map(nested.key, values) or found.places.keys() & {"pmid", "doi"}:
        return False
    # A search or a package of grants may have a title and a description of its own.
    if not is_record(first, chosen) or key in _PARTS or name in found.keys(found.places):
        return False
    unnamed = alone and "id" not in found.places and key not in _CITED
    return (
        key in _RECORD_LISTS
        or unnamed
        or ("abstract" in map(nested.key, first) and key not in _CITED)
    )


def records_in(value: Any, chosen: Chosen, alone: bool = False) -> list[Any]:
    """Return the records in a value that is one, or has some at any depth."""
    if not isinstance(value, dict):
        return [value]
    has_abstract = type(value.get("abstract", value.get("abstractText"))) is str
    if has_abstract or _FLAT.issuperset(map(type, value.values())):
        return [value]
    if (rows := as_rows(value, chosen)) is not None:
        return rows
    found = list(_inside(value, chosen, alone, 0))
    is_empty_page = any(nested.key(k) in _RECORD_LISTS and v == [] for k, v in value.items())
    return found if found or (is_empty_page and not is_record(value, chosen)) else [value]


def _inside(parent: dict[str, Any], chosen: Chosen, alone: bool, depth: int) -> Iterator[Any]:
    found = field_map(tuple(parent), chosen)
    if depth == DEEPEST or (found.has_text and found.places.keys() & {"pmid", "doi"}):
        return
    titled = is_record(parent, chosen)
    for name, value in parent.items():
        if isinstance(value, dict) and not titled and nested.key(name) not in _PARTS:
            yield from _found_in(value, chosen, depth)
        elif _starts_with_object(value) and holds_records(parent, name, value[0], chosen, alone):
            each = [_found_in(item, chosen, depth) for item in value]
            if any(each):  # then an item without text is a record too, and is not dropped
                for item, records in zip(value, each, strict=True):
                    yield from records or [item]


def _starts_with_object(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _found_in(value: Any, chosen: Chosen, depth: int) -> list[Any]:
    if not isinstance(value, dict):
        return []
    inner = list(_inside(value, chosen, False, depth + 1))
    return inner or ([value] if is_record(value, chosen) else [])


def as_rows(value: dict[str, Any], chosen: Chosen) -> list[dict[str, Any]] | None:
    """Return the rows of a table that is given by column, as pandas does, or else None."""
    if value.keys() >= {"columns", "data"} and isinstance(names := value["columns"], list):
        rows = value["data"]
        if isinstance(rows, list) and all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    columns = list(value.values())
    if not columns or not all(type(c) is type(columns[0]) in (list, dict) for c in columns):
        return None
    if len(set(map(len, columns))) > 1 or len(columns[0]) < 2:
        return None
    if not field_map(tuple(value), chosen).has_text:
        return None
    if isinstance(columns[0], dict):
        if any(column.keys() != columns[0].keys() for column in columns) or "en" in columns[0]:
            return None
        columns = [[column[row] for row in columns[0]] for column in columns]
    if any(isinstance(column[0], dict) for column in columns):
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
