"""A table of how many articles have each heading, such as one of all PubMed."""

import csv
import re
from pathlib import Path

from charset_normalizer import from_bytes

from meshmark.errors import InputError
from meshmark.files.streams import open_bytes

_ID = re.compile(r"\bD\d{6}(?:\d{3})?\b", re.IGNORECASE)
# Counts are whole, so a mark between groups of three digits can only separate thousands.
_GROUPED = re.compile(r"\d{1,3}(?:[,.'\s]\d{3})+(?=(?:[.,]0{1,2})?$)")
_PLAIN = re.compile(r"\d{1,15}(?:[.,]0*)?|\d(?:[.,]\d+)?[eE]\+?\d{1,2}")


def read_counts(path: str | Path) -> dict[str, float]:
    """Rows with a descriptor id and a count. Lines without an id are titles or headers."""
    with open_bytes(Path(path)) as stream:
        text = str(from_bytes(stream.read()).best() or "")
    counts: dict[str, float] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if found := _ID.search(line):
            separator = next((mark for mark in "\t;|," if mark in line), " ")
            cells = next(csv.reader([line[:10_000]], delimiter=separator))
            numbers = [n for cell in cells if (n := _count(cell.strip())) is not None]
            if len(numbers) != 1:
                problem = f"expected a descriptor id and one whole number, not {line[:60]!r}"
                raise InputError(path, problem, f"line {number}")
            # An id may come twice, once for each name that it has had.
            ui = found[0].upper()
            counts[ui] = counts.get(ui, 0) + numbers[0]
    if not counts:
        raise InputError(path, "expected rows of a descriptor id and a count, such as D006801 2256")
    return counts


def _count(cell: str) -> float | None:
    if grouped := _GROUPED.match(cell):
        return float(re.sub(r"\D", "", grouped[0]))
    return float(cell.replace(",", ".")) if _PLAIN.fullmatch(cell) else None
