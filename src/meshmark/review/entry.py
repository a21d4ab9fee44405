"""A review, and one article in it."""

from dataclasses import dataclass, field
from typing import Literal

from meshmark.article import LABEL_FIELDS, Article, Heading, Indexed, Label, Status
from meshmark.errors import MeshmarkError

Verdict = Literal["open", "accepted", "rejected"]
Order = Literal["file", "certainty"]

# A score of 1 is kept for what a person confirmed, also after a writer has rounded it.
_HIGHEST_UNCONFIRMED = 0.99


class NotFoundError(MeshmarkError):
    """There is no such review, article or heading."""


@dataclass
class Review:
    """A file or a pasted text under review. A failed one keeps the articles read until then."""

    id: int
    name: str
    created: str
    mesh_year: int | None
    state: Literal["indexing", "ready", "failed"]
    error: str
    articles: int
    reviewed: int
    warnings: list[str]  # what the readers left out of the file


@dataclass
class Summary:
    """An article as a line in a list. `certainty` is the mean score of its suggestions."""

    position: int
    title: str
    status: Status
    certainty: float
    reviewed: bool


@dataclass
class Place:
    """Where an article stands in an order, and the positions that one goes on to."""

    rank: int
    previous: int | None
    next: int | None
    next_unreviewed: int | None  # wraps around


@dataclass
class Judged:
    """A heading and what a person made of it. `score` is None if the person added it."""

    ui: str
    name: str
    score: float | None = None
    major: bool | None = None
    qualifiers: tuple[str, ...] = ()
    verdict: Verdict = "open"


@dataclass
class JudgedLabel:
    """The same for a publication type or a supplementary concept."""

    ui: str
    name: str
    score: float | None = None
    kind: str = ""
    verdict: Verdict = "open"


@dataclass
class Entry:
    """An article under review. Marking it reviewed accepts all that is still open."""

    position: int
    article: Article
    status: Status
    reviewed: bool
    headings: list[Judged]
    publication_types: list[JudgedLabel] = field(default_factory=list)
    concepts: list[JudgedLabel] = field(default_factory=list)
    asked: tuple[str, ...] = ()  # those of LABEL_FIELDS that its model could suggest

    def result(self) -> Indexed:
        """The indexing as it stands: confirmed headings score 1, and rejected ones are gone."""
        kept = [h for h in self.headings if h.verdict != "rejected"]
        majors_known = any(h.major is not None for h in kept)
        headings = []
        for h in kept:
            major = bool(h.major) if majors_known else None
            headings.append(Heading(h.ui, h.name, self._score(h), major, h.qualifiers))
        headings.sort(key=lambda h: -h.score)
        types, concepts = self._labels(self.publication_types), self._labels(self.concepts)
        unasked = tuple(f for f in LABEL_FIELDS if f not in self.asked and not getattr(self, f))
        return Indexed(self.article, self.status, headings, types, concepts, unasked)

    def _labels(self, judged: list[JudgedLabel]) -> list[Label]:
        kept = (
            Label(j.ui, j.name, self._score(j), j.kind) for j in judged if j.verdict != "rejected"
        )
        return sorted(kept, key=lambda label: -label.score)

    def _score(self, judged: Judged | JudgedLabel) -> float:
        confirmed = self.reviewed or judged.verdict == "accepted"
        return 1.0 if confirmed else min(judged.score or 0.0, _HIGHEST_UNCONFIRMED)
