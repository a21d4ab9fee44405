"""Writing PubMed XML.

Headings are spliced into a record's text, as parsing it again would cost more than indexing it.
That is safe because lxml wrote the text: it has no comments or CDATA, so each "<" starts a tag.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape, unescape
from typing import IO

from meshmark.article import LABEL_FIELDS, Article, Heading, Indexed, Label
from meshmark.formats import fields, labels, marks
from meshmark.formats.citation import Citation, as_person, citation_of, own_types
from meshmark.formats.pubmed_xml import JOURNAL_ARTICLE, Record
from meshmark.formats.qualifiers import QUALIFIER_IDS

_OPENING = b"""<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 1st January 2025//EN" \
"https://dtd.nlm.nih.gov/ncbi/pubmed/out/pubmed_250101.dtd">
<PubmedArticleSet>
"""
# What NLM's DTD puts after a KeywordList, and after a MeshHeadingList.
_LAST = "CoiStatement|SpaceFlightMission|InvestigatorList|GeneralNote|/MedlineCitation"
_AFTER_KEYWORDS = re.compile(rf"<(?:{_LAST})\b")
_LATER = f"NumberOfReferences|PersonalNameSubjectList|OtherID|OtherAbstract|KeywordList|{_LAST}"
_AFTER_HEADINGS = re.compile(rf"<(?:{_LATER})\b")
_AFTER_BOOK_KEYWORDS = re.compile(
    r"<(?:ContributionDate|DateRevised|GrantList|ItemList|ReferenceList|/BookDocument)\b"
)
_AFTER_CONCEPTS = rf"CitationSubset|CommentsCorrectionsList|GeneSymbolList|MeshHeadingList|{_LATER}"
_AFTER_CHEMICALS = re.compile(rf"<(?:/ChemicalList|SupplMeshList|{_AFTER_CONCEPTS})\b")
_AFTER_OTHER_CONCEPTS = re.compile(rf"<(?:/SupplMeshList|{_AFTER_CONCEPTS})\b")
_AFTER_TYPES = re.compile(r"<(?:/PublicationTypeList|VernacularTitle|ArticleDate|/Article)\b")
_LABEL = re.compile(
    r"(?:<Chemical><RegistryNumber>0</RegistryNumber>)?"
    r"<(PublicationType|NameOfSubstance|SupplMeshName|GeneralNote)(?: [^>]*)?>([^<]*)</\1>"
    r"(?:</Chemical>)?"
)
_EMPTY_LABELS = re.compile(r"<(PublicationTypeList|ChemicalList|SupplMeshList)>\s*</\1>")
_EMPTY_LIST = re.compile(r"<MeshHeadingList(?:/>|>\s*</MeshHeadingList>)")
_HEADING_LIST = re.compile(r"<MeshHeadingList>.*?</MeshHeadingList>", re.S)
_MARKABLE = re.compile(r"<(Keyword|GeneralNote)(?: [^>]*)?>([^<]*)</\1>")
_EMPTY_KEYWORDS = re.compile(r'<KeywordList Owner="NOTNLM">\s*</KeywordList>')
_CITATION = re.compile(
    r'<MedlineCitation((?: (?!IndexingMethod=)[^=>]+="[^"]*")*)(?: IndexingMethod="[^"]*")?'
)


def write(results: Iterable[Indexed], stream: IO[bytes]) -> None:
    stream.write(_OPENING)
    for result in results:
        kept = result.article.record
        xml = _cleared(kept.xml, result) if isinstance(kept, Record) else _new(result.article)
        xml = _with_labels(xml, result)
        stream.write(f"{_with(xml, result) if result.headings else xml}\n".encode())
    stream.write(b"</PubmedArticleSet>\n")


def _element(tag: str, text: str, **attributes: str) -> str:
    listed = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{listed}>{escape(fields.printable(text), quote=False)}</{tag}>"


def _optional(tag: str, text: str, **attributes: str) -> str:
    return text and _element(tag, text, **attributes)


def _group(tag: str, parts: Iterable[str], attributes: str = "") -> str:
    inside = "".join(parts)
    return inside and f"<{tag}{attributes}>{inside}</{tag}>"


def _new(article: Article) -> str:
    """A record with every element that NLM's DTD requires, if need be an empty one."""
    cited = citation_of(article)
    doi = _optional("ELocationID", article.doi, EIdType="doi")
    pages = _element("MedlinePgn", cited.pages) if cited.pages or not doi else ""
    types = own_types(article, cited) or [JOURNAL_ARTICLE]
    chemicals, others = _concept_elements(article.concepts or ())
    keywords = (_element("Keyword", keyword, MajorTopicYN="N") for keyword in cited.keywords)
    has_own_id = article.id not in ("", article.pmid, article.doi)
    parts = [
        '<PubmedArticle><MedlineCitation Status="Publisher" Owner="NOTNLM">',
        _element("PMID", article.pmid, Version="1"),
        '<Article PubModel="Print">',
        _journal(article, cited),
        _element("ArticleTitle", article.title),
        _group("Pagination", pages),
        doi,
        _group("Abstract", _optional("AbstractText", article.abstract)),
        _group("AuthorList", map(_author, cited.authors)),
        _element("Language", cited.language or "und"),
        _group("PublicationTypeList", map(_publication_type, types)),
        "</Article>",
        _group("MedlineJournalInfo", _element("MedlineTA", article.journal)),
        _group("ChemicalList", chemicals),
        _group("SupplMeshList", others),
        _heading_list(article.indexing),
        _group("KeywordList", keywords, ' Owner="NOTNLM"'),
        _optional("GeneralNote", marks.ID_NOTE + article.id if has_own_id else ""),
        "</MedlineCitation></PubmedArticle>",
    ]
    xml = "".join(parts)
    return _with_method(xml, article.method.capitalize()) if article.indexing else xml


