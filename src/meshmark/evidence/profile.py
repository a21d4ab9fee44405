"""How like the text is to a heading's definition, and to the articles that have the heading."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.evidence.base import Change, Memory, Streamed, TrainingSet
from meshmark.evidence.cooccurrence import Cooccurrence
from meshmark.evidence.definitions import unit_length
from meshmark.kernels import U, kernel, prefetch
from meshmark.sparse import Rows
from meshmark.text.analyzer import Batch


@dataclass
class Profile(Streamed):
    @dataclass(frozen=True)
    class Settings:
        definition_words: int = 14
        centroid_words: int = 24

        def pairs(self) -> Cooccurrence:
            return Cooccurrence(0, 0.01, self.centroid_words)

    columns = ("definition", "definition share", "centroid", "centroid share")

    definitions: Rows  # headings by features, in 63rds
    centroids: Rows
    width: int

    @classmethod
    def learn(cls, data: TrainingSet, settings: Settings, memory: Memory) -> Memory:
        examples, vectors = data.labels.transposed(len(data.vocabulary)), data.batch.features
        usual = vectors.to_scipy(data.analyzer.width).sum(axis=0)
        return settings.pairs().learn(memory, examples, vectors, usual)

    @classmethod
    def conclude(cls, data: TrainingSet, settings: Settings, *memories: Memory) -> Self:
        definitions = data.definitions.largest(settings.definition_words)
        centroids = settings.pairs().gains(*memories)
        return cls(_small(definitions), _small(centroids), data.analyzer.width)

    def moved(self, change: Change) -> Self:
        words = int(np.diff(self.definitions.indptr).max())
        definitions = _small(change.definitions.largest(words))
        return replace(self, definitions=definitions, centroids=change.numbers.rows(self.centroids))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = np.empty((len(candidates.columns), len(self.columns)), np.float32)
        for column, profiles in ((0, self.definitions), (2, self.centroids)):
            _compare(
                batch.features,
                candidates.indptr,
                candidates.columns,
                profiles,
                self.width,
                values,
                column,
            )
        return candidates._replace(values=values)

    def reasons(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        _, columns, values = batch.features
        weights = np.zeros((len(headings), len(columns)), np.float32)
        for profiles in (self.definitions, self.centroids):
            own = profiles.take(headings)
            entries, places = np.nonzero(own.columns[:, None] == columns)
            weights[own.owners()[entries], places] += own.values[entries]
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
    values: np.ndarray,
    column: int,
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
            values[row, column], values[row, column + 1] = np.sqrt(cosine / 63), share / 63**2
        for i in own:
            vector[U(features.columns[i])] = 0
