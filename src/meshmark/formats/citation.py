"""What a reference needs beside its title and abstract, in a form that every writer takes."""

import re
from typing import Any, NamedTuple

from meshmark.article import Article, Label, year_in
from meshmark.formats import fields, nested


class Citation(NamedTuple):
    authors: tuple[str, ...] = ()  # people as "Family, Given"
    journal: str = ""  # in full, where the article has its abbreviation
    volume: str = ""
    issue: str = ""
    pages: str = ""
    keywords: tuple[str, ...] = ()
    issn: str = ""
    url: str = ""
    language: str = ""
    publisher: str = ""
    types: tuple[str, ...] = ()

    @property
    def ris_type(self) -> str:
        listed = " ".join(self.types)
        return next((k.ris for k in _KINDS if k.name in listed), _KINDS[0].ris)


NO_CITATION = Citation()


def citation_of(article: Article) -> Citation:
    """Return the bibliographic fields of an article that was read with its record."""
    work_out = getattr(article.record, "citation", None)
    cited = work_out() if work_out else NO_CITATION
    own = article.publication_types  # which, unlike its record, has none of meshmark's
    names = cited.types if own is None else tuple(map(str, own))
    return cited if names == cited.types else cited._replace(types=names)


def own_types(article: Article, cited: Citation) -> tuple[Label, ...]:
    """Return an article's publication types, with their ids if it has those."""
    return article.publication_types or tuple(Label("", name) for name in cited.types)


class _Kind(NamedTuple):
    name: str
    ris: str
    pattern: str


_KINDS = (
    _Kind("Journal Article", "JOUR", r"^(?:e?jour|article|journal.?article|article.journal)$"),
    _Kind("Book Chapter", "CHAP", r"chap|book.?section|incollection|inbook"),
    _Kind("Conference Paper", "CPAPER", r"^conf|cpaper|proceedings|paper.conference"),
    _Kind("Book", "BOOK", r"^e?book$|monograph"),
    _Kind("Thesis", "THES", r"^thes|thesis$|dissertation"),
    _Kind("Technical Report", "RPRT", r"^(?:rprt|report|techreport)$"),
    _Kind("Dataset", "DATA", r"^data ?(?:set)?$"),
    _Kind("Preprint", "UNPB", r"preprint|posted.content|^unp"),
)


def kind_of(name: str) -> str:
    """The common name for a kind of publication, which each source words in its own way."""
    return next((kind.name for kind in _KINDS if re.search(kind.pattern, name, re.I)), "")


_GROUP = re.compile(
    r"\b(?:group|consortium|committee|collaborat\w+|investigators|society|association|institute"
    r"|university|organi[sz]ation|team|network|council|study|trial|cent(?:er|re)s?|of|for)\b",
    re.I,
)
_INITIALS = re.compile(r"(.+?) ((?:[A-Z]\.?-? ?){1,4})(?:,? (Jr\.?|Sr\.?|\d\w\w))?")
_ASIDE = re.compile(r" ?\((?:\d+,? ?)+\)")  # Scopus's author ids, and PubMed's addresses
_NAME_KEYS = {
    "family": ("family", "familyname", "lastname", "surname"),
    "given": ("given", "givenname", "givennames", "forename", "firstname", "initials"),
    "whole": ("", "name", "fullname", "collectivename", "literal", "displayname", "value"),
}


def split_authors(text: str) -> list[str]:
    """The names in one field, however they are separated."""
    names = re.split(r"\s*(?:[;\n]|\|+)\s*", text.strip())
    if len(names) == 1 and not (_GROUP.search(text) and text.count(",") < 2):
        names = text.split(" and ")
    if len(names) == 1:
        listed = [name.strip() for name in _ASIDE.sub("", text).split(",")]
        # "Griffin DK, Larkin DM" lists two people, and "van Dam, Anna M" names one.
        if _INITIALS.fullmatch(listed[0]) or (len(listed) > 2 and all(" " in n for n in listed)):
            names = listed
    return [name for name in names if name]


