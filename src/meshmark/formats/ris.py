"""RIS, as Ovid, Embase, Scopus, Cochrane, EBSCO, EndNote and Zotero write it."""

import re
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from meshmark.article import Article, EarlierRun, Indexed, year_in
from meshmark.formats import fields, headings, labels, marks, sources, tagged
from meshmark.formats.citation import Citation, citation_of
from meshmark.formats.input import InputFile
from meshmark.formats.language import englishness, first_english, without_foreign
from meshmark.formats.mapping import field_map

FIRST = f"TY{tagged.GAP}"
_LAST = rf"ER(?:  -|(?:{tagged.GAP})?(?=[ \t]*(?:\n|TY )))"
_TAG = rf"[A-Z][A-Z0-9](?:[A-Z]{{0,2}}  -|{tagged.GAP}(?!\S))"
_TEXT_TAG = rf"(?:TI|T1|AB|N2){tagged.GAP}"
_parse = tagged.parser(
    "TI T1 TT CT BT AB N2 JA J2 JO JF T2 PY Y1 DA DO DI L2 L3 UR ID AN U2 PM DB DP C2 C3 C5 N1",
    tagged.GAP,
    _TAG,
)
# EndNote writes one KW tag above all its keywords.
_parse_keywords = tagged.parser("", tagged.GAP, _TAG, lists="KW")
_parse_citation = tagged.parser(
    "TY JF T2 JO VL IS CP SP EP C7 SN LA PB PU", tagged.GAP, _TAG, lists="AU A1 KW UR L2"
)
_parse_type = tagged.parser("M3", tagged.GAP, _TAG)
_KEYWORD = re.compile(rf"\nKW{tagged.GAP}[ \t]*\S")
_TYPE_LINE = re.compile(rf"(?m)^{FIRST}.*\n?")
_NOTICE = re.compile(r"\W{0,2}(?:copyright\b|©)", re.I)
_LINKED_PMID = re.compile(
    r"(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed)/(\d+)"
    r"|&D=(?:med|prem|mes|ppez|pmnm)\w*&\S{0,40}?AN=(\d+)"  # Ovid's MEDLINE segments
)
_LABELLED_PMID = re.compile(r"(?:^|[,;] ?)(?:PMID|PUBMED|MEDLINE|NLM):? ?(\d+)\b")
_MEDLINE = re.compile(r"\b(?:pubmed|medline|nlm|cmedm)\b")
_ACCESSION = re.compile(r"Accession Number: ([^\s;]+?)\.?(?:[\s;]|$)")  # EBSCO's
# Keywords of ours that have no tag are listed in the note, since a user may add others later.
_OUR_NOTE = re.compile(
    rf"Keywords( marked [^:]*)?: ({re.escape(marks.NOTE)}|{re.escape(marks.REVIEWED_NOTE)})"
    r"(?:: ([^\n<]*))?"
)


class Record(NamedTuple):
    text: str  # up to the ER line
    has_mesh: bool  # among its keywords

    def citation(self) -> Citation:
        text = _without_ours(self.text, (marks.NOTE, marks.REVIEWED_NOTE))
        found = _parse_citation(text)
        cited = field_map(tuple(found), (), sources.RIS).citation(found)
        mesh = {h.name for h in headings.among_keywords(cited.keywords)} if self.has_mesh else ()
        others = (k for k in cited.keywords if headings.medline_heading(k).name not in mesh)
        return cited._replace(keywords=tuple(others)) if mesh else cited


def read(file: InputFile) -> Iterator[Article]:
    for record, notes in tagged.records(file, FIRST, _LAST, _TAG, _TEXT_TAG):
        found = _parse(record)
        database = _database(found, notes)
        doi_links = (link for link in found.all("L2", "UR") if "doi.org/" in link)
        article = Article(
            id=_own_id(found, database),
            pmid=_pmid(found, notes, database),
            doi=fields.doi(found.first("DO", "DI", "L3") or next(doi_links, "")),
            title=_title(found),
            abstract=_abstract(found),
            journal=found.first("JA", "J2", "JO", "JF", "T2"),
            year=year_in(found.first("PY", "Y1", "DA")),
        )
        if "meshmark" in record:
            _read_earlier_run(article, record, database)
            labels.sort_out(article, found.all("N1"))
        elif database == "medline":
            article.headings = headings.among_keywords(_keywords(record))
        if file.options.keep_records:
            article.record = Record(record, database == "medline")
        yield article


