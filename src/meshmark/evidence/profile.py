"""How like the text is to a heading's definition, and to the articles that have the heading."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, prefetch
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange
from meshmark.evidence.support.cooccurrence import Cooccurrence
from meshmark.evidence.support.definitions import unit_length
from meshmark.text.analyzer import Batch

_COLUMNS = named_columns("definition", "definition share", "centroid", "centroid share")


@dataclass
class Profile(Incremental):
    @dataclass(frozen=True)
    class Settings:
        definition_words: int = 14
        centroid_words: int = 24

        def pairs(self) -> Cooccurrence:
            return Cooccurrence(0, 0.01, self.centroid_words)

    columns = names_of(_COLUMNS)

    definitions: Rows  # headings by features, in 63rds
    centroids: Rows
    width: int

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        examples, vectors = data.labels.transposed(len(data.vocabulary)), data.batch.features
        usual = vectors.to_scipy(data.analyzer.width).sum(axis=0)
        return settings.pairs().partial_fit(state, examples, vectors, usual)

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        definitions = data.definitions.largest(settings.definition_words)
        centroids = settings.pairs().gains(*states)
        return cls(_small(definitions), _small(centroids), data.analyzer.width)

    def remap(self, change: VocabularyChange) -> Self:
        words = int(np.diff(self.definitions.indptr).max())
        definitions = _small(change.definitions.largest(words))
        return replace(self, definitions=definitions, centroids=change.numbers.rows(self.centroids))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = np.empty((len(candidates.columns), len(self.columns)), np.float32)
        named = by_name(values, _COLUMNS)
        for name, profiles in (("definition", self.definitions), ("centroid", self.centroids)):
            _compare(
                batch.features,
                candidates.indptr,
                candidates.columns,
                profiles,
                self.width,
                named[name],
                named[f"{name} share"],
            )
        return candidates._replace(values=values)

    def contributions(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        _, columns, values = batch.features
        weights = np.zeros((len(headings), len(columns)), np.float32)
        for profiles in (self.definitions, self.centroids):
            own = profiles.take(headings)
            entries, places = np.nonzero(own.columns[:, None] == columns)
            weights[own.row_indices()[entries], places] += own.values[entries]
        return weights * values


def _small(rows: Rows) -> Rows:
    return rows._replace(values=np.rint(unit_length(rows).values * 63).astype(np.uint8))


@kernel
def _compare(
    features: Rows,
    indptr: np.ndarray,
    headings: np.ndarray,
    profiles: Rows,
    width: int,
    cosines: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Write the root of the cosine, and the share of the profile that the text has."""
    vector = np.zeros(width, np.float32)
    for article in range(len(indptr) - 1):
        own = range(U(features.indptr[article]), U(features.indptr[article + 1]))
        for row in range(U(indptr[article]), U(indptr[article + 1])):
            first = profiles.indptr[U(headings[row])]
            prefetch(profiles.columns, first)
            prefetch(profiles.columns, first + 16)
            prefetch(profiles.values, first)
        for i in own:
            vector[U(features.columns[i])] = features.values[i]
        for row in range(U(indptr[article]), U(indptr[article + 1])):
            heading = U(headings[row])
            cosine = share = np.float32(0)
            for j in range(U(profiles.indptr[heading]), U(profiles.indptr[heading + U(1)])):
                weight, value = np.float32(profiles.values[j]), vector[U(profiles.columns[j])]
                cosine += weight * value
                share += weight * weight * np.float32(value > 0)
            cosines[row], shares[row] = np.sqrt(cosine / 63), share / 63**2
        for i in own:
            vector[U(features.columns[i])] = 0
