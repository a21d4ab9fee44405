"""XML other than PubMed's and JATS: OAI-PMH, DataCite, EndNote, and any with the usual names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, cast

from lxml import etree

from meshmark.article import Article
from meshmark.errors import MeshmarkError
from meshmark.files.xml import elements, text_of
from meshmark.formats import nested, sources
from meshmark.formats.input import InputFile, NotArticles, log
from meshmark.formats.json_input import Mapped, with_known_names
from meshmark.formats.mapping import MappedRecord, chosen_paths, field_map, listing

Element = etree._Element

# Elements that mark up a text, rather than hold a field of their own.
_INLINE = frozenset("style i b u em strong sub sup scp sc italic bold br p span a math".split())
_OAI_RECORD = "{http://www.openarchives.org/OAI/2.0/}record"
_PAYLOADS = "metadata", "oai_datacite", "payload", "resource", "dc", "qualifieddc", "mods", "dim"


@lru_cache(maxsize=1024)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def as_value(element: Element) -> Any:
    """Return an element as JSON would have it: text, or a dict of its attributes and children."""
    if len(element) == 0 or _local(element[0].tag) in _INLINE or (element.text or "").strip():
        if not (attributes := element.items()):
            return text_of(element)
        return {_local(name): value for name, value in attributes} | {nested.TEXT: text_of(element)}
    values: dict[str, Any] = {_local(name): value for name, value in element.items()}
    for child in element:
        name, value = _local(child.tag), as_value(child)
        if name in ("dcvalue", "field") and isinstance(value, dict) and "element" in value:
            parts = value.get("mdschema", "dc"), value["element"], value.get("qualifier", "none")
            name = ".".join(map(str, parts)).removesuffix(".none")  # DSpace's names are attributes
        if name not in values:
            values[name] = value
        elif type(values[name]) is list:
            values[name].append(value)
        else:
            values[name] = [values[name], value]
    return values


def read(file: InputFile, opening: Sequence[Element]) -> Iterator[Article]:
    """Yield the file's articles. `opening` has its first elements, with the root first."""
    return with_known_names(file, _mapped(file, _record_tag(file, opening)), "line")


def _mapped(file: InputFile, tag: str) -> Iterator[Mapped]:
    chosen, deleted = chosen_paths(file.options.columns), 0
    for element in elements(file.stream, file.name, tag):
        line = cast(int, element.sourceline)
        if next(element.iterancestors(tag), None) is not None:
            raise file.error(f"one <{_local(tag)}> stands inside another", line)
        try:
            values = _unpacked(as_value(element))
            if "deleted" in nested.follow(values, nested.parse_path("header.status")):
                deleted += 1
                continue
            source = sources.DUBLIN_CORE if _local(tag) == "dc" else None
            found = field_map(tuple(values), chosen, source)
            article = found.article(values)
        except (MeshmarkError, RecursionError) as error:
            raise file.error(str(error), line) from None
        if file.options.keep_records:
            article.record = MappedRecord(found, values)
        yield article, found, values, line
    if deleted:
        log.warning(f"{file.name}: {deleted:,} deleted record{'s' * (deleted > 1)} left out")


def _unpacked(values: Any) -> dict[str, Any]:
    """OAI-PMH puts a record's fields two or more levels below its header."""
    if not isinstance(values, dict):
        return {}
    inner = values
    for name in _PAYLOADS if "header" in values else ():
        if isinstance(inner.get(name), dict):
            inner = inner[name]
            if name == "metadata" and len(inner) == 1:
                inner = next((only for only in inner.values() if isinstance(only, dict)), inner)
    return values | inner


def _record_tag(file: InputFile, opening: Sequence[Element]) -> str:
    """The outermost element that has a title or an abstract, unless it only wraps many such."""
    if _local(opening[0].tag) == "OAI-PMH" or any(e.tag == _OAI_RECORD for e in opening):
        return next((e.tag for e in opening if _local(e.tag) == "record"), _OAI_RECORD)
    chosen = chosen_paths(file.options.columns)
    titled = []
    for element in opening:
        names = [_local(child.tag) for child in element if isinstance(child.tag, str)]
        if "dcvalue" in names or field_map(tuple(dict.fromkeys(names)), chosen).has_text:
            titled.append(element)
    if not titled:
        names = list(dict.fromkeys(_local(element.tag) for element in opening))
        raise NotArticles(
            file.name,
            f"XML with <{names[0]}> at its root has no title or abstract among"
            f" {listing(names[1:])}; name them with --title-column and --abstract-column",
        )
    outer = titled[0]
    # A feed has a title of its own, above those of its items.
    items = Counter(element.tag for element in titled if element.getparent() is outer)
    for tag, count in items.most_common():
        if _local(tag) in ("item", "entry", "record", "article") or (count > 1 and _is_list(outer)):
            return tag
    return outer.tag


def _is_list(element: Element) -> bool:
    names = {nested.key(_local(child.tag)) for child in element if isinstance(child.tag, str)}
    return element.getparent() is None and names.isdisjoint({"abstract", "titles", "titleinfo"})
