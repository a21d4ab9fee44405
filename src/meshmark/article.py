"""Articles, their headings, and the result of indexing one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, NamedTuple

from meshmark.errors import MeshmarkError

Status = Literal["ok", "title-only", "no-text", "not-english", "out-of-scope"]

ONLY_PREDICTIONS = "with only the headings that meshmark assigned, which no person has reviewed"

LABEL_FIELDS = "publication_types", "concepts"  # of an article, and of a result
HIGHEST_SCORE = 0.9999  # of a model: 1 is kept for what a person confirmed

# NLM's classes of supplementary concept, in the order of their numbers.
CONCEPT_KINDS = ("chemical", "protocol", "disease", "organism", "population", "anatomy")

_LONGEST_TITLE = 300  # characters; more is taken for an abstract pasted without its title
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|20)\d\d(?=\d{4}$|\D|$)")
_TEXT_FIELDS = ("id", "title", "abstract", "journal", "pmid", "doi")


class Passage(NamedTuple):
    """Text that matched a term of a heading: `getattr(article, field)[start:end]`."""

    field: Literal["title", "abstract"]
    start: int
    end: int
    text: str


class Explanation(NamedTuple):
    """Why a heading got its score. Words and sources come with their weight, largest first."""

    passages: tuple[Passage, ...]
    words: tuple[tuple[str, float], ...]
    sources: tuple[tuple[str, float], ...]


class Heading(NamedTuple):
    """A MeSH descriptor on an article, assigned by a model or read from a file.

    A file may give only the id or only the name; the other is then empty. `major` is None where
    the source records neither major topics nor subheadings, as in BioASQ's files.
    """

    ui: str
    name: str
    score: float = 1.0
    major: bool | None = None
    qualifiers: tuple[str, ...] = ()
    explanation: Explanation | None = None

    def __str__(self) -> str:
        """The heading as MEDLINE prints it: `*Myocardial Infarction/drug therapy`."""
        return "*" * bool(self.major) + "/".join((self.name or self.ui, *self.qualifiers))


class Label(NamedTuple):
    """A publication type or a supplementary concept. A file may give only its name."""

    ui: str
    name: str
    score: float = 1.0
    kind: str = ""  # of a concept, one of CONCEPT_KINDS where that is known
    explanation: Explanation | None = None

    def __str__(self) -> str:
        return self.name or self.ui


class EarlierRun(NamedTuple):
    """What a record that meshmark wrote holds, told apart by who chose it."""

    assigned: tuple[Heading, ...]  # by the model, and checked by nobody
    indexing: tuple[Heading, ...]  # by NLM or a person, if the record has any
    publication_types: tuple[Label, ...] = ()  # by the model, as are the concepts
    concepts: tuple[Label, ...] = ()


@dataclass(slots=True, kw_only=True)
class Article:
    """A bibliographic record. `headings` are those that it came with, and no model reads them.

    A missing value, such as None or NaN, is taken as empty, and the year may be text or a date.
    """

    id: str = ""
    title: str = ""
    abstract: str = ""
    journal: str = ""
    year: int | None = None
    pmid: str = ""
    doi: str = ""
    # Its authors' own, from a source that keeps those apart from MeSH.
    keywords: tuple[str, ...] = field(default=(), compare=False)
    method: str = ""  # who indexed it, if NLM says: manual, curated or automated
    headings: tuple[Heading, ...] = ()
    # Its own, and never a model's. They are None where its source does not record them.
    publication_types: tuple[Label, ...] | None = None
    concepts: tuple[Label, ...] | None = None
    # The record as its reader found it, so that a writer can keep its other fields.
    record: object = field(default=None, compare=False, repr=False)
    earlier_run: EarlierRun | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.normalise()

    def normalise(self) -> None:
        """Give each field its declared type, or raise MeshmarkError where that cannot be done."""
        if not (
            type(self.id) is type(self.title) is type(self.abstract) is str
            and type(self.journal) is type(self.pmid) is type(self.doi) is str
        ):
            for name in _TEXT_FIELDS:
                setattr(self, name, as_text(getattr(self, name), name))
        if not _are_texts(self.keywords):
            self.keywords = _as_keywords(self.keywords)
        if self.year is not None and not (type(self.year) is int and 0 <= self.year <= 9999):
            self.year = _as_year(self.year)

    @property
    def indexing(self) -> tuple[Heading, ...]:
        """The headings that NLM or a person gave it, which may be trained on and scored against."""
        return self.earlier_run.indexing if self.earlier_run else self.headings

    @property
    def predictions(self) -> tuple[Heading, ...]:
        """The headings that meshmark assigned to it earlier, or else those that it came with."""
        return self.earlier_run.assigned if self.earlier_run else self.headings

    def predicted_labels(self, field: str) -> tuple[Label, ...]:
        """The same as `predictions`, for one of LABEL_FIELDS."""
        return getattr(self.earlier_run or self, field) or ()

    @property
    def has_only_predictions(self) -> bool:
        return bool(self.earlier_run and self.earlier_run.assigned and not self.indexing)

    def without_predictions(self) -> "Article":
        """Return the article with only its real indexing as its headings."""
        if self.earlier_run is None:
            return self
        method = self.method if self.indexing else ""
        return replace(self, headings=self.indexing, method=method, earlier_run=None)

    @classmethod
    def from_text(cls, text: str, id: str = "") -> "Article":
        """Split pasted text: its first line is the title if it is short enough to be one."""
        first, _, rest = text.strip().partition("\n")
        if len(first) > _LONGEST_TITLE:
            return cls(id=id, abstract=text.strip())
        return cls(id=id, title=first.strip(), abstract=rest.strip())


@dataclass(slots=True)
class Indexed:
    """An article with the headings, publication types and concepts assigned to it, best first."""

    article: Article
    status: Status
    headings: list[Heading]
    publication_types: list[Label] = field(default_factory=list)
    concepts: list[Label] = field(default_factory=list)
    # Those of LABEL_FIELDS that nobody was asked about, so that they must not count as empty.
    unasked: tuple[str, ...] = field(default=(), repr=False)

    @property
    def id(self) -> str:
        return self.article.id

    @property
    def title(self) -> str:
        return self.article.title

    @property
    def reviewed(self) -> bool:
        """Whether a person confirmed all that it has."""
        return are_confirmed([*self.headings, *self.publication_types, *self.concepts])


def are_confirmed(headings: Sequence[Heading | Label]) -> bool:
    """A model never gives a score of 1, so that score marks what NLM or a person chose."""
    for heading in headings:
        if heading.score != 1:
            return False
    return bool(headings)


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, or pandas' NA or NaT."""
    if value is None or isinstance(value, str):
        return value is None
    if isinstance(value, Real):
        return bool(value != value)
    return type(value).__name__ in ("NAType", "NaTType")


