"""Writing JSON Lines."""

import json
from collections.abc import Iterable
from operator import attrgetter
from typing import IO, Any

from meshmark.article import LABEL_FIELDS, Explanation, Heading, Indexed, Label
from meshmark.errors import MeshmarkError
from meshmark.files import fastjson
from meshmark.formats.citation import NO_CITATION, citation_of
from meshmark.formats.json_input import EXISTING, METHOD, Record
from meshmark.formats.marks import shown_score

DISPLACED = "meshmark_input"  # holds the input's values for the keys that a result needs

_FULL = "abstract", "journal", "year", "pmid", "doi"
_full_values = attrgetter(*_FULL)
_CITATION_KEYS = {"journal": "journal_title", "types": "publication_type"}


def to_dict(result: Indexed, *, full: bool = False) -> dict[str, Any]:
    """Return a result as one line of output has it. With `full`, it has all of the article too."""
    article = result.article
    line: dict[str, Any] = {"id": article.id, "title": article.title}
    outcome = {"status": result.status, "headings": list(map(_heading_dict, result.headings))}
    for field in LABEL_FIELDS:
        if field not in result.unasked:
            outcome[field] = list(map(_label_dict, getattr(result, field)))
    if not full:
        line |= outcome
        return line
    line.update(zip(_FULL, _full_values(article), strict=True))
    if article.method:
        line[METHOD] = article.method
    if article.keywords and not isinstance(article.record, Record):
        line["author_keywords"] = list(article.keywords)
    if isinstance(article.record, Record):
        given = dict(article.record.values)
        if article.earlier_run:  # replaced by this run's
            for key in ("status", "headings", *LABEL_FIELDS):
                given.pop(key, None)
        line = _merged(line, outcome, given)
    elif (cited := citation_of(article)) is not NO_CITATION:
        line |= {_CITATION_KEYS.get(k, k): value for k, value in cited._asdict().items() if value}
    if article.indexing:
        listed, key = list(map(_heading_dict, article.indexing)), EXISTING
        while line.get(key, listed) != listed:
            key += "_2"
        line[key] = listed
    for field in LABEL_FIELDS:
        if (own := getattr(article, field)) is not None:
            line[f"existing_{field}"] = [_label_dict(label, kind=True) for label in own]
    line |= outcome
    return line


def _merged(line: dict[str, Any], outcome: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Add the input's keys. A value that a result's own would overwrite moves under `DISPLACED`."""
    displaced = given.pop(DISPLACED) if isinstance(given.get(DISPLACED), dict) else {}
    for key, ours in (line | outcome).items():
        value = given.pop(key, ours)
        if value is not ours and (type(value) is not type(ours) or value != ours):
            displaced = {key: value} | displaced
    line |= given
    if displaced:
        line[DISPLACED] = displaced
    return line


def _heading_dict(heading: Heading) -> dict[str, Any]:
    ui, name, score, major, qualifiers, why = heading
    score = round(float(score), 4) if score < 0.9999 else shown_score(score, 4)
    values = {"ui": ui, "name": name, "score": score, "major": major, "qualifiers": [*qualifiers]}
    if why:
        values["explanation"] = _explanation_dict(why)
    return values


def _label_dict(label: Label, kind: bool = False) -> dict[str, Any]:
    values = {"ui": label.ui, "name": label.name, "score": shown_score(label.score, 4)}
    if kind and label.kind:
        values["kind"] = label.kind
    if label.explanation:
        values["explanation"] = _explanation_dict(label.explanation)
    return values


def _explanation_dict(why: Explanation) -> dict[str, Any]:
    return {
        "passages": [passage._asdict() for passage in why.passages],
        "words": [{"word": w, "weight": round(float(x), 4)} for w, x in why.words],
        "sources": [{"source": s, "weight": round(float(x), 4)} for s, x in why.sources],
    }


def write(results: Iterable[Indexed], stream: IO[bytes], full: bool = False) -> None:
    for result in results:
        line = to_dict(result, full=full)
        try:
            encoded = fastjson.dumps(line)
        except UnicodeError:  # half a surrogate pair, which only an escape can hold
            encoded = json.dumps(line, default=str, separators=(",", ":")).encode()
        except (RecursionError, TypeError, ValueError) as error:
            raise MeshmarkError(f"article {result.id} cannot be written as JSON: {error}") from None
        stream.write(encoded + b"\n")
