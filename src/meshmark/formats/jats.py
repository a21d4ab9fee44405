"""JATS XML from PubMed Central: one article or a set. Only the front matter is read."""

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from meshmark.article import Article, year_in
from meshmark.files.xml import SAFE, elements, text_of
from meshmark.formats import fields, sources
from meshmark.formats.citation import Citation
from meshmark.formats.input import InputFile
from meshmark.formats.language import first_english
from meshmark.formats.mapping import field_map
from meshmark.formats.xml_records import as_value


class Record(NamedTuple):
    xml: bytes

    def citation(self) -> Citation:
        values = as_value(etree.fromstring(self.xml, etree.XMLParser(huge_tree=True, **SAFE)))
        values = values if isinstance(values, dict) else {}
        return field_map(tuple(values), (), sources.JATS).citation(values)


def read(file: InputFile) -> Iterator[Article]:
    for article in elements(file.stream, file.name, "{*}article"):
        front = article.find("{*}front")  # not those of appended reviews and replies
        if front is None:
            raise file.error("an <article> has no <front>, so it is not JATS", article.sourceline)  # type: ignore[arg-type]
        found = _article(front)
        if file.options.keep_records:
            found.record = Record(etree.tostring(front, with_tail=False))
        yield found


def _article(front: etree._Element) -> Article:
    def select(path: str) -> list[etree._Element]:
        return front.findall("/".join("{*}" + step for step in path.split("/")))

    # Footnote marks and TeX twins of formulas are not part of the text.
    etree.strip_elements(front, "{*}xref", "{*}tex-math", "{*}object-id", with_tail=False)
    for element in front.iter("{*}break"):
        element.text = " "
    ids = {e.get("pub-id-type"): text_of(e) for e in select("article-meta/article-id")}
    pmcid = ids.get("pmcid") or ids.get("pmc", "")
    titles = select("article-meta/title-group/article-title")
    titles += select("article-meta/title-group/subtitle")
    journals = select("journal-meta/journal-id[@journal-id-type='nlm-ta']")
    journals += select("journal-meta/journal-title-group/journal-title")
    journals += select("journal-meta/journal-title")
    years = select("article-meta/pub-date/year")
    # Graphical abstracts, teasers and lay summaries have a type; the main one usually has none.
    abstracts = sorted(select("article-meta/abstract"), key=lambda e: "abstract-type" in e.attrib)
    title = ": ".join(filter(None, map(text_of, titles)))
    translated = [text_of(title) for title in front.iter("{*}trans-title")]
    abstracts[1:] = [e for e in abstracts[1:] if "abstract-type" not in e.attrib]
    abstracts += front.iter("{*}trans-abstract")
    return Article(
        id=f"PMC{pmcid}" if pmcid.isdigit() else pmcid,
        pmid=fields.pmid(ids.get("pmid", "")),
        doi=fields.doi(ids.get("doi", "")),
        title=first_english(list(filter(None, [title, *translated]))),
        abstract=first_english(list(map(_abstract, abstracts))),
        journal=text_of(journals[0]) if journals else "",
        year=year_in(text_of(years[0])) if years else None,
    )


def _abstract(abstract: etree._Element) -> str:
    for title in abstract.findall("{*}title"):  # just the word "Abstract"
        title.clear()
    for block in abstract.iter("{*}title", "{*}p"):
        label = block.tag.endswith("title") and text_of(block)[-1:].isalnum()
        block.text, block.tail = f" {block.text or ''}", f"{':' * label} {block.tail or ''}"
    return text_of(abstract)
