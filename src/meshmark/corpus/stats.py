"""What a corpus holds, and how unevenly its headings are spread."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from meshmark.article import Article
from meshmark.errors import MeshmarkError
from meshmark.mesh import Vocabulary
from meshmark.mesh.labels import label_matrix
from meshmark.metrics.bands import band_masks


@dataclass
class Statistics:
    """Counts over a corpus. Their size does not depend on the number of articles."""

    vocabulary: Vocabulary
    with_abstract: int = 0
    with_details: int = 0  # articles whose major topics and subheadings are known
    abstract_words: int = 0
    headings: Counter[int] = field(default_factory=Counter)  # articles by heading number
    unknown: Counter[str] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # articles by their number of headings
    years: Counter[int] = field(default_factory=Counter)
    journals: Counter[str] = field(default_factory=Counter)

    def add(self, article: Article) -> None:
        labels, unknown = label_matrix([article.indexing], self.vocabulary)
        self.unknown.update(unknown)
        self.headings.update(labels.columns.tolist())
        self.lengths[len(labels.columns)] += 1
        self.with_abstract += bool(article.abstract)
        self.abstract_words += len(article.abstract.split())
        self.with_details += any(heading.major is not None for heading in article.indexing)
        if article.year:
            self.years[article.year] += 1
        if article.journal:
            self.journals[article.journal] += 1

    @property
    def labelled(self) -> int:
        return self.lengths.total() - self.lengths[0]

    def commonest(self, limit: int | None = None) -> list[tuple[str, float]]:
        """Headings with their share of the labelled articles, largest first."""
        names, labelled = self.vocabulary.names, self.labelled
        return [(names[h], count / labelled) for h, count in self.headings.most_common(limit)]

    def summary(self) -> dict[str, Any]:
        counts = np.fromiter(self.headings.values(), int)
        labelled = max(self.labelled, 1)
        decades: Counter[str] = Counter()
        for year in sorted(self.years):
            decades[f"{year // 10}0s"] += self.years[year]
        return {
            "articles": self.lengths.total(),
            "with_abstract": self.with_abstract,
            "with_headings": self.labelled,
            "with_subheadings_known": self.with_details,
            "with_year": self.years.total(),
            "with_journal": self.journals.total(),
            "words_per_abstract": self.abstract_words / max(self.with_abstract, 1),
            "headings_per_article": self.headings.total() / labelled,
            "distinct_headings": len(counts),
            "headings_used_once": int((counts == 1).sum()),
            "headings_never_used": sum(
                d.indexable and number not in self.headings
                for number, d in enumerate(self.vocabulary.descriptors)
            ),
            "unknown_headings": self.unknown.total(),
            "bands": {
                name: {"headings": int(members.sum()), "uses": int(counts[members].sum())}
                for name, members in band_masks(counts / labelled).items()
            },
            "commonest_headings": dict(self.commonest(10)),
            "commonest_journals": dict(self.journals.most_common(10)),
            "commonest_unknown": dict(self.unknown.most_common(10)),
            "decades": dict(decades),
        }


def describe(articles: Iterable[Article], vocabulary: Vocabulary) -> Statistics:
    statistics = Statistics(vocabulary)
    for article in articles:
        statistics.add(article)
    if not statistics.lengths:
        raise MeshmarkError("there are no articles to describe")
    return statistics
