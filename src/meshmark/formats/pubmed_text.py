"""PubMed's "Abstract (text)" export: paragraphs without tags, known by their order and wording."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from meshmark.article import Article
from meshmark.files.streams import LONGEST_RECORD, too_long
from meshmark.formats import fields
from meshmark.formats.citation import Citation, author_name, parse_reference, split_authors
from meshmark.formats.input import InputFile

_BOUNDARY = re.compile(r"\n[ \t]*(?=\n)")
_NUMBER = re.compile(r"\d+\. ")
_PMID = re.compile(r"^PMID: (\d+)[ \t]*+(?:\[.*\][ \t]*+)?$", re.M)
_CITATION = re.compile(r"(.{1,250}?)\. ((?:1[6-9]|20)\d\d)\b")
_ASIDE = re.compile(
    r"\[(?:Article|Abstract) (?:in|available)|RETRACTED ARTICLE|Author information|Collaborators?:"
    r"|Contributors?:|In: |Publisher: |Plain language summary:|Conflict of interest statement"
    r"|(?:Comment|Erratum|Update|Retraction|Expression of concern|Republished|Reprint|Dataset"
    r"|Corrected and republished|Summary for patients|Original report)"
    r" (?:described |use reported )?(?:in|on|of|for|from)[ \t]*(?:\n|:)"
    r"|Copyright\b|©|\(c\) ?\d{4}|Published by ",
    re.I,
)


class Record(NamedTuple):
    reference: str
    authors: str

    def citation(self) -> Citation:
        cited = parse_reference(self.reference)
        listed = "" if self.authors.startswith("[") else self.authors.rstrip(".")
        names = [name for group in listed.split("; ") for name in split_authors(group)]
        authors = tuple(map(author_name, names))
        return Citation(authors, volume=cited.volume, issue=cited.issue, pages=cited.pages)


def looks_like(start: str) -> bool:
    first = fields.squeeze(start.lstrip()[:600].partition("\n\n")[0])
    numbered, cited = _NUMBER.match(first), _CITATION.match(first)
    return bool(_PMID.search(start) and (numbered or (cited and re.search(r"[;:]\S|doi:", first))))


def read(file: InputFile) -> Iterator[Article]:
    paragraphs: list[str] = []
    between, opened, size = False, 0, 0
    for line, block in file.blocks(_BOUNDARY):
        text = block.strip()
        # Statements of interest follow the ids, and belong to no abstract.
        if not text or (between and not _NUMBER.match(text)):
            if _PMID.search(text):
                raise file.error("a record does not start with its number", line)
            continue
        if not paragraphs:
            between, opened, size = False, line + block.count("\n", 0, block.index(text)), 0
        if "PMID: " in text and (pmid := _PMID.search(text)):
            yield _article(paragraphs, pmid[1], text, file.options.keep_records)
            paragraphs, between = [], True
            continue
        paragraphs.append(text)
        if (size := size + len(text)) > LONGEST_RECORD:
            raise too_long(file.name, opened)
    if paragraphs:
        raise file.error("the file is cut short: its last record has no PMID line", opened)


def _article(paragraphs: list[str], pmid: str, ids: str, keep_record: bool) -> Article:
    if paragraphs and (number := _NUMBER.match(paragraphs[0])):
        paragraphs[0] = paragraphs[0][number.end() :]
    parts = [fields.squeeze(text) for text in paragraphs if not _ASIDE.match(text)]
    cited = _CITATION.match(parts[0]) if parts else None  # a book starts with its title
    title, *rest = parts[bool(cited) :] or [""]
    authors = rest.pop(0) if rest and not _is_prose(rest[0]) else ""
    return Article(
        pmid=pmid,
        doi=fields.doi(ids),
        title=title,
        abstract=" ".join(rest),
        journal=cited[1] if cited else "",
        year=int(cited[2]) if cited else None,
        record=Record(parts[0] if cited else "", authors) if keep_record else None,
    )


def _is_prose(text: str) -> bool:
    words = text[:500].split()
    return len(words) > 5 and 2 * sum(word[0].islower() for word in words) > len(words)