def _keywords(record: str) -> list[str]:
    listed = _parse_keywords(record).all("KW")
    return headings.split_cell(listed[0]) if len(listed) == 1 else listed


def _title(found: tagged.Fields) -> str:
    titles = found.all("TI", "T1", "TT") or [found.first("CT", "BT")]
    # TT is the English title in some databases, and the original one in others.
    if len(titles) > 1 and englishness(titles[0]) == 0 < englishness(titles[-1]):
        return titles[-1] if "TT" in found and titles[0][0] != "[" else titles[0]
    return first_english(titles)


def _abstract(found: tagged.Fields) -> str:
    """A repeated field holds further sections, a translation or, in CINAHL, a copyright notice."""
    parts = found.all("AB", "N2")
    if len(parts) < 2:
        return "".join(parts)
    kept = without_foreign([part for part in parts if not _NOTICE.match(part)] or parts)
    joined = (
        " ".join(p for p in dict.fromkeys(found.all(tag)) if p in kept) for tag in ("AB", "N2")
    )
    return max(joined, key=len)


def _database(found: tagged.Fields, notes: str) -> str:
    """Which database the record is from, where that decides what its numbers and keywords are."""
    origin = " ".join(found.all("DB", "DP")).lower()
    links = " ".join([*found.all("UR", "L2"), notes])
    if "embase" in origin or "embase" in links[: len(links) - len(notes)].lower():
        return "embase"
    if "scopus" in origin:
        return "scopus"
    if _MEDLINE.search(origin) or any(ovid for _, ovid in _LINKED_PMID.findall(links)):
        return "medline"
    return ""


def _own_id(found: tagged.Fields, database: str) -> str:
    if own := found.first("ID", "AN"):
        return own
    if database == "embase":
        return found.first("U2")
    accession = _ACCESSION.search(" ".join(found.all("N1")))
    return accession[1] if accession else ""


def _pmid(found: tagged.Fields, notes: str, database: str) -> str:
    """Each database has its own place for it, which others use for other numbers."""
    places = ["PM", {"embase": "C5", "scopus": "C2", "medline": "AN", "": ""}[database]]
    # EndNote writes TI, and its row number as ID.
    if (
        database == "medline"
        and "T1" in found
        and "ovid" in " ".join(found.all("DB", "DP")).lower()
    ):
        places.append("ID")
    numbers = found.all(*places)
    for text in found.all("AN", "C3", "N1"):
        numbers += _LABELLED_PMID.findall(text)
    numbers += map("".join, _LINKED_PMID.findall(" ".join([*found.all("UR", "L2"), notes])))
    return next(filter(None, map(fields.pmid, numbers)), "")


def _untagged(record: str, note: str) -> list[str]:
    """The keywords that this note says are meshmark's, though they have no tag."""
    for marked, said, listed in _OUR_NOTE.findall(record):
        if said == note and not marked:
            ours = set(listed.replace("&amp;", "&").strip().split("; "))
            return [k for k in _keywords(record) if k in ours or not (listed or marks.TAG in k)]
    return []


def _read_earlier_run(article: Article, record: str, database: str) -> None:
    keywords = _keywords(record)
    assigned, reviewed = _untagged(record, marks.NOTE), _untagged(record, marks.REVIEWED_NOTE)
    own = [k for k in keywords if marks.TAG not in k and k not in assigned]
    article.headings = (
        (headings.among_keywords(own) if database == "medline" else ())
        or marks.tagged_headings(keywords, marks.REVIEWED_TAG)
        or tuple(map(headings.medline_heading, reviewed))
    )
    ours = marks.tagged_headings(keywords, marks.TAG) or map(headings.medline_heading, assigned)
    if listed := tuple(ours):
        article.earlier_run = EarlierRun(listed, article.headings)