def as_text(value: Any, name: str) -> str:
    """Return a field's value as text. `name` is the field's, for the error message."""
    if isinstance(value, str) or type(value) is int:
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, Real) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    raise MeshmarkError(f"the {name} must be text, not {type(value).__name__}")


def year_in(text: str) -> int | None:
    """Return the first year in a date such as `1998 Dec-1999 Jan`."""
    return int(found[0]) if (found := _YEAR.search(text)) else None


def _are_texts(value: Any) -> bool:
    return type(value) is tuple and (not value or all(type(item) is str for item in value))


def _as_keywords(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list | tuple) else as_text(value, "keywords").split(";")
    return tuple(text for item in listed if (text := as_text(item, "keywords").strip()))


def _as_year(value: Any) -> int | None:
    if is_missing(value):
        return None
    year = year_in(str(value).removesuffix(".0"))
    # Words such as "in press" say that the year is unknown. Any other number is a mistake.
    if year is None and (not isinstance(value, str) or re.search(r"\d", value)):
        raise MeshmarkError(f"the year must be one such as 2019, not {str(value)[:40]!r}")
    return year


@dataclass
class ResultCounts:
    """How many results have each status, and how many repeat the PMID of an earlier one."""

    statuses: Counter[str] = field(default_factory=Counter)
    repeats: int = 0

    def count(self, results: Iterable[Indexed]) -> Iterator[Indexed]:
        """Pass the results on, counting each."""
        seen: dict[int, int] = {}  # a bit a PMID, so that all of PubMed takes a few megabytes
        for result in results:
            self.statuses[result.status] += 1
            if result.article.pmid.isdecimal():
                page, bit = divmod(int(result.article.pmid[:18]), 512)
                bits = seen.get(page, 0)
                self.repeats += bits >> bit & 1
                seen[page] = bits | 1 << bit
            yield result
