"""MEDLINE text, which PubMed saves as its "PubMed" format, and PubMed and ERIC as .nbib."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import IO, NamedTuple

from meshmark.article import LABEL_FIELDS, Article, Indexed, Label, year_in
from meshmark.formats import fields, labels, marks, sources, tagged
from meshmark.formats.citation import Citation, as_person, citation_of, own_types
from meshmark.formats.headings import REGISTRY_NUMBER, medline_heading
from meshmark.formats.input import InputFile
from meshmark.formats.language import first_english
from meshmark.formats.mapping import field_map

FIRST = r"PMID ?- ?\d*[ \t]*\n|OWN - [A-Z]+[ \t]*\n"

_GAP = rf"(?:-|{tagged.GAP})"
_TAG = rf"[A-Z]{{2,4}}{_GAP}(?!\S)"
_parse = tagged.parser(
    "PMID OID TI TT BTI AB OAB OABL TA JT DP AID LID MH PT RN OT OTO", _GAP, _TAG
)
_parse_marks = tagged.parser("GN OT", _GAP, _TAG)
_parse_citation = tagged.parser("FAU AU CN JT VI IP PG OT IS ISSN LA PB PT", _GAP, _TAG)
_STRAY = re.compile(r"\n(?:TI|AB)  -")
_LINE = re.compile(r"(\S.{0,81}(?= |$)|\S+)")  # NLM's lines hold 82 characters after the tag
_WRAPPED = r"(?:\n {6}.*)*"
_HEADING_FIELD = re.compile(rf"\nMH{_GAP}.*{_WRAPPED}")
_MARKABLE_FIELD = re.compile(rf"\n(?:OT|GN){_GAP}(.*{_WRAPPED})")
_LABEL_FIELD = re.compile(rf"\n(PT|RN|GN){_GAP}(.*{_WRAPPED})")
_SUBSTANCE = re.compile(rf"{REGISTRY_NUMBER} \((.+)\)")
_EMPTY_OWNER = re.compile(r"\nOTO - NOTNLM(?!\nOT )")


class Record(NamedTuple):
    text: str

    def citation(self) -> Citation:
        found = _parse_citation(self.text)
        if "FAU" in found:
            found["FAU"] += found.all("CN")
        return field_map(tuple(found), (), sources.MEDLINE).citation(found)


def read(file: InputFile) -> Iterator[Article]:
    # A record without a PMID starts with its owner, who otherwise comes second.
    owner = "ERIC" if re.search(r"(?m)^PMID ?-", file.start) else ""
    for line, record in file.blocks(re.compile(rf"\n(?=PMID ?-|OWN - {owner})")):
        if not record.startswith(("PMID", "OWN")):
            if _STRAY.search(record):
                raise file.error("the first record has no PMID line")
            continue
        found = _parse(record)
        if len(found.all("TI")) > 1:
            raise file.error("a record has two titles; is a PMID line missing?", line)
        ids = (v for v in found.all("AID", "LID") if v.endswith("[doi]") or "doi.org/" in v)
        other = found.first("OAB") if found.first("OABL") in ("", "eng") else ""
        own_id = found.first("OID")
        article = Article(
            id="" if ": " in own_id else own_id,  # NLM's have a prefix, and are other databases'
            pmid=fields.pmid(found.first("PMID")),
            doi=fields.doi(next(ids, "")),
            title=found.first("TI", "TT", "BTI"),
            abstract=first_english(list(filter(None, (" ".join(found.all("AB")), other)))),
            journal=found.first("TA", "JT", "BTI"),
            year=year_in(found.first("DP")),
            headings=tuple(map(medline_heading, found.all("MH"))),
            record=Record(record) if file.options.keep_records else None,
        )
        if "OT" in found and set(found.all("OTO")) <= {"NOTNLM"}:  # other owners are indexers
            article.keywords = marks.without_ours(found.all("OT"))
        if "PT" in found or "RN" in found:
            types = tuple(map(_publication_type, found.all("PT")))
            article.publication_types = types or None
            article.concepts = _concepts(found.all("RN"), article)
        if "meshmark" in record:
            marked = _parse_marks(record)
            marks.sort_out(article, marked.all("GN"), marked.all("OT"))
        yield article


@lru_cache(maxsize=1024)
def _publication_type(name: str) -> Label:
    return Label("", name)


@lru_cache(maxsize=1 << 14)
def _registered(text: str) -> Label:
    """A substance has a registry number, or 0, and any other concept has only its name."""
    found = _SUBSTANCE.fullmatch(text)
    return Label("", found[1], kind="chemical") if found else Label("", text)


def _concepts(listed: list[str], article: Article) -> tuple[Label, ...]:
    """The substances that are among the record's headings too are descriptors."""
    headings = {heading.name for heading in article.headings} if listed else ()
    return tuple(label for label in map(_registered, listed) if label.name not in headings)