def author_name(author: Any) -> str:
    """A name as "Family, Given", from text in either order or from an object with its parts."""
    if isinstance(author, dict):
        parts = {nested.key(str(name)): part for name, part in author.items()}
        family, given, author = (
            next((parts[k] for k in keys if parts.get(k) and isinstance(parts[k], str)), "")
            for keys in _NAME_KEYS.values()
        )
        if family:
            return f"{family}, {given}" if given else family
    name = fields.squeeze(_ASIDE.sub("", str(author)))
    if "," in name or _GROUP.search(name):
        return name
    if found := _INITIALS.fullmatch(name):
        return f"{found[1]}, {found[2].strip()}" + (f", {found[3]}" if found[3] else "")
    given, _, family = name.rpartition(" ")
    return f"{family}, {given}" if given else name


class Person(NamedTuple):
    family: str
    given: str
    initials: str


def as_person(author: str) -> Person | None:
    """The parts of a name, or None for a group's."""
    family, comma, given = author.partition(",")
    if not comma or _GROUP.search(author):
        return None
    words = re.findall(r"[^\W\d]+", given.partition(",")[0])
    initials = "".join(word if word.isupper() and len(word) < 4 else word[0] for word in words)
    return Person(family.strip(), given.strip(), initials.upper())


class Reference(NamedTuple):
    journal: str = ""
    year: int | None = None
    volume: str = ""
    issue: str = ""
    pages: str = ""


_REFERENCES = [
    re.compile(pattern)
    for pattern in (
        # PubMed: J Test. 2019 Jul;4(2):1-9.
        r"(?P<journal>.+?)\.\s+(?P<year>\d{4})\b[^;:.]*(?:;(?P<volume>[^(:.]*)"
        r"(?:\((?P<issue>[^)]*)\))?)?(?::(?P<pages>[^. ]+))?(?:\.|$)",
        # Ovid MEDLINE: J Test. 4(2):1-9, 2021 Jun.
        r"(?P<journal>.+?)\. (?P<volume>\d[^(:,]*)(?:\((?P<issue>[^)]*)\))?"
        r"(?::(?P<pages>[^, ]+))?, (?P<year>\d{4})",
        # Ovid Embase and PsycInfo: J Test. 4 (2) (pp 1-9), 2021.
        r"(?P<journal>.+?)\. (?:Conference: .*?\. )?(?:Vol\.)?(?P<volume>\d+) ?"
        r"(?:\((?P<issue>(?!pp|no p)[^)]*)\))? ?(?:\((?:pp (?P<pages>[^)]*)|no pagination)\))?"
        r",\D{0,12}(?P<year>\d{4})",
        # Open Journal Systems: J Test; Vol. 4 No. 2 (2021); 1-9
        r"(?P<journal>[^;]+); Vol\.? (?P<volume>\w+),? (?:No\.? (?P<issue>\w+))?[^;]*?"
        r"\((?P<year>\d{4})\)(?:[^;]*; (?P<pages>\S+))?",
        # Embase: J Test (2021) 4:2 (1-9).
        r"(?P<journal>.+?) \((?P<year>\d{4})\)(?: (?P<volume>\w+)(?::(?P<issue>[\w-]+))?)?"
        r"(?: \((?P<pages>[^)]*)\))?",
    )
]
_LONGEST_REFERENCE = 500


def parse_reference(text: str) -> Reference:
    """Take apart a line that cites an article's place in a journal."""
    text = fields.squeeze(text[:_LONGEST_REFERENCE])
    for pattern in _REFERENCES:
        if found := pattern.match(text):
            parts = {name: part.strip() for name, part in found.groupdict("").items()}
            year = year_in(parts["year"])
            return Reference(
                parts["journal"], year, parts["volume"], parts["issue"], parts["pages"]
            )
    return Reference(text.partition(". ")[0].rstrip("."), year_in(text.partition(". ")[2]))
