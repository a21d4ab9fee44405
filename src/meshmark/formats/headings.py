"""MeSH headings as exports write them: in cells, among keywords and as JSON objects."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from sys import intern
from typing import Any

from meshmark.article import Heading, as_text, is_missing
from meshmark.errors import MeshmarkError
from meshmark.formats import fields, nested
from meshmark.formats.qualifiers import QUALIFIER_IDS

REGISTRY_NUMBER = r"(?:0|[\dA-Z]{10}|[\d-]{7,}|EC [\d.-]+)"  # before a substance's name
_DESCRIPTOR_ID = re.compile(r"D\d{6}(?:\d{3})?")
_OVID_QUALIFIER = re.compile(r"(?:/|, )(\*?)[a-z]{2} \[([^\]]{1,60})\]")
# MEDLINE gives nearly every article one of these. Emtree and authors write them otherwise.
_TELLING_TAGS = frozenset({"Humans", "Animals", "Female", "Male"})
_EMTREE_TAGS = frozenset({"human", "nonhuman", "controlled study", "priority journal"})
_EUROPE_PMC_QUALIFIERS = nested.parse_path("meshQualifierList.meshQualifier")


@lru_cache(maxsize=1 << 16)
def bare_heading(text: str) -> Heading:
    """A descriptor given by its id or by its name."""
    text = intern(text)  # a training set repeats each name many times
    return Heading(text, "") if _DESCRIPTOR_ID.fullmatch(text) else Heading("", text)


@lru_cache(maxsize=1 << 16)
def medline_heading(text: str) -> Heading:
    """Parse `*Stroke/therapy`, `Stroke/*therapy` or Ovid's `*Stroke/th [Therapy]`."""
    text = _OVID_QUALIFIER.sub(lambda found: f"/{found[1]}{found[2].lower()}", text)
    name, *qualifiers = (part.strip() for part in text.replace("*", "").split("/"))
    ui, name, *_ = bare_heading(name)
    return Heading(ui, name, 1.0, "*" in text, tuple(filter(None, qualifiers)))


def from_names(texts: Iterable[str]) -> tuple[Heading, ...]:
    """Headings from a list that may hold bare names, which say nothing about major topics."""
    texts = list(texts)
    joined = " ".join(texts)
    if "" in texts or joined != fields.squeeze(joined):
        texts = [text for text in map(fields.squeeze, texts) if text]
    return tuple(map(medline_heading if "*" in joined or "/" in joined else bare_heading, texts))


def split_cell(cell: str) -> list[str]:
    """Names hold commas, so only a list of ids or of quoted names may be separated by them."""
    if cell.startswith("[") and cell.endswith("]"):  # a list, as pandas saves it
        return list(map("".join, re.findall(r"'([^']*)'|\"([^\"]*)\"", cell)))
    if re.fullmatch(r"(?:D\d{6,9}[ ,]*+)++", cell):
        return re.findall(r"D\d+", cell)
    return [text for text in map(str.strip, re.split(r"[;|\n]", cell)) if text]


def is_emtree(terms: Sequence[str]) -> bool:
    """Embase's terms start with a small letter unless they are names, and MeSH's hardly ever."""
    small = sum(term.lstrip("*")[:1].islower() for term in terms)
    return 2 * small > len(terms) or not _EMTREE_TAGS.isdisjoint(terms)


def among_keywords(keywords: Sequence[str]) -> tuple[Heading, ...]:
    """The MeSH in a MEDLINE record's keywords. Before it is indexed, they are all its authors'."""
    if "Humans" not in keywords and not any(map(_shows_indexing, keywords)):
        return ()
    return from_names(k for k in keywords if not k.islower() and _could_be_heading(k))


def _shows_indexing(keyword: str) -> bool:
    if keyword in _TELLING_TAGS or _DESCRIPTOR_ID.fullmatch(keyword):
        return True
    heading = medline_heading(keyword)
    return heading.name[:1].isupper() and any(q in QUALIFIER_IDS for q in heading.qualifiers)


@lru_cache(maxsize=1 << 16)
def _could_be_heading(keyword: str) -> bool:
    """Not an author's `HIV/AIDS`, nor a substance as in `0 (Antibodies)`."""
    qualifiers = medline_heading(keyword).qualifiers
    is_substance = re.match(rf"{REGISTRY_NUMBER} \(", keyword)
    return not is_substance and all(q.islower() for q in qualifiers)


def from_value(value: Any) -> tuple[Heading, ...]:
    """Headings from a cell, or from a JSON list of names, ids or objects."""
    if isinstance(value, str):
        return from_names(split_cell(value))
    if isinstance(value, list | tuple):
        if all(map(isinstance, value, repeat(str))):
            return from_names(value)
        if all(isinstance(item, dict) for item in value):
            return tuple(map(_from_object, value))
        if all(isinstance(item, Heading) for item in value):
            return tuple(value)
    if is_missing(value):
        return ()
    raise MeshmarkError("headings must be a list of names, ids or objects")


def _from_object(values: dict[str, Any]) -> Heading:
    if "descriptor_name" in values:  # OpenAlex, with one object for each subheading
        qualifier = values.get("qualifier_name")
        values = {
            "ui": values.get("descriptor_ui"),
            "name": values["descriptor_name"],
            "major": values.get("is_major_topic"),
            "qualifiers": [qualifier] if qualifier else [],
        }
    elif "descriptorName" in values:  # Europe PMC
        parts = [q for q in nested.follow(values, _EUROPE_PMC_QUALIFIERS) if isinstance(q, dict)]
        values = {
            "name": values["descriptorName"],
            "major": any(part.get("majorTopic_YN") == "Y" for part in [values, *parts]),
            "qualifiers": [part.get("qualifierName") for part in parts],
        }
    ui, name = as_text(values.get("ui"), "ui"), as_text(values.get("name"), "name")
    score, major = values.get("score"), values.get("major")
    score, qualifiers = 1.0 if score is None else score, values.get("qualifiers") or []
    if not (ui or name):
        raise MeshmarkError("a heading has neither a ui nor a name")
    if type(score) not in (int, float) or not -math.inf < score < 1e300:
        raise MeshmarkError("a heading's score must be a number")
    are_names = isinstance(qualifiers, list) and all(isinstance(q, str) for q in qualifiers)
    if not isinstance(major, bool | None) or not are_names:
        raise MeshmarkError("a heading's major must be true or false, and its qualifiers a list")
    return Heading(ui, name, score, major, tuple(qualifiers))
