"""Reading PubMed XML, from NLM's baseline and update files or from E-utilities."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap
from sys import intern
from typing import NamedTuple

from lxml import etree

from meshmark.article import Article, Heading, Label, year_in
from meshmark.files.xml import SAFE, elements, text_of
from meshmark.formats import marks, sources
from meshmark.formats.citation import Citation
from meshmark.formats.input import Deletion, InputFile
from meshmark.formats.mapping import field_map
from meshmark.formats.xml_records import as_value

Element = etree._Element

JOURNAL_ARTICLE = Label("D016428", "Journal Article")

_PARSER = etree.XMLParser(huge_tree=True, **SAFE)
_UNCITED = (
    "Abstract AffiliationInfo Identifier GrantList MeshHeadingList ChemicalList InvestigatorList"
    " CommentsCorrectionsList ReferenceList Sections"
).split()


class Record(NamedTuple):
    xml: str  # far smaller than the parsed tree

    def citation(self) -> Citation:
        text, has_more, _ = self.xml.partition("<PubmedData>")  # mostly references
        record = etree.fromstring(text + "</PubmedArticle>" * bool(has_more), _PARSER)
        etree.strip_elements(record, *_UNCITED)
        values = as_value(record[0]) if len(record) and len(record[0]) else {}
        return field_map(tuple(values), (), sources.PUBMED_XML).citation(values)


def read(file: InputFile) -> Iterator[Article | Deletion]:
    tags = "PubmedArticle", "PubmedBookArticle", "DeleteCitation", "DeleteDocument"
    for element in elements(file.stream, file.name, *tags):
        if element.tag.startswith("Delete"):
            yield Deletion([text_of(pmid) for pmid in element.iterchildren("PMID")])
            continue
        article = _article(element)
        if file.options.keep_records:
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
    " | *[1]/Article/PublicationTypeList | *[1]/ChemicalList | *[1]/SupplMeshList"
    " | *[1]/GeneralNote | *[1]/KeywordList[last()]"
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

    article = Article(
        pmid=first("PMID"),
        doi=first("ArticleId", "ELocationID"),
        title=first("ArticleTitle", "VernacularTitle", "BookTitle"),
        abstract=_abstract(parts.get("Abstract")) or _abstract(parts.get("OtherAbstract")),
        journal=first("MedlineTA", "Title", "BookTitle"),
        method=intern(record[0].get("IndexingMethod", "").lower()) if len(record) else "",
        year=year_in(first("Year", "MedlineDate")),
        headings=_headings(parts["MeshHeadingList"]) if "MeshHeadingList" in parts else (),
    )
    if "KeywordList" in parts:
        lists = (
            own for own in record[0].iterchildren("KeywordList") if own.get("Owner") == "NOTNLM"
        )
        article.keywords = marks.without_ours(text_of(word) for own in lists for word in own)
    if "PublicationTypeList" in parts:
        types = ((t.get("UI", ""), t.text or "") for t in parts["PublicationTypeList"])
        article.publication_types = tuple(starmap(_label, types))
    if concepts := _concepts(parts.get("ChemicalList"), parts.get("SupplMeshList")):
        article.concepts = concepts
    elif article.publication_types is not None:  # a whole record, which would have listed any
        article.concepts = ()
    if "GeneralNote" in parts or _is_marked(parts.get("KeywordList")):
        notes, keywords = (
            list(map(text_of, record.iter(tag))) for tag in ("GeneralNote", "Keyword")
        )
        marks.sort_out(article, notes, keywords)
    # A record that meshmark made from another format has this type because the DTD needs one.
    if article.publication_types == (JOURNAL_ARTICLE,) and record[0].get("Owner") == "NOTNLM":
        article.publication_types, article.concepts = None, article.concepts or None
    return article


@lru_cache(maxsize=1 << 14)
def _label(ui: str, name: str, kind: str = "") -> Label:
    return Label(ui, " ".join(name.split()), kind=kind)


def _concepts(chemicals: Element | None, others: Element | None) -> tuple[Label, ...]:
    """The other substances in a list of chemicals are descriptors, whose ids start with D."""
    found = []
    for name in () if chemicals is None else chemicals.iter("NameOfSubstance"):
        if not (ui := name.get("UI", "")).startswith("D"):
            found.append(_label(ui, name.text or "", "chemical"))
    for name in () if others is None else others:
        found.append(_label(name.get("UI", ""), name.text or "", name.get("Type", "").lower()))
    return tuple(found)


def _is_marked(keywords: Element | None) -> bool:
    return keywords is not None and len(keywords) > 0 and marks.TAG in (keywords[0].text or "")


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