def _journal(article: Article, cited: Citation) -> str:
    date = _element("Year", str(article.year)) if article.year else "<MedlineDate/>"
    issue = (
        _optional("Volume", cited.volume),
        _optional("Issue", cited.issue),
        _group("PubDate", date),
    )
    parts = [
        _optional("ISSN", cited.issn, IssnType="Print"),
        _group("JournalIssue", issue, ' CitedMedium="Print"'),
        _optional("Title", cited.journal or article.journal),
    ]
    return _group("Journal", parts)


def _author(author: str) -> str:
    if not (person := as_person(author)):
        return _group("Author", _element("CollectiveName", author))
    given = _optional("ForeName", person.given), _optional("Initials", person.initials)
    return _group("Author", [_element("LastName", person.family), *given])


def _cleared(xml: str, result: Indexed) -> str:
    """The record less the headings of an earlier run that this result replaces."""
    if "meshmark" not in xml:
        return xml
    replaced = marks.replaced_by(result)
    if any(f">{note}</GeneralNote>" in xml for note in replaced):
        xml = _with_method(_HEADING_LIST.sub("", xml), "")
    xml = _MARKABLE.sub(lambda found: "" if found[2].endswith(replaced) else found[0], xml)
    return _EMPTY_KEYWORDS.sub("", xml)


def _publication_type(label: Label) -> str:
    ui = label.ui or JOURNAL_ARTICLE.ui * (label.name == JOURNAL_ARTICLE.name)
    return _element("PublicationType", str(label), UI=ui)


def _concept_elements(concepts: Iterable[Label]) -> tuple[str, str]:
    """The elements for a ChemicalList, and those for a SupplMeshList."""
    chemicals = others = ""
    for concept in concepts:
        if concept.kind in ("", "chemical"):
            name = _element("NameOfSubstance", str(concept), UI=concept.ui)
            chemicals += f"<Chemical><RegistryNumber>0</RegistryNumber>{name}</Chemical>"
        else:
            others += _element(
                "SupplMeshName", str(concept), Type=concept.kind.title(), UI=concept.ui
            )
    return chemicals, others


