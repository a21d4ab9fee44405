"""A bag-of-words network that places articles and headings in one space.

A heading's vector is its own plus those of its definition's words and of its parents, so a heading
with few articles or none still lands near its subject.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.evidence.base import Change, Memory, Streamed, TrainingSet
from meshmark.evidence.definitions import unit_length
from meshmark.evidence.vectors import Table, Vectors
from meshmark.kernels import U, kernel, prefetch
from meshmark.settings import Count, Share
from meshmark.sparse import Rows
from meshmark.text.analyzer import Batch

_INHERITED = 0.7  # of a parent's own vector


@dataclass
class Embedding(Streamed):
    @dataclass(frozen=True)
    class Settings:
        dimensions: Count = 128
        features: Count = 40_000  # the commonest
        epochs: Count = 5  # over one shard; each of many gets fewer
        batch: Count = 256
        negatives: int = 512  # random headings, beside those of the batch's other articles
        rate: float = 0.08
        dropout: Share = 0.3
        definition_words: int = 10

    columns = ("score", "cosine", "lead")

    features: Vectors
    headings: Vectors

    @classmethod
    def learn(cls, data: TrainingSet, settings: Settings, memory: Memory) -> Memory:
        done, shards = int(memory.get("shards", 0)), len(data.shards) or 1
        rng = np.random.default_rng([data.seed, done])
        width, count = min(settings.features, data.analyzer.width), len(data.vocabulary)
        articles = data.batch.features.where(data.batch.features.columns < width)
        parts = _heading_parts(data, width, settings.definition_words)
        if memory:
            table = Table(memory["vectors"], memory["squares"])
        else:
            table = Table(np.zeros((width + count, settings.dimensions), np.float32))
            table.vectors[:width] = rng.standard_normal((width, settings.dimensions), "f4") * 0.1
        weights = np.sqrt(data.weights).astype(np.float32)
        # A small corpus needs more passes to make as many steps.
        least = min(40, 200 * settings.batch // (shards * len(weights)))
        epochs = max(math.ceil(settings.epochs / math.sqrt(shards)), least)
        for epoch in range(epochs):
            rate = settings.rate * (1 - 0.5 * (done + epoch / epochs) / shards)
            order = rng.permutation(len(weights))
            for start in range(0, len(order), settings.batch):
                chosen = order[start : start + settings.batch]
                texts = articles.take(chosen).dropout(settings.dropout, rng)
                labels = data.labels.take(chosen)
                drawn = np.concatenate(
                    [labels.columns, rng.integers(count, size=settings.negatives)]
                )
                pool, places = np.unique(drawn, return_inverse=True)
                headings = parts.take(pool)
                left, right = table.combine(texts), table.combine(headings)
                errors = _softmax_errors(left @ right.T, labels, places, weights[chosen])
                table.update(texts, errors @ right, rate)
                table.update(headings, errors.T @ left, rate)
        return {"vectors": table.vectors, "squares": table.squares, "shards": np.array(done + 1)}

    @classmethod
    def conclude(cls, data: TrainingSet, settings: Settings, *memories: Memory) -> Self:
        table = Table(memories[0]["vectors"])
        width = len(table.vectors) - len(data.vocabulary)
        parts = _heading_parts(data, width, settings.definition_words)
        return cls(Vectors.of(table.vectors[:width]), Vectors.of(table.combine(parts)))

    def moved(self, change: Change) -> Self:
        numbers, width = change.numbers, len(self.features.steps)
        words = _defining(change.definitions, width, self.Settings.definition_words)
        defined = self.features.combine(words)
        vectors = numbers.values(self.headings.take(slice(None)), 0)
        # What a parent has beyond its definition is its own vector, and some of its parents'.
        own = np.where(numbers.added[:, None], 0, vectors - defined)
        parents = unit_length(Rows.of(numbers.new.parents)).to_scipy(len(vectors))
        vectors[numbers.added] = (defined + _INHERITED * (parents @ own))[numbers.added]
        return replace(self, headings=Vectors.of(vectors))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = np.empty((len(candidates.columns), len(self.columns)), np.float32)
        vectors = self.features.combine(batch.features)
        _score(
            vectors,
            candidates.indptr,
            candidates.columns,
            self.headings.levels,
            self.headings.steps,
            values,
        )
        return candidates._replace(values=values)

    def reasons(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        _, columns, values = batch.features
        known = np.minimum(columns, len(self.features.steps) - 1)
        words = self.features.take(known) * (values * (known == columns))[:, None]
        return self.headings.take(headings) @ words.T


def _heading_parts(data: TrainingSet, width: int, words: int) -> Rows:
    """The rows of the table that add up to each heading's vector."""
    from scipy import sparse

    count = len(data.vocabulary)
    definitions = _defining(data.definitions, width, words)
    parents = unit_length(Rows.of(data.vocabulary.parents)).to_scipy(count)
    family = 0.6 * (sparse.eye_array(count) + _INHERITED * parents)
    return Rows.from_scipy(sparse.hstack([definitions.to_scipy(width), family], format="csr"))


def _defining(definitions: Rows, width: int, words: int) -> Rows:
    return unit_length(definitions.where(definitions.columns < width).largest(words))


def _softmax_errors(
    scores: np.ndarray, labels: Rows, places: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The gradient of the cross-entropy of each true heading against the whole pool."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores *= (weights * np.diff(labels.indptr) / scores.sum(axis=1)).astype(np.float32)[:, None]
    owners = labels.owners()
    scores[owners, places[: len(owners)]] -= weights[owners]
    return scores


@kernel
def _score(
    vectors: np.ndarray,
    indptr: np.ndarray,
    candidates: np.ndarray,
    headings: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
) -> None:
    for article in range(len(vectors)):
        length = np.float32(0)
        for d in range(vectors.shape[1]):
            length += vectors[article, d] ** 2
        best = np.float32(-1e9)
        rows = range(U(indptr[article]), U(indptr[article + 1]))
        for row in rows:
            prefetch(headings, candidates[row] * vectors.shape[1])
            prefetch(headings, candidates[row] * vectors.shape[1] + 64)
        for row in rows:
            heading, product, size = U(candidates[row]), np.float32(0), np.float32(0)
            for d in range(vectors.shape[1]):
                level = np.float32(headings[heading, d])
                product += vectors[article, d] * level
                size += level * level
            values[row, 0] = product * steps[heading]
            values[row, 1] = product / np.sqrt(length * size + np.float32(1e-9))
            best = max(best, values[row, 0])
        for row in rows:
            values[row, 2] = values[row, 0] - best
