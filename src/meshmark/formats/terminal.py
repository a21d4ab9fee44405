"""A table for people to read."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from meshmark.article import Explanation, Heading, Indexed, Label
from meshmark.formats.fields import printable

_REMARKS = {
    "title-only": "indexed from the title alone",
    "no-text": "no text to index",
    "not-english": "not indexed: the text is not in English",
    "out-of-scope": "not indexed: the text does not look biomedical; --any-scope indexes it anyway",
}


def write(results: Iterable[Indexed], stream: IO[bytes]) -> None:
    for number, result in enumerate(results):
        stream.write(("\n" * bool(number) + "\n".join(_lines(result)) + "\n").encode())


def _lines(result: Indexed) -> Iterator[str]:
    abstract = result.article.abstract
    title = result.title or abstract[:80] + "..." * (len(abstract) > 80)
    yield f"{printable(result.id)}  {printable(title)}".strip()
    if result.status != "ok":
        yield f"  ({result.status}: {_REMARKS[result.status]})"
    elif not result.headings:
        yield "  (no heading passed the cut)"
    parts: list[tuple[Sequence[Heading | Label], str]] = [
        (result.headings, ""),
        (result.concepts, " [Supplementary Concept]"),
        (result.publication_types, " [Publication Type]"),
    ]
    for assigned, tag in parts:
        for item in assigned:
            yield f"  {item.score:4.2f}  {item.ui:10}  {item}{tag}"
            if item.explanation:
                yield from (" " * 22 + printable(line) for line in _reasons(item.explanation))


def _reasons(why: Explanation) -> Iterator[str]:
    if why.passages:
        found = (f'"{p.text}" ({p.field} {p.start}-{p.end})' for p in why.passages)
        yield f"matched: {', '.join(found)}"
    for label, weighted in ("words", why.words), ("sources", why.sources):
        if weighted:
            yield f"{label}: " + ", ".join(f"{name} {weight:+.2f}" for name, weight in weighted)
