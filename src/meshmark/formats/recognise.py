"""Telling a file's format from its content."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress

from meshmark.article import Article
from meshmark.formats import (
    delimited,
    excel,
    json_input,
    labelled,
    medline,
    plain,
    pubmed_text,
    ris,
    wos,
)
from meshmark.formats.input import Deletion, InputFile, NotArticles

_GLANCE = 1000  # characters
_OPENING_ELEMENTS = 5000
_OLE = b"\xd0\xcf\x11\xe0"
# A title may open with "<i>" or, if it is translated, with "[".
_XML = re.compile(r"\s*<(?!(?:i|b|u|em|sub|sup|p|strong)>)[?!A-Za-z]")
_JSON = re.compile(
    r"""\s*+(?:\{\s*+(?:["'}]|$)|\[[\s\[]*+(?:[{\]]|$|"[^"]*"(?:,\s*"|\]\s*$)|[\d\s,]++\]\s*$))"""
)
_TAGGED = re.compile(
    rf"\n(?:(?P<medline>{medline.FIRST})|(?P<ris>{ris.FIRST})|(?P<wos>{wos.FIRST})"
    r"|(?P<bibtex>[ \t]*@[A-Za-z]+[ \t]*\{))"
)
_NOT_TEXT = "this is not text, or it needs --encoding"
_UNREADABLE = [
    (r"\A\s*\Z", "the file is empty"),
    (r"\A%PDF-", "this is a PDF; give its title and abstract as text"),
    (r"\A\{\\rtf", "this is an RTF document; save it as plain text"),
    (r"\x00", _NOT_TEXT),
    (r"\A[\d\s,;]+\Z", "this is a list of numbers; to fetch PMIDs from PubMed, use --pmid"),
    (
        r"\A\s*1: (?s:.{1,3000}?)PMID:\s\d",
        "this is PubMed's Summary; save as PubMed format instead",
    ),
    (r"(?m)^(?:TI|T1|AB)  - ", "tagged fields, but no TY or PMID line to start a record"),
    (r"\AFN .*\nVR ", "no Web of Science records found"),
]
_PUBMED = {"PubmedArticleSet", "PubmedArticle", "PubmedBookArticle"}
_STRUCTURED = {
    ".enw",
    ".ris",
    ".nbib",
    ".bib",
    ".ciw",
    ".xml",
    ".nxml",
    ".json",
    ".jsonl",
    ".xlsx",
    ".xls",
}


def articles(file: InputFile) -> Iterator[Article | Deletion]:
    """Read one file that is not an archive."""
    if file.head.startswith(_OLE):
        return excel.read_xls(file)
    if file.head.startswith((b"<?xml", b"%PDF-")):  # whatever their encoding, these start so
        file.encoding = "latin_1"
    start = file.start
    if "\0" in start[:_GLANCE] and not start.startswith("%PDF-"):
        raise NotArticles(file.name, _NOT_TEXT)
    if _XML.match(start):
        return xml(file)
    if _JSON.match(start):
        return json_input.read(file)
    tagged = _TAGGED.search(f"\n{start}")
    # Notes may stand above the first record, and a table's cells may quote a record.
    table = delimited.layout(file, start[: tagged.end()] if tagged else start)
    if tagged and not (table and table.header and table.header.known > 1):
        if tagged.lastgroup == "bibtex":
            from meshmark.formats import bibtex

            return bibtex.read(file)
        return {"medline": medline, "ris": ris, "wos": wos}[str(tagged.lastgroup)].read(file)
    if table and table.header and table.header.known > 1:
        return delimited.read(file, table)
    if dialect := labelled.dialect_of(start):
        return labelled.read(file, dialect)
    if table and table.header:
        return delimited.read(file, table)
    if pubmed_text.looks_like(start):
        return pubmed_text.read(file)
    for pattern, problem in _UNREADABLE:
        if re.search(pattern, start):
            raise NotArticles(file.name, problem)
    if table:
        return delimited.read(file, table)
    suffix = file.path.suffix.lower()
    if suffix in _STRUCTURED or not (file.named or suffix in ("", ".txt", ".text")):
        raise NotArticles(file.name, f"the content is not a known format of {suffix} file")
    return plain.read(file)


def xml(file: InputFile) -> Iterator[Article | Deletion]:
    from lxml import etree

    from meshmark.files.xml import SAFE
    from meshmark.formats import jats, pubmed_xml, xml_records

    opening: list[etree._Element] = []
    names: list[str] = []
    with suppress(etree.XMLSyntaxError, UnicodeError):  # the reader reports it, with its place
        head = io.BytesIO(file.head.lstrip())
        for _, element in etree.iterparse(head, events=["start"], recover=True, **SAFE):
            opening.append(element)
            names.append(element.tag.rpartition("}")[2])
            if names[-1] in _PUBMED or names[-1] == "front" or len(names) == _OPENING_ELEMENTS:
                break
    if not names or names[-1] in _PUBMED:
        return pubmed_xml.read(file)
    if names[0].lower() == "html":
        raise NotArticles(file.name, "this is a web page, perhaps saved in place of an export")
    if "article" in names and (names[-1] == "front" or "pmc-articleset" in names):
        return jats.read(file)
    return xml_records.read(file, opening)
