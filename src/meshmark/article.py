"""Articles, their headings, and the result of indexing one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

Status = Literal["ok", "title-only", "no-text", "not-english"]

_LONGEST_TITLE = 300  # characters; more is taken for an abstract pasted without its title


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


@dataclass(slots=True, kw_only=True)
class Article:
    """A bibliographic record. `headings` is the indexing it came with, never read by a model."""

    id: str = ""
    title: str = ""
    abstract: str = ""
    journal: str = ""
    year: int | None = None
    pmid: str = ""
    doi: str = ""
    method: str = ""  # who indexed it, if NLM says: manual, curated or automated
    headings: tuple[Heading, ...] = ()
    # The record as its reader found it, so that a writer of the same format can keep every field.
    record: object = None

    @classmethod
    def from_text(cls, text: str, id: str = "") -> "Article":
        """Split pasted text: its first line is the title if it is short enough to be one."""
        first, _, rest = text.strip().partition("\n")
        if len(first) > _LONGEST_TITLE:
            return cls(id=id, abstract=text.strip())
        return cls(id=id, title=first.strip(), abstract=rest.strip())


@dataclass(slots=True)
class Indexed:
    """An article with the headings assigned to it, best first."""

    article: Article
    status: Status
    headings: list[Heading]

    @property
    def id(self) -> str:
        return self.article.id

    @property
    def title(self) -> str:
        return self.article.title


def counting(results: Iterable[Indexed], statuses: Counter[str]) -> Iterator[Indexed]:
    """Pass the results on, adding each one's status to the count."""
    for result in results:
        statuses[result.status] += 1
        yield result
