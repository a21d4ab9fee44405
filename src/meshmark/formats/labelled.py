"""Text in which a label starts each field: Ovid's, Cochrane's, ProQuest's, EndNote's and others."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from meshmark.article import Article
from meshmark.formats import sources
from meshmark.formats.input import InputFile
from meshmark.formats.mapping import MappedRecord, field_map
from meshmark.formats.sources import Source


class Dialect(NamedTuple):
    sign: str  # found near the start of such a file
    boundary: str  # ends just before a record
    field: str  # starts a field, and captures its label
    source: Source | None = None  # by default it is told from the labels


# In a structured abstract these start a paragraph, not a field.
SECTIONS = (
    r"(?i:background|context|introduction|importance|rationale|aims?|objectives?|purposes?"
    r"|(?:study )?design|settings?|participants|patients|interventions?|(?:materials? and )?"
    r"method(?:s|ology)?|measures|(?:main )?(?:outcomes?|results?)|findings|discussion|conclusions?"
    r"|interpretation|implications|limitations|significance|case \w+)\b"
)
_LABEL = rf"(?!{SECTIONS})([A-Z][\w /()&-]{{0,40}})"
_OVID_NUMBER = r"<\d+(?:\. ?)?>[ \t]*\n"
_DIALECTS = (
    Dialect(
        r"\nRecord #\d+ of \d+\s+ID: ",
        r"\n(?=Record #\d+ of )",
        r"\n([A-Z]{2,3}):",
        sources.COCHRANE_TEXT,
    ),
    Dialect(
        rf"\n{_OVID_NUMBER}\s*[A-Z]\w ? ?- ", rf"\n(?={_OVID_NUMBER})", r"\n([A-Z][A-Z\d]) ? ?- "
    ),
    Dialect(
        rf"\n{_OVID_NUMBER}",
        rf"\n(?={_OVID_NUMBER})",
        r"\n(\S[^\n]{0,60})(?=\n|$)",
        sources.OVID_TEXT,
    ),
    Dialect(r"\nRECORD \d+\s+TITLE *\n", r"\n(?=RECORD \d+ *\n)", r"\n([A-Z][A-Z ,/()-]+)(?=\n)"),
    Dialect(
        r"\n(?:ProQuest document ID: |Document \d+ of \d+\s*\n)",
        r"\n(?=_{20}|Document \d+ of \d+ *\n)",
        rf"\n\n{_LABEL}:(?!\S)",
        sources.PROQUEST,
    ),
    Dialect(
        r"\n%[0TA] .*\n+(?:.+\n){0,3}?%[A-Z\d] ",
        r"\n\s*\n(?=%[0TA] )",
        r"\n%(\S)(?=\s)",
        sources.ENDNOTE_TAGGED,
    ),
    Dialect(
        r"\A\s*RT [A-Z].*\n+[A-Z][A-Z\d] ",
        r"\n(?=RT [A-Z])",
        r"\n([A-Z][A-Z\d])\s",
        sources.REFWORKS_TAGGED,
    ),
)
_ANY_FIELD = rf"\n[ \t]*{_LABEL}:(?!\S)"
_TITLE_FIELD = re.compile(r"\n[ \t]*(?:Title|TITLE|TI):(?!\S)")
_COUNTER = re.compile(r"\n(?:Record|Study|Result|Article):? #?\d+(?: of \d+)?:?[ \t]*\n")
_ANNOUNCED = re.compile(r"(?:Record #|Document )(\d+) of (\d+)")
_ENDNOTE_OPENER = re.compile(r"\n%[0T] ")
_ENOUGH = 50_000  # characters; ProQuest opens with a table of contents


def dialect_of(start: str) -> Dialect | None:
    """Return the dialect of a file that starts with this text, if it is labelled."""
    start = f"\n{start[:_ENOUGH]}"
    if start.count("\n") < 3 and "\n%" not in start:
        return None
    for dialect in _DIALECTS:
        if not re.search(dialect.sign, start):
            continue
        # Some exporters leave no empty line between records, but each starts with the same tag.
        opener = _ENDNOTE_OPENER.match(start, max(start.find("\n%"), 0))
        if opener and dialect.source is sources.ENDNOTE_TAGGED:
            return dialect._replace(boundary=rf"\n(?={opener[0][1:]})")
        return dialect
    if len(_TITLE_FIELD.findall(start)) > 1 and (first := re.search(_ANY_FIELD, start)):
        if _COUNTER.search(start):
            return Dialect("", rf"\n(?={_COUNTER.pattern[2:]})", _ANY_FIELD)
        labels = re.findall(_ANY_FIELD, start)
        opener_label = next((label for label in labels if labels.count(label) > 1), first[1])
        return Dialect("", rf"\n(?=[ \t]*{re.escape(opener_label)}:)", _ANY_FIELD)
    return None


def read(file: InputFile, dialect: Dialect) -> Iterator[Article]:
    split = re.compile(dialect.field).split
    for line, block in file.blocks(re.compile(dialect.boundary)):
        above, *parts = split(f"\n{block}")
        values: dict[str, list[str]] = {}
        for label, text in zip(parts[::2], parts[1::2], strict=True):
            values.setdefault(label.strip(), []).append(text)
        if dialect.source is sources.PROQUEST:
            _add_proquest_title(values, above)
        found = field_map(tuple(values), (), dialect.source)
        if not (found.has_text or "id" in found.places):
            continue  # the search's notes, or a table of contents
        titles = found.places.get("title", ())
        if titles and len(values[str(titles[0].key)]) > 1:
            raise file.error("a record has two titles; is the line that starts one missing?", line)
        listed = found.keys(("authors", "keywords", "mesh", "subjects"))
        record = {label: _tidy(texts, label in listed) for label, texts in values.items()}
        article = found.article(record)
        if file.options.keep_records:
            article.record = MappedRecord(found, record)
        yield article


def _tidy(texts: list[str], is_list: bool) -> str | list[str]:
    """A list has an item a line, and in any other field a new line only wraps the text."""
    if is_list:
        return "\n".join(filter(None, map(str.strip, "\n".join(texts).split("\n"))))
    tidied = [" ".join(text.split()) for text in texts]
    return tidied[0] if len(tidied) == 1 else tidied


def _add_proquest_title(values: dict[str, list[str]], above: str) -> None:
    """ProQuest's shorter exports give the title only as a record's unlabelled first paragraph."""
    if "Title" in values or values.keys().isdisjoint(("Abstract", "ProQuest document ID")):
        return
    paragraphs = (p for p in above.strip("_\n ").split("\n\n") if not _ANNOUNCED.match(p.strip()))
    # A title with a colon looks like a field.
    first_field = next(f"{label}:{texts[0]}" for label, texts in values.items())
    values["Title"] = [next(filter(str.strip, paragraphs), first_field)]
