"""A bag-of-words network that places articles and headings in one space.

A heading's vector is its own plus those of its definition's words and of its parents, so a heading
with few articles or none still lands near its subject.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, prefetch
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange
from meshmark.evidence.support.definitions import term_features, unit_length
from meshmark.evidence.support.vectors import Table, Vectors
from meshmark.jobs.settings import Count, Share
from meshmark.text.analyzer import Batch

_COLUMNS = named_columns("score", "cosine", "lead", "rest", "rest lead")
_INHERITED = 0.7  # of a parent's own vector


@dataclass
class Embedding(Incremental):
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

    columns = names_of(_COLUMNS)

    features: Vectors
    headings: Vectors
    own: Rows  # the features of each heading's own terms

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        done, shards = int(state.get("shards", 0)), data.shard_count
        rng = np.random.default_rng([data.seed, done])
        width, count = min(settings.features, data.analyzer.width), len(data.vocabulary)
        articles = data.batch.features.where(data.batch.features.columns < width)
        parts = _heading_parts(data, width, settings.definition_words)
        if state:
            table = Table(state["vectors"], state["squares"])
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
                text_vectors, heading_vectors = table.combine(texts), table.combine(headings)
                errors = softmax_gradient(
                    text_vectors @ heading_vectors.T, labels, places, weights[chosen]
                )
                table.update(texts, errors @ heading_vectors, rate)
                table.update(headings, errors.T @ text_vectors, rate)
        return {"vectors": table.vectors, "squares": table.squares, "shards": np.array(done + 1)}

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        table = Table(states[0]["vectors"])
        width = len(table.vectors) - len(data.vocabulary)
        parts = _heading_parts(data, width, settings.definition_words)
        return cls(
            Vectors.from_matrix(table.vectors[:width]),
            Vectors.from_matrix(table.combine(parts)),
            term_features(data.vocabulary, data.analyzer, width),
        )

    def remap(self, change: VocabularyChange) -> Self:
        numbers, width = change.numbers, len(self.features.steps)
        words = _defining(change.definitions, width, self.Settings.definition_words)
        defined = self.features.combine(words)
        vectors = numbers.values(self.headings.take(slice(None)), 0)
        # What a parent has beyond its definition is its own vector, and some of its parents'.
        own = np.where(numbers.added[:, None], 0, vectors - defined)
        parents = unit_length(Rows.from_lists(numbers.new.parents)).to_scipy(len(vectors))
        vectors[numbers.added] = (defined + _INHERITED * (parents @ own))[numbers.added]
        terms = term_features(numbers.new, change.analyzer, width)
        return replace(self, headings=Vectors.from_matrix(vectors), own=terms)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = np.empty((len(candidates.columns), len(self.columns)), np.float32)
        vectors = self.features.combine(batch.features)
        _score(
            vectors,
            candidates.indptr,
            candidates.columns,
            self.headings.levels,
            self.headings.steps,
            by_name(values, _COLUMNS),
        )
        _score_rest(
            batch.features, candidates.indptr, candidates.columns, self.own, self.features.levels,
            self.features.steps, self.headings.levels, self.headings.steps,
            by_name(values, _COLUMNS),
        )  # fmt: skip
        return candidates._replace(values=values)

    def contributions(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        _, columns, values = batch.features
        known = np.minimum(columns, len(self.features.steps) - 1)
        words = self.features.take(known) * (values * (known == columns))[:, None]
        return self.headings.take(headings) @ words.T


def _heading_parts(data: TrainingSet, width: int, words: int) -> Rows:
    """The rows of the table that add up to each heading's vector."""
    from scipy import sparse

    count = len(data.vocabulary)
    definitions = _defining(data.definitions, width, words)
    parents = unit_length(Rows.from_lists(data.vocabulary.parents)).to_scipy(count)
    family = 0.6 * (sparse.eye_array(count) + _INHERITED * parents)
    return Rows.from_scipy(sparse.hstack([definitions.to_scipy(width), family], format="csr"))


def _defining(definitions: Rows, width: int, words: int) -> Rows:
    return unit_length(definitions.where(definitions.columns < width).largest(words))


def softmax_gradient(
    scores: np.ndarray, labels: Rows, places: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The gradient of the cross-entropy of each true heading against the whole pool."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores *= (weights * np.diff(labels.indptr) / scores.sum(axis=1)).astype(np.float32)[:, None]
    row_of = labels.row_indices()
    scores[row_of, places[: len(row_of)]] -= weights[row_of]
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
            values[row]["score"] = product * steps[heading]
            values[row]["cosine"] = product / np.sqrt(length * size + np.float32(1e-9))
            best = max(best, values[row]["score"])
        for row in rows:
            values[row]["lead"] = values[row]["score"] - best


@kernel
def _score_rest(
    features: Rows,
    indptr: np.ndarray,
    candidates: np.ndarray,
    own: Rows,
    words: np.ndarray,
    word_steps: np.ndarray,
    headings: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
) -> None:
    """Score each heading again without its own terms, which a wrong sense has nothing beside."""
    present = np.zeros(len(words), np.float32)
    for article in range(len(indptr) - 1):
        listed = range(U(features.indptr[article]), U(features.indptr[article + 1]))
        for i in listed:
            if features.columns[i] < len(words):
                present[U(features.columns[i])] = features.values[i]
        rows, best = range(U(indptr[article]), U(indptr[article + 1])), np.float32(-1e9)
        for row in rows:
            heading, rest = U(candidates[row]), values[row]["score"]
            for j in range(U(own.indptr[heading]), U(own.indptr[heading + U(1)])):
                word = U(own.columns[j])
                if present[word]:
                    product = np.int32(0)
                    for d in range(words.shape[1]):
                        product += np.int32(words[word, d]) * np.int32(headings[heading, d])
                    rest -= present[word] * product * word_steps[word] * steps[heading]
            values[row]["rest"], best = rest, max(best, rest)
        for row in rows:
            values[row]["rest lead"] = values[row]["rest"] - best
        for i in listed:
            if features.columns[i] < len(words):
                present[U(features.columns[i])] = 0