def _without_ours(record: str, replaced: tuple[str, ...]) -> str:
    """The record less the keywords and notes that have these marks."""
    if "meshmark" not in record:
        return record
    ours = {keyword for note in replaced for keyword in _untagged(record, note)}
    noted = labels.noted(_parse(record).all("N1"))
    gone = [note for note in noted if marks.REVIEWED_NOTE in replaced or not note.reviewed]
    types = {"; ".join(note.names) for note in gone if note.added.issuperset(note.names)}

    def is_ours(tag: str, text: str) -> bool:
        if tag == "KW":
            return text in ours or text.endswith(replaced)
        if tag == "M3":
            return text in types
        if tag == "N1" and (listed := labels.noted([text])):
            return listed[0] in gone
        return tag == "N1" and any(note in replaced for _, note, _ in _OUR_NOTE.findall(text))

    return tagged.without_lines(record, _TAG, is_ours)


def write(results: Iterable[Indexed], stream: IO[bytes]) -> None:
    for result in results:
        kept = result.article.record
        if isinstance(kept, Record):
            record = _type_first(_without_ours(kept.text, marks.replaced_by(result)) + "\n")
        else:
            record = _new(result.article)
        if names := [fields.printable(str(heading)) for heading in result.headings]:
            # Reference managers keep one list of keywords, in which ours must stay recognisable.
            if _KEYWORD.search(record):
                tag = marks.tag_for(result)
                record += "".join([f"KW  - {name} {tag}\n" for name in names])
                record += _field("N1", f"Keywords marked {tag}: {marks.note_for(result)}")
            else:
                record += "".join([f"KW  - {name}\n" for name in names])
                record += _field("N1", f"Keywords: {marks.note_for(result)}: {'; '.join(names)}")
        stream.write(f"{record}{_label_fields(record, result)}ER  - \n\n".encode())


def _label_fields(record: str, result: Indexed) -> str:
    """Types go into M3, the type of work, unless the record has its own. Concepts are keywords."""
    if not (result.publication_types or result.concepts):
        return ""
    own = _parse_type(record).all("M3")
    added = [("KW", keyword) for keyword in marks.label_keywords(result, types=bool(own))]
    if result.publication_types and not own:
        added.append(("M3", labels.cell(result.publication_types)))
    had = Article(publication_types=labels.from_value("; ".join(own)))
    added += [("N1", note) for note in labels.notes_for(result, had)]
    return "".join(_field(*field) for field in added)


def _type_first(record: str) -> str:
    """Most programs see no record that does not start with its type."""
    if record.startswith("TY"):
        return record
    found = _TYPE_LINE.search(record)
    return found[0] + record.replace(found[0], "", 1) if found else _field("TY", "JOUR") + record


def _field(tag: str, value: str) -> str:
    return f"{tag}  - {fields.printable(value)}\n"


def _new(article: Article) -> str:
    cited = citation_of(article)
    first_page, _, last_page = cited.pages.partition("-")
    pubmed = article.pmid and f"https://pubmed.ncbi.nlm.nih.gov/{article.pmid}/"
    values = [
        ("TY", cited.ris_type),
        ("ID", article.id),
        ("TI", article.title),
        *(("AU", author) for author in cited.authors),
        ("AB", article.abstract),
        ("JO", article.journal),
        ("T2", cited.journal if cited.journal != article.journal else ""),
        ("PY", str(article.year or "")),
        ("VL", cited.volume),
        ("IS", cited.issue),
        ("SP", first_page),
        ("EP", last_page),
        ("SN", cited.issn),
        ("PB", cited.publisher),
        ("LA", cited.language),
        ("DO", article.doi),
        ("AN", article.pmid),
        ("DB", "MEDLINE" if article.pmid and article.indexing else ""),
        ("UR", pubmed),
        ("UR", cited.url if cited.url != pubmed else ""),
        *(("KW", str(heading)) for heading in article.indexing),
        *(("KW", keyword) for keyword in cited.keywords),
    ]
    return "".join(_field(tag, value) for tag, value in values if value)
