"""Publication types and supplementary concepts in files, where ours must not pass for NLM's.

They go into a record's own fields only if it has no indexing. A note lists them in any case.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from meshmark.article import (
    CONCEPT_KINDS,
    LABEL_FIELDS,
    Article,
    EarlierRun,
    Indexed,
    Label,
    as_text,
)
from meshmark.formats import fields
from meshmark.formats.headings import split_cell

_SUBJECTS = dict(zip(LABEL_FIELDS, ("Publication types", "Supplementary concepts"), strict=True))
_REVIEWED = " and reviewed by a person"
_ALSO_OWN = " (also in the record)"
NOTE = re.compile(
    rf"({'|'.join(_SUBJECTS.values())}) assigned by meshmark({_REVIEWED})?, not by NLM: (.*)"
)
UNCHECKED = 0.0  # the score of a label that a model assigned, in a format that gives it none


class Noted(NamedTuple):
    """What one note says."""

    field: str  # one of LABEL_FIELDS
    reviewed: bool
    names: list[str]
    added: set[str]  # those that the record did not have by itself


def notes_for(result: Indexed, own: Article) -> list[str]:
    """Return a note for each kind of label that a result has. `own` has the record's own."""
    notes = []
    for field, subject in _SUBJECTS.items():
        new = new_labels(result, own, field)
        if listed := [_name(x) + _ALSO_OWN * (x not in new) for x in getattr(result, field)]:
            author = "meshmark" + _REVIEWED * result.reviewed
            notes.append(f"{subject} assigned by {author}, not by NLM: {'; '.join(listed)}")
    return notes


def new_labels(result: Indexed, own: Article, field: str) -> list[Label]:
    """Return those of a result's types or concepts that the record lacks."""
    present = {key.casefold() for label in getattr(own, field) or () for key in label[:2]} - {""}
    return [x for x in getattr(result, field) if present.isdisjoint(k.casefold() for k in x[:2])]


def _name(label: Label) -> str:
    return fields.printable(str(label)).replace("; ", ";")


def noted(notes: Iterable[str]) -> list[Noted]:
    """Return what those of a record's notes say that list meshmark's labels."""
    found = []
    for match in filter(None, (NOTE.fullmatch(fields.squeeze(note)) for note in notes)):
        field = next(field for field, subject in _SUBJECTS.items() if subject == match[1])
        listed = match[3].split("; ")
        added = {name for name in listed if not name.endswith(_ALSO_OWN)}
        found.append(
            Noted(field, bool(match[2]), [n.removesuffix(_ALSO_OWN) for n in listed], added)
        )
    return found


def replaced(notes: Iterable[str], result: Indexed) -> dict[str, set[str]]:
    """Return, by field, the names that earlier runs added and this result replaces."""
    names: dict[str, set[str]] = {field: set() for field in LABEL_FIELDS}
    for note in noted(notes):
        if result.reviewed or not note.reviewed:
            names[note.field] |= note.added
    return names


def is_among(name: str, names: set[str]) -> bool:
    return _name(Label("", fields.squeeze(name))) in names


def is_replaced_note(note: str, result: Indexed) -> bool:
    """Only a review replaces a review."""
    return any(result.reviewed or not found.reviewed for found in noted([note]))


def kept_by(result: Indexed, gone: dict[str, set[str]]) -> Article:
    """Return an article with the labels that a result's record has once `gone` are taken out."""
    own: dict[str, Any] = {
        field: [x for x in getattr(result.article, field) or () if _name(x) not in gone[field]]
        for field in LABEL_FIELDS
    }
    return Article(**own)


def sort_out(article: Article, notes: Iterable[str]) -> None:
    """Tell a model's labels from those that the record had, or that a person chose."""
    for note in noted(notes):
        present = {_name(label): label for label in getattr(article, note.field) or ()}
        listed = [present.get(name, Label("", name)) for name in note.names]
        if note.reviewed:
            setattr(article, note.field, tuple(dict.fromkeys((*present.values(), *listed))))
            continue
        if getattr(article, note.field) is not None:
            own = tuple(label for name, label in present.items() if name not in note.added)
            setattr(article, note.field, own)
        set_assigned(article, note.field, [label._replace(score=UNCHECKED) for label in listed])


def set_assigned(article: Article, field: str, labels: Sequence[Label]) -> None:
    """Record that a model gave an article these types or concepts."""
    earlier = article.earlier_run or EarlierRun((), article.headings)
    changes: dict[str, Any] = {field: tuple(labels)}
    article.earlier_run = earlier._replace(**changes)


def from_value(value: Any) -> tuple[Label, ...] | None:
    """Return the labels in a cell, or in a JSON list of names or objects, or else None."""
    if value is None:
        return None
    if isinstance(value, str):
        value = value.split("; ") if "\n" not in value else split_cell(value)
    if not isinstance(value, list | tuple):
        return None
    if not value or all(isinstance(item, Label) for item in value):
        return tuple(value)
    if all(isinstance(item, str) for item in value):
        return tuple(Label("", name) for name in map(fields.squeeze, value) if name)
    if all(isinstance(item, dict) and ("ui" in item or item.keys() == {"name"}) for item in value):
        return tuple(map(_from_object, value))
    return None


def _from_object(values: dict[str, Any]) -> Label:
    ui, name, score = (values.get(key) for key in ("ui", "name", "score"))
    score = 1.0 if score is None else score if type(score) in (int, float) else UNCHECKED
    kind = values["kind"] if values.get("kind") in CONCEPT_KINDS else ""
    return Label(as_text(ui, "ui"), as_text(name, "name"), score, kind)


def cell(labels: Iterable[Label]) -> str:
    return "; ".join(map(_name, labels))
