"""Dotted paths into nested records, such as `titles[titleType=Subtitle].title`.

Names match without regard to case, spaces or punctuation, and a list stands for each of its items.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

TEXT = ""  # the key under which an XML element that has attributes keeps its text

# DSpace adds a language to a name, as in dc.title[en_US].
_PUNCTUATION = re.compile(r"\[(?:[a-z]{2,3}(?:[\W_][a-z]{2})?|\*)\]\s*$|[\W_]", re.I)
_STEP = re.compile(r"([^.\[]+)(?:\[([^=\]]+)=([^\]]*)\])?")
_LONGEST_NAME = 200
_TEXT_KEYS = TEXT, "en", "eng", "value", "#text", "text", "rendered", "$"


class Step(NamedTuple):
    name: str
    attribute: str = ""  # if given, only the items in which it has this value
    value: str = ""


Path = tuple[Step, ...]


def key(name: str) -> str:
    """A name in lower case, without spaces or punctuation."""
    return _key(name) if len(name) < _LONGEST_NAME else ""


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return _PUNCTUATION.sub("", name).lower()


@lru_cache(maxsize=4096)
def parse_path(path: str) -> Path:
    return tuple(Step(*parts) for parts in _STEP.findall(path))


@lru_cache(maxsize=4096)
def spellings(path: Path) -> list[tuple[str, int]]:
    """The keys that the path may start with, and the steps that each stands for.

    A flattened table has a column `ids.pmid` where JSON has `pmid` inside `ids`.
    """
    found, joined = [], ""
    for taken, step in enumerate(path, 1):
        joined += key(step.name)
        found.append((joined, taken))
        if step.attribute:
            break
    return found[::-1]


def follow(value: Any, path: Path) -> list[Any]:
    """Return every value that the path leads to."""
    if isinstance(value, list | tuple):
        if path and path[0].name.isdecimal():
            return follow(value[int(path[0].name) :][:1], path[1:])
        return [found for item in value for found in follow(item, path)]
    if not path:
        return [] if value is None else [value]
    if not isinstance(value, dict):
        return []
    if path[0].name in value:
        return follow(selected(value[path[0].name], path[0]), path[1:])
    keys = {key(str(name)): name for name in value}
    for wanted, taken in spellings(path):
        if wanted in keys:
            return follow(selected(value[keys[wanted]], path[taken - 1]), path[taken:])
    return []


def selected(value: Any, step: Step) -> Any:
    """The items that pass the step's test, if it has one."""
    if not step.attribute:
        return value
    items: Sequence[Any] = value if isinstance(value, list) else [value]
    return [
        item
        for item in items
        if str((isinstance(item, dict) and item.get(step.attribute)) or "").lower()
        == step.value.lower()
    ]


def unwrapped(value: dict[str, Any]) -> Any:
    """The text in an object such as `{"value": "…", "language": "en"}`, or else the object."""
    return next((value[name] for name in _TEXT_KEYS if name in value), value)
