"""The major topics and subheadings that training articles came with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.mesh import Vocabulary

_MAX_QUALIFIERS = 120  # MeSH has 76


@dataclass
class DetailLabels:
    """Major topics and subheadings, where the articles' source records them."""

    known: np.ndarray  # for each article
    major: Rows  # articles by headings
    pairs: Rows  # articles by `heading * len(names) + subheading`
    names: list[str]

    @classmethod
    def from_articles(
        cls, articles: Sequence[Article], vocabulary: Vocabulary, names: list[str] | None = None
    ) -> Self:
        if names is None:
            used = (q.lower() for a in articles for h in a.headings for q in h.qualifiers)
            names = sorted(q for q, _ in Counter(used).most_common(_MAX_QUALIFIERS))
        numbers = {name: number for number, name in enumerate(names)}
        major, pairs = [], []
        for article in articles:
            found = [
                (n, h)
                for h in article.headings
                if (h.major or h.qualifiers) and (n := vocabulary.resolve(h)) is not None
            ]
            major.append(sorted({n for n, h in found if h.major}))
            own = ((n, numbers.get(q.lower())) for n, h in found for q in h.qualifiers)
            pairs.append(sorted({n * len(names) + q for n, q in own if q is not None}))
        known = [any(h.major is not None for h in article.headings) for article in articles]
        return cls(np.array(known, np.bool_), Rows.from_lists(major), Rows.from_lists(pairs), names)

    def targets(self, labels: Rows) -> np.ndarray:
        """For each entry of `labels`: whether it has each subheading, then if it is major."""
        targets = np.zeros((len(labels.columns), len(self.names) + 1), np.bool_)
        targets[:, len(self.names)] = labels.within(self.major)
        headings, qualifiers = np.divmod(self.pairs.columns, max(len(self.names), 1))
        entries = self.pairs._replace(columns=headings).positions(labels)
        targets[entries[entries >= 0], qualifiers[entries >= 0]] = True
        return targets

    def take(self, which: np.ndarray) -> "DetailLabels":
        return DetailLabels(
            self.known[which], self.major.take(which), self.pairs.take(which), self.names
        )

    def only(self, articles: np.ndarray) -> Self:
        """As if nothing were known of the articles for which the mask is false."""
        return replace(self, known=self.known & articles)
