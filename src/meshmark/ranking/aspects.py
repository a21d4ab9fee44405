"""Which aspect of a heading a text treats: a network that reads the text for one heading.

Its hidden layer adds up vectors for the article's features, the heading's place in the tree, and
the words on either side of its mentions ("serum X", "X-induced", "diagnosis of X"). Its outputs
are added to the heading's usual log odds for each subheading, and for being a major topic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.evidence.support.vectors import Table, Vectors
from meshmark.text.analyzer import Batch
from meshmark.text.terms import IN_TITLE, NEIGHBOURS, NESTED

_FEATURES = 12_000  # the commonest
_STEMS = 2048  # the commonest, at each place beside a mention
_KINDS = 3  # of mention: in the abstract, nested, in the title
_FIRST_PLACE = _KINDS + NEIGHBOURS * _STEMS
_UNITS = 128
_COMPANY, _HIDDEN = 0.1, 0.5
_EPOCHS, _BATCH, _RATE, _DROPOUT = 6, 64, 0.05, 0.45


@dataclass
class Aspects(Stored):
    text: Vectors
    local: Vectors  # kinds of mention, then the stems beside them, then places in the tree
    places: Rows  # each heading's
    outputs: np.ndarray
    company: Vectors | None  # the places of the article's other headings; not before format 3

    @classmethod
    def fit(
        cls,
        batch: Batch,
        labels: Rows,
        places: Sequence[Sequence[int]],
        usual: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        seed: int,
    ) -> Self:
        """The usual log odds, targets and weights have a row for each entry of `labels`."""
        rng = np.random.default_rng(seed)
        place_rows = Rows.from_lists(places)
        features = batch.features.where(batch.features.columns < _FEATURES)
        around = _surroundings(batch.mentions, labels, place_rows)
        count = place_rows.columns.max() + 1
        sizes = features.columns.max(initial=0) + 1, _FIRST_PLACE + count
        text, local = (Table(np.zeros((size, _UNITS), np.float32)) for size in sizes)
        company = Table(np.zeros((count, _UNITS), np.float32))
        outputs = rng.standard_normal((_UNITS, targets.shape[1]), np.float32) / 10
        local.vectors[_FIRST_PLACE:] = rng.normal(0.02, 0.05, (count, _UNITS))
        squares = np.full_like(outputs, 1.0)
        numbered = labels._replace(values=np.arange(len(labels.columns)))
        articles = np.flatnonzero(np.diff(labels.indptr))
        for epoch in range(_EPOCHS):
            order = rng.permutation(articles)
            for start in range(0, len(order), _BATCH):
                chosen = order[start : start + _BATCH]
                entries = numbered.take(chosen)
                texts = features.take(chosen).dropout(_DROPOUT, rng)
                near = around.take(entries.values)
                # A model will have only its own guesses at the headings, so half are hidden.
                others = _company(
                    labels.take(chosen).dropout(_HIDDEN, rng), place_rows, 1 - _HIDDEN
                )
                shared = text.combine(texts) + company.combine(others)
                inputs = shared[entries.row_indices()] + local.combine(near)
                rows = entries.values
                delta, gradient = backpropagate(
                    inputs, outputs, usual[rows], targets[rows], weights[rows]
                )
                rate = _RATE * (1 - epoch / (_EPOCHS + 1))
                squares += gradient**2
                outputs -= rate * gradient / np.sqrt(squares)
                by_article = np.add.reduceat(delta, entries.indptr[:-1])
                text.update(texts, by_article, rate)
                company.update(others, by_article, rate)
                local.update(near, delta, rate)
        return cls(
            Vectors.from_matrix(text.vectors),
            Vectors.from_matrix(local.vectors),
            place_rows,
            outputs,
            Vectors.from_matrix(company.vectors),
        )

    @property
    def subheadings(self) -> int:
        return self.outputs.shape[1] - 1

    def log_odds_changes(self, batch: Batch, headings: Rows) -> np.ndarray:
        """For each entry of `headings`, what the text adds to each output's log odds."""
        hidden = self.local.combine(_surroundings(batch.mentions, headings, self.places))
        shared = self.text.combine(batch.features)
        if self.company:
            shared += self.company.combine(_company(headings, self.places))
        hidden += shared[headings.row_indices()]
        return np.maximum(hidden, 0, out=hidden) @ self.outputs


def backpropagate(
    inputs: np.ndarray,
    outputs: np.ndarray,
    usual: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradients of the weighted cross-entropy, by the hidden inputs and by `outputs`."""
    hidden = np.maximum(inputs, 0)
    errors = sigmoid(usual + hidden @ outputs) - targets
    errors *= weights[:, None]
    return (errors @ outputs.T) * (hidden > 0), hidden.T @ errors


def _company(headings: Rows, places: Rows, scale: float = 1) -> Rows:
    """Each article's places in the tree, weighted by the scores of its headings there."""
    own = places.take(headings.columns)
    weights = headings.values[own.row_indices()] * np.float32(_COMPANY * scale)
    return Rows(own.indptr[headings.indptr], own.columns, weights)


def _surroundings(mentions: Rows, headings: Rows, places: Rows) -> Rows:
    """The rows of the local table that describe each entry of `headings`."""
    room = (1 + NEIGHBOURS) * len(mentions.columns) + np.diff(places.indptr)[headings.columns].sum()
    indptr = np.zeros(len(headings.columns) + 1, np.int64)
    out = Rows(indptr, np.empty(room, np.int32), np.empty(room, np.float32))
    _fill(mentions, headings, places, out)
    return out.trimmed()


@kernel
def _fill(mentions: Rows, headings: Rows, places: Rows, out: Rows) -> None:
    end = 0
    for article in range(len(headings.indptr) - 1):
        for entry in range(headings.indptr[article], headings.indptr[article + 1]):
            heading, start, count = headings.columns[entry], end, 0
            for m in range(U(mentions.indptr[article]), U(mentions.indptr[article + 1])):
                if mentions.columns[m] == heading:
                    mention = mentions.values[m]
                    kind = 2 if mention["flags"] & IN_TITLE else int(mention["flags"] & NESTED != 0)
                    weight = 1.0 if kind == 2 else 0.5
                    out.columns[end], out.values[end] = kind, weight
                    end, count = end + 1, count + 1
                    for side in range(NEIGHBOURS):
                        stem = mention["neighbours"][side]
                        if stem < _STEMS:
                            out.columns[end], out.values[end] = (
                                _KINDS + side * _STEMS + stem,
                                weight,
                            )
                            end += 1
            for i in range(start, end):
                out.values[i] *= 0.5 / np.sqrt(count)
            for i in range(places.indptr[heading], places.indptr[heading + 1]):
                out.columns[end], out.values[end] = (
                    _FIRST_PLACE + places.columns[i],
                    0.5,
                )
                end += 1
            out.indptr[entry + 1] = end
