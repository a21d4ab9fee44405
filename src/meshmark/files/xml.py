"""Streaming the records of a large XML file, without touching anything outside it."""

from collections.abc import Iterator
from html.entities import html5
from typing import IO, Any

from lxml import etree

from meshmark.errors import InputError
from meshmark.files.streams import LONGEST_RECORD, too_long

SAFE: dict[str, Any] = {"resolve_entities": False, "load_dtd": False, "no_network": True}

_CHUNK = 1 << 15


def elements(stream: IO[bytes], source: object, *tags: str) -> Iterator[etree._Element]:
    """Yield each element with one of these tags, freeing it when the next is asked for."""
    # Without `huge_tree`, libxml2 calls a text of over 10 MB malformed. Our own limit is below.
    parser: Any = etree.XMLPullParser(
        tag=tags, remove_comments=True, remove_pis=True, huge_tree=True, **SAFE
    )
    chunk, pending = stream.read(_CHUNK).lstrip() or b" ", 0
    try:
        while True:
            parser.feed(chunk) if chunk else parser.close()
            pending += len(chunk)
            for _, element in parser.read_events():
                _spell_entities(element, source)
                yield element
                element.clear()
                while (parent := element.getparent()) is not None and parent[0] is not element:
                    del parent[0]
                pending = 0
            if pending > LONGEST_RECORD:
                raise too_long(source)
            if not chunk:
                return
            chunk = stream.read(_CHUNK)
    except etree.XMLSyntaxError as error:
        problem = f"the XML is cut short or malformed ({error.msg})"
        raise InputError(source, problem, f"line {error.lineno}" if error.lineno else "") from None


def _spell_entities(element: etree._Element, source: object) -> None:
    """Publishers' files use names like &alpha; from their DTD. Any other entity is refused."""
    entities: list[Any] = list(element.iter(etree.Entity))
    for entity in entities:
        if f"{entity.name};" not in html5:
            problem = f"the entity {entity.text} is not expanded, for safety"
            raise InputError(source, problem, f"line {entity.getparent().sourceline}")
        holder = etree.Element("meshmark-entity")
        holder.text, holder.tail = html5[f"{entity.name};"], entity.tail
        entity.getparent().replace(entity, holder)
    if entities:
        etree.strip_tags(element, "meshmark-entity")


def text_of(element: etree._Element) -> str:
    """All the text inside an element on one line, with that of `<i>`, `<sup>` and MathML."""
    if len(element):
        text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    else:
        text = element.text or ""
    return " ".join(text.split()) if "\n" in text or "  " in text else text.strip()
