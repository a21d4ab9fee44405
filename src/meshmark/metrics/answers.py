"""A system's answers laid beside the true headings, as matrices over one vocabulary."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.article import ONLY_PREDICTIONS, Article, Heading, Label
from meshmark.errors import MeshmarkError
from meshmark.mesh import Vocabulary
from meshmark.metrics.flat import Counts
from meshmark.metrics.labels import LabelCounts, LabelTally


class Answer(NamedTuple):
    """What a system said of an article that carries its true headings."""

    article: Article
    assigned: Sequence[Heading] | None  # None for no answer at all
    candidates: Sequence[Heading] | None = None  # all that it scored, if more than it assigned
    publication_types: Sequence[Label] = ()
    concepts: Sequence[Label] = ()


class DetailCounts(NamedTuple):
    """Each article's counts of major topics or of heading/subheading pairs."""

    counts: Counts
    known: np.ndarray  # whether the article's record gives them; if not, its counts are 0


@dataclass(frozen=True)
class Answers:
    """One row an article. The values of `assigned` and `candidates` are scores, best first."""

    vocabulary: Vocabulary
    ids: list[str]
    pmids: list[str]
    titles: list[str]
    truth: Rows
    assigned: Rows
    candidates: Rows | None  # None for a system that gives no scores
    major: DetailCounts | None  # None unless both the records and the system give them
    pairs: DetailCounts | None
    missing: int  # articles with no answer, whose headings all count as missed
    unlabelled: int  # articles left out for having no known heading
    predicted: int  # articles left out for having only meshmark's own headings
    unknown_true: Counter[str]  # headings left out for not being in the vocabulary
    unknown_assigned: Counter[str]
    labels: LabelCounts

    @classmethod
    def collect(
        cls, answers: Iterable[Answer], vocabulary: Vocabulary, *, scored: bool = True
    ) -> "Answers":
        """Go through the answers once, keeping numbers and titles but no abstracts."""
        truth, assigned, candidates = (_Side(vocabulary) for _ in range(3))
        ids, pmids, titles, missing, unlabelled, predicted = [], [], [], 0, 0, 0
        details = array("i")
        gives_details = False
        labels = LabelTally(vocabulary)
        for article, chosen, ranked, types, concepts in answers:
            true = truth.resolve(article.indexing)
            if not true:
                predicted += article.has_only_predictions
                unlabelled += not article.has_only_predictions
                continue
            missing += chosen is None
            given = assigned.resolve(chosen or ())
            truth.append(true)
            assigned.append(given)
            candidates.append(given if ranked is None else candidates.resolve(ranked))
            labels.add(article, types, concepts)
            ids.append(article.id)
            pmids.append(article.pmid)
            titles.append(article.title)
            details.extend(_detail_counts(true, given))
            gives_details = gives_details or _has_details(given)
        if predicted and not ids:
            raise MeshmarkError(
                f"there is no real indexing to score against, but {predicted:,} articles "
                f"{ONLY_PREDICTIONS}; to score those, give their file as --predictions"
            )
        known, *columns = np.array(details).reshape(-1, 7).T
        usable = gives_details and known.any()
        return cls(
            vocabulary,
            ids,
            pmids,
            titles,
            truth.rows(),
            assigned.rows(),
            candidates.rows() if scored else None,
            DetailCounts(Counts(*columns[:3]), known > 0) if usable else None,
            DetailCounts(Counts(*columns[3:]), known > 0) if usable else None,
            missing,
            unlabelled,
            predicted,
            truth.unknown,
            assigned.unknown,
            labels.counts(),
        )

    def __len__(self) -> int:
        return len(self.ids)


Resolved = list[tuple[int, Heading]]


class _Side:
    """A matrix of headings that grows by one article at a time."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.unknown: Counter[str] = Counter()
        self.indptr, self.columns, self.scores = array("q", [0]), array("i"), array("f")

    def resolve(self, headings: Iterable[Heading]) -> Resolved:
        found = []
        for heading in headings:
            number = self.vocabulary.resolve(heading)
            if number is None:
                self.unknown[heading.name or heading.ui] += 1
            else:
                found.append((number, heading))
        return found

    def append(self, headings: Resolved) -> None:
        # A heading may come twice: under two old names, or once for each subheading.
        scores: dict[int, float] = {}
        for number, heading in sorted(headings, key=lambda pair: -pair[1].score):
            scores.setdefault(number, heading.score)
        self.columns.extend(scores)
        self.scores.extend(scores.values())
        self.indptr.append(len(self.columns))

    def rows(self) -> Rows:
        return Rows(np.array(self.indptr), np.array(self.columns), np.array(self.scores))


def _has_details(headings: Resolved) -> bool:
    return any(heading.major is not None for _, heading in headings)


def _detail_counts(true: Resolved, given: Resolved) -> list[int]:
    """Whether the record has details, then the `Counts` of major topics and of pairs."""
    if not _has_details(true):
        return [0] * 7
    major = [{n for n, heading in side if heading.major} for side in (true, given)]
    pairs = [{(n, q.casefold()) for n, h in side for q in h.qualifiers} for side in (true, given)]
    return [1, *_overlap(*major), *_overlap(*pairs)]


def _overlap(true: set, given: set) -> tuple[int, int, int]:
    return len(true & given), len(given), len(true)