def _label_fields(types: Iterable[Label], concepts: Iterable[Label]) -> list[tuple[str, str]]:
    registered = (f"0 ({c})" if c.kind in ("", "chemical") else str(c) for c in concepts)
    return [*(("PT", str(label)) for label in types), *(("RN", text) for text in registered)]


def _with_labels(record: str, result: Indexed) -> str:
    """The record with a result's types and concepts in place of an earlier run's."""
    gone = labels.replaced(_parse_marks(record).all("GN") if "meshmark" in record else (), result)

    def unless_ours(field: re.Match[str]) -> str:
        text = fields.squeeze(field[2])
        is_ours = {
            "PT": labels.is_among(text, gone["publication_types"]),
            "RN": labels.is_among(_registered(text).name, gone["concepts"]),
            "GN": labels.is_replaced_note(text, result),
        }
        return "" if is_ours[field[1]] else field[0]

    if "meshmark" in record:
        record = _LABEL_FIELD.sub(unless_ours, record)
    if not (result.publication_types or result.concepts):
        return record
    own = labels.kept_by(result, gone)
    if not isinstance(result.article.record, Record):
        own.publication_types = tuple(map(_publication_type, _parse(record).all("PT")))
    added = [("GN", note) for note in labels.notes_for(result, own)]
    if not _HEADING_FIELD.search(record):
        added[:0] = _label_fields(*(labels.new_labels(result, own, f) for f in LABEL_FIELDS))
    return record + "".join(_field(*field) for field in added)


def write(results: Iterable[Indexed], stream: IO[bytes]) -> None:
    for result in results:
        kept = result.article.record
        record = (
            _cleared(kept.text.rstrip(), result)
            if isinstance(kept, Record)
            else _new(result.article)
        )
        record = _with_labels(record, result)
        if result.headings and result.article.indexing and _HEADING_FIELD.search(record):
            tag = marks.tag_for(result)
            record += _field("OTO", "NOTNLM")
            record += "".join(_field("OT", f"{heading} {tag}") for heading in result.headings)
        elif result.headings:
            record += "".join(_field("MH", str(heading)) for heading in result.headings)
            record += _field("GN", marks.note_for(result))
        stream.write(f"{record}\n".encode())


def _cleared(record: str, result: Indexed) -> str:
    """The record less the headings of an earlier run that this result replaces."""
    if "meshmark" in record:
        replaced = marks.replaced_by(result)
        if any(note in replaced for note in _parse_marks(record).all("GN")):
            record = _HEADING_FIELD.sub("", record)
        record = _MARKABLE_FIELD.sub(
            lambda field: "" if fields.squeeze(field[1]).endswith(replaced) else field[0], record
        )
        record = _EMPTY_OWNER.sub("", record)
    return record + "\n"


def _field(tag: str, value: str) -> str:
    value = fields.printable(value)
    lines = value.strip() if len(value) <= 82 else "\n      ".join(_LINE.findall(value))
    return f"{tag:4}- {lines}\n"


def _new(article: Article) -> str:
    cited = citation_of(article)
    values = [
        ("IS", cited.issn),
        ("VI", cited.volume),
        ("IP", cited.issue),
        ("DP", str(article.year or "")),
        ("TI", article.title),
        ("PG", cited.pages),
        ("AB", article.abstract),
        *(field for author in cited.authors for field in _author_fields(author)),
        ("LA", cited.language),
        *_label_fields(own_types(article, cited), article.concepts or ()),
        ("PB", cited.publisher),
        ("TA", article.journal),
        ("JT", cited.journal or article.journal),
        *(("MH", str(heading)) for heading in article.indexing),
        ("OTO", "NOTNLM" if cited.keywords else ""),
        *(("OT", keyword) for keyword in cited.keywords),
        ("OID", "" if article.id in (article.pmid, article.doi) else article.id),
        ("AID", article.doi and f"{article.doi} [doi]"),
    ]
    # The PMID line opens a record, so it is there even when empty.
    return _field("PMID", article.pmid) + "".join(_field(*field) for field in values if field[1])


def _author_fields(author: str) -> list[tuple[str, str]]:
    if person := as_person(author):
        return [("FAU", author), ("AU", f"{person.family} {person.initials}")]
    return [("CN", author)]
