"""JSON Lines, and the records of BioASQ's training, test and submission files, which are alike."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import IO, Any, NamedTuple

import orjson

from meshmark.article import Article, Heading, Indexed
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import columns, fields, jsonstream
from meshmark.formats.source import NotArticles, Source

_METHOD = "indexing_method"


class Record(NamedTuple):
    others: dict[str, Any]  # the keys that an Article has no place for


def read(source: Source) -> Iterator[Article]:
    return from_records(source, jsonstream.records(source), "line")


def from_records(
    source: Source, records: Iterable[tuple[int, Any]], unit: str
) -> Iterator[Article]:
    """Each record comes with its place, counted in `unit`."""

    @lru_cache(maxsize=256)
    def roles(keys: tuple[str, ...]) -> dict[str, str]:
        found = columns.find(keys, source.options.columns, table=False)
        return {role: keys[place] for role, place in found.items()}

    for number, (line, values) in enumerate(records):
        if not isinstance(values, dict):
            raise source.error("expected an object with a title or an abstract", line)
        keys = roles(tuple(values))
        known = {r: values.pop(key) for r, key in keys.items() if _fits(r, key, values[key])}
        if not number and values and not known.keys() & {"title", "abstract", "mesh"}:
            problem = f"no title or abstract among the keys {columns.listing(list(values))}"
            advice = "name them with --title-column and --abstract-column"
            raise NotArticles(source.name, f"{problem}; {advice}", f"{unit} {line}")
        try:
            article = _article(known)
        except TypeError as error:
            raise InputError(source.name, str(error), f"{unit} {line}") from None
        if isinstance(method := values.get(_METHOD), str):
            article.method = method.lower()
        if source.options.keep_records:
            article.record = Record(values)
        yield article


def _fits(role: str, key: str, value: object) -> bool:
    """Other tools use some of these keys for other things, which need not stop the indexing."""
    if key == "labels":
        return _is_strings(value)
    return role not in ("journal", "year", "doi") or not isinstance(value, dict | list)


def _text(values: dict[str, Any], key: str) -> str:
    value = values.get(key)
    if key == "abstract" and _is_strings(value):
        value = " ".join(value)  # type: ignore[arg-type]
    if isinstance(value, str):
        # Left as it is, since explanations count its characters; JSON allows half a surrogate pair.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    raise TypeError(f"the {key} must be text, not {type(value).__name__}")


def _is_strings(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _article(values: dict[str, Any]) -> Article:
    pmid = _text(values, "pmid").strip()
    return Article(
        id=_text(values, "id").strip() or fields.pmid(pmid) or pmid,
        pmid=fields.pmid(pmid),
        doi=fields.doi(_text(values, "doi")),
        title=_text(values, "title"),
        abstract=_text(values, "abstract"),
        journal=_text(values, "journal"),
        year=fields.year(_text(values, "year")),
        headings=_headings(values.get("mesh") or []),
    )


def _headings(listed: Any) -> tuple[Heading, ...]:
    if isinstance(listed, str):
        listed = listed.split(";")
    if _is_strings(listed):
        return fields.listed_headings(listed)
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        raise TypeError("headings must be a list of names, ids or objects")
    return tuple(map(_heading, listed))


def _heading(values: dict[str, Any]) -> Heading:
    ui, name = _text(values, "ui"), _text(values, "name")
    score, major = values.get("score"), values.get("major")
    score, qualifiers = 1.0 if score is None else score, values.get("qualifiers") or ()
    if not (ui or name):
        raise TypeError("a heading has neither a ui nor a name")
    if type(score) not in (int, float) or not -math.inf < score < 1e300:
        raise TypeError("a heading's score must be a number")
    if not isinstance(major, bool | None) or not _is_strings(qualifiers):
        raise TypeError("a heading's major must be true or false, and its qualifiers a list")
    return Heading(ui, name, score, major, tuple(qualifiers))


def to_dict(result: Indexed, *, full: bool = False) -> dict[str, Any]:
    """One line of output. With `full` it has all of the article, and can be trained on."""
    article = result.article
    line: dict[str, Any] = {"id": article.id, "title": article.title}
    if full:
        line |= {k: getattr(article, k) for k in ("abstract", "journal", "year", "pmid", "doi")}
        if article.method:
            line[_METHOD] = article.method
        if isinstance(article.record, Record):
            line = line | article.record.others
        if article.headings:
            key = "existing_headings"
            while key in line:  # from an earlier run
                key += "_2"
            line[key] = list(map(_heading_dict, article.headings))
    line["status"] = result.status
    line["headings"] = list(map(_heading_dict, result.headings))
    return line


def _heading_dict(heading: Heading) -> dict[str, Any]:
    ui, name, score, major, qualifiers, why = heading
    score = round(float(score), 4)
    values = {"ui": ui, "name": name, "score": score, "major": major, "qualifiers": [*qualifiers]}
    if why:
        values["explanation"] = {
            "passages": [passage._asdict() for passage in why.passages],
            "words": [{"word": w, "weight": round(float(x), 4)} for w, x in why.words],
            "sources": [{"source": s, "weight": round(float(x), 4)} for s, x in why.sources],
        }
    return values


def write(results: Iterable[Indexed], stream: IO[bytes], full: bool = False) -> None:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    for result in results:
        try:
            stream.write(orjson.dumps(to_dict(result, full=full), option=options))
        except orjson.JSONEncodeError as error:
            raise MeshmarkError(f"article {result.id} cannot be written as JSON: {error}") from None
