"""Reading PubMed XML, from NLM's baseline and update files or from E-utilities."""

from collections.abc import Iterator
from sys import intern
from typing import NamedTuple

from lxml import etree

from meshmark.article import Article, Heading
from meshmark.formats import fields
from meshmark.formats.source import Deletion, Source
from meshmark.xmlstream import elements, text_of

Element = etree._Element


class Record(NamedTuple):
    xml: str  # far smaller than the parsed tree


def read(source: Source) -> Iterator[Article | Deletion]:
    tags = "PubmedArticle", "PubmedBookArticle", "DeleteCitation", "DeleteDocument"
    for element in elements(source.stream, source.name, *tags):
        if element.tag.startswith("Delete"):
            yield Deletion([text_of(pmid) for pmid in element.iterchildren("PMID")])
            continue
        article = _article(element)
        if source.options.keep_records:
            article.record = Record(etree.tostring(element, encoding="unicode", with_tail=False))
        yield article


# One compiled query a record is several times faster than a `find` for each field. Its paths are
# anchored, because references and comments nest other articles' ids.
_PARTS = etree.XPath(
    "*[1]/PMID | *[1]/MeshHeadingList | *[1]/MedlineJournalInfo/MedlineTA"
    " | *[1]/Article/ArticleTitle | *[1]/Article/VernacularTitle | *[1]/Article/Abstract"
    " | *[1]/Article/Journal/Title | *[1]/Article/Journal/JournalIssue/PubDate/*[1]"
    " | *[1]/OtherAbstract[not(@Language) or @Language='eng'][1]"
    " | *[1]/Article/ELocationID[@EIdType='doi'] | */ArticleIdList/ArticleId[@IdType='doi']"
    " | BookDocument/ArticleTitle | BookDocument/Abstract"
    " | BookDocument/Book/BookTitle | BookDocument/Book/PubDate/*[1]",
    regexp=False,
)


def _article(record: Element) -> Article:
    parts: dict[str, Element] = {part.tag: part for part in _PARTS(record)}  # type: ignore

    def first(*tags: str) -> str:
        for tag in tags:
            if tag in parts and (text := text_of(parts[tag])):
                return text
        return ""

    return Article(
        pmid=first("PMID"),
        doi=first("ArticleId", "ELocationID"),
        title=first("ArticleTitle", "VernacularTitle", "BookTitle"),
        abstract=_abstract(parts.get("Abstract")) or _abstract(parts.get("OtherAbstract")),
        journal=first("MedlineTA", "Title", "BookTitle"),
        method=intern(record[0].get("IndexingMethod", "").lower()) if len(record) else "",
        year=fields.year(first("Year", "MedlineDate")),
        headings=_headings(parts["MeshHeadingList"]) if "MeshHeadingList" in parts else (),
    )


def _abstract(abstract: Element | None) -> str:
    """Sections with their labels, as MEDLINE text has them."""
    sections = []
    for section in () if abstract is None else abstract:
        if section.tag == "AbstractText":
            label = section.get("Label")
            if label and label != "UNLABELLED":
                sections.append(f"{label}:")
            sections.append(text_of(section))
    return " ".join(filter(None, sections))


def _headings(headings: Element) -> tuple[Heading, ...]:
    found = []
    for heading in headings:
        ui, name, major, qualifiers = "", "", False, []
        for part in heading:
            if part.tag == "DescriptorName":
                ui, name = intern(part.get("UI", "")), intern(text_of(part))
            elif part.tag == "QualifierName":
                qualifiers.append(intern(text_of(part)))
            major = major or part.get("MajorTopicYN") == "Y"
        if ui or name:
            found.append(Heading(ui, name, 1.0, major, tuple(qualifiers)))
    return tuple(found)