def _with_labels(xml: str, result: Indexed) -> str:
    """The record with a result's types and concepts in place of an earlier run's."""
    is_ours = "meshmark" in xml
    found = _MARKABLE.findall(xml) if is_ours else ()
    gone = labels.replaced((unescape(text) for _, text in found), result)

    def unless_ours(element: re.Match[str]) -> str:
        tag, text = element[1], unescape(element[2])
        if tag == "GeneralNote":
            return "" if labels.is_replaced_note(text, result) else element[0]
        names = gone["publication_types" if tag == "PublicationType" else "concepts"]
        return "" if labels.is_among(text, names) else element[0]

    if is_ours:
        xml = _EMPTY_LABELS.sub("", _LABEL.sub(unless_ours, xml))
    if not (result.publication_types or result.concepts):
        return xml
    own = labels.kept_by(result, gone)
    if "</BookDocument>" in xml:  # which has no notes, nor lists for these
        keywords = (_element("Keyword", k, MajorTopicYN="N") for k in marks.label_keywords(result))
        return _insert(
            xml, _group("KeywordList", keywords, ' Owner="NOTNLM"'), _AFTER_BOOK_KEYWORDS
        )
    if "<MeshHeading>" not in xml:
        types, concepts = (labels.new_labels(result, own, field) for field in LABEL_FIELDS)
        chemicals, others = _concept_elements(concepts)
        xml = _extended(
            xml, "PublicationTypeList", "".join(map(_publication_type, types)), _AFTER_TYPES
        )
        xml = _extended(xml, "ChemicalList", chemicals, _AFTER_CHEMICALS)
        xml = _extended(xml, "SupplMeshList", others, _AFTER_OTHER_CONCEPTS)
    notes = "".join(_element("GeneralNote", note) for note in labels.notes_for(result, own))
    return xml.replace("</MedlineCitation>", f"{notes}</MedlineCitation>", 1)


def _extended(xml: str, tag: str, elements: str, before: re.Pattern[str]) -> str:
    """The record with more elements in one of its lists, which it need not have yet."""
    xml = xml.replace(f"<{tag}/>", "") if elements else xml
    if not elements or not (found := before.search(xml)):
        return xml
    new = elements if found[0] == f"</{tag}" else _group(tag, elements)
    return xml[: found.start()] + new + xml[found.start() :]


def _with(xml: str, result: Indexed) -> str:
    # The DTD allows an article one MeshHeadingList, and a book none.
    if "</BookDocument>" in xml:
        return _insert(xml, _keyword_list(result), _AFTER_BOOK_KEYWORDS)
    xml = _EMPTY_LIST.sub("", xml)
    if "<MeshHeadingList" in xml:
        return _insert(xml, _keyword_list(result), _AFTER_KEYWORDS)
    xml = _insert(xml, _heading_list(result.headings), _AFTER_HEADINGS)
    note = _element("GeneralNote", marks.note_for(result))
    xml = xml.replace("</MedlineCitation>", f"{note}</MedlineCitation>", 1)
    return _with_method(xml, "" if result.reviewed else "Automated")


def _with_method(xml: str, method: str) -> str:
    """A record without this attribute claims to have been indexed by people."""
    attribute = f' IndexingMethod="{method}"' if method in ("Automated", "Curated") else ""
    return _CITATION.sub(rf"<MedlineCitation\1{attribute}", xml, count=1)


def _heading_list(headings: Sequence[Heading]) -> str:
    return _group(
        "MeshHeadingList", (f"<MeshHeading>{_heading(h)}</MeshHeading>" for h in headings)
    )


def _insert(xml: str, new: str, before: re.Pattern[str]) -> str:
    found = before.search(xml, max(xml.find("</Article>"), 0))
    place = found.start() if found else xml.rindex("<")
    return xml[:place] + new + xml[place:]


def _heading(heading: Heading) -> str:
    descriptor = _element(
        "DescriptorName", heading.name or heading.ui, UI=heading.ui, MajorTopicYN=_flag(heading)
    )
    return descriptor + "".join(
        _element("QualifierName", name, UI=QUALIFIER_IDS.get(name, ""), MajorTopicYN="N")
        for name in heading.qualifiers
    )


def _keyword_list(result: Indexed) -> str:
    tag = marks.tag_for(result)
    keywords = (_element("Keyword", f"{h} {tag}", MajorTopicYN=_flag(h)) for h in result.headings)
    return _group("KeywordList", keywords, ' Owner="NOTNLM"')


def _flag(heading: Heading) -> str:
    return "Y" if heading.major else "N"
