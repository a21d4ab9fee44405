"""Scoring publication types and supplementary concepts, on the articles whose records give them."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshmark.article import Article, Label
from meshmark.mesh import Vocabulary
from meshmark.mesh.publication_types import MAIN_TYPES, TYPES, type_ids
from meshmark.metrics.flat import Counts

# The measure of types takes these five together, whatever else a system assigns.
SCORED_TYPES = list(MAIN_TYPES)[:5]


class LabelCounts(NamedTuple):
    types: Counts | None  # for each article; None unless both the records and the system give them
    concepts: Counts | None
    by_type: dict[str, Counts]  # totals, by name, of the main types and any other that was assigned
    typed_articles: int
    concept_articles: int


class LabelTally:
    """Counts that grow by one article at a time."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._types, self._concepts = array("i"), array("i")
        self._by_type = {ui: [0, 0, 0] for ui in TYPES}
        self._known = [0, 0]
        self._given = [False, False]

    def add(self, article: Article, types: Sequence[Label], concepts: Sequence[Label]) -> None:
        """Count what a system gave an article against the article's own."""
        true = type_ids(article.publication_types or ())
        given = type_ids(types) if article.publication_types is not None else set()
        for ui in true | given:
            for place, found in enumerate((true & given, given, true)):
                self._by_type[ui][place] += ui in found
        self._types.extend(
            len(side.intersection(SCORED_TYPES)) for side in (true & given, given, true)
        )
        own, chosen = self._keys(article.concepts or ()), self._keys(concepts)
        chosen = chosen if article.concepts is not None else []
        hits = sum(any(keys & others for others in chosen) for keys in own)
        self._concepts.extend((min(hits, len(chosen)), len(chosen), len(own)))
        self._known[0] += article.publication_types is not None
        self._known[1] += article.concepts is not None
        self._given = [self._given[0] or bool(type_ids(types)), self._given[1] or bool(concepts)]

    def _keys(self, concepts: Sequence[Label]) -> list[frozenset[str]]:
        """The id and name of each. MEDLINE text lists descriptors among them, by name alone."""
        kept = (c for c in concepts if c.ui or self._vocabulary.find(c.name) is None)
        return list({frozenset((c.ui, c.name.casefold())) - {""} for c in kept})

    def counts(self) -> LabelCounts:
        types, concepts = (
            Counts(*np.array(numbers).reshape(-1, 3).T) if known and given else None
            for numbers, known, given in zip(
                (self._types, self._concepts), self._known, self._given, strict=True
            )
        )
        by_type = {
            TYPES[ui]: Counts(*np.array(totals))
            for ui, totals in self._by_type.items()
            if types and (totals[1] or (ui in MAIN_TYPES and totals[2]))
        }
        return LabelCounts(types, concepts, by_type, *self._known)
