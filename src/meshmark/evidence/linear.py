"""A linear classifier for each heading, on TF-IDF.

Each shard goes on from the weights that the one before left, which is one pass of block
minimisation (Yu et al. 2010).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows, names_of
from meshmark.arrays.store import flattened, rows_in
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange, accumulate
from meshmark.evidence.support.postings import COLUMNS, Postings
from meshmark.evidence.support.svm import START, fit_heading
from meshmark.jobs.settings import Count, Positive
from meshmark.text.analyzer import Batch

_UNSEEN = -1.3  # the score of a heading that training never showed
_FLOOR = -0.85
_FAINT = 0.1  # of the L1 penalty: a smaller weight is forgotten between shards
_REMEMBERED = 24_000_000  # weights, over all blocks


@dataclass
class Linear(Incremental):
    @dataclass(frozen=True)
    class Settings:
        cost: Positive = 0.4
        sparsity: float = 0.5  # the L1 penalty
        min_weight: float = 0.03
        max_weights: Count = 420_000  # bounds the model's size
        top: int = 40  # headings proposed for an article

    columns = names_of(COLUMNS)
    divisible = True

    postings: Postings
    top: int

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        width, headings = data.analyzer.width, len(data.vocabulary)
        articles, (first, blocks) = data.batch.features, data.block
        index, examples = articles.transposed(width), data.labels.transposed(headings)
        costs = (settings.cost * np.sqrt(data.weights)).astype(np.float32)
        sparsity = np.float32(settings.sparsity)
        faint = _FAINT * sparsity if data.shard_count > 1 else sparsity + settings.min_weight
        known = rows_in(state, "dual") if state else Rows.from_lists([()] * headings)
        bias = state.get("bias", np.full(headings, np.nan, np.float32))
        dual = np.empty(width, np.float32)
        lengths = np.zeros(headings, np.int64)
        features, weights = [known.columns[:0]], [known.values[:0]]
        for heading in range(first, headings, blocks):
            own, values = known.columns[known.row(heading)], known.values[known.row(heading)]
            if len(positives := examples.columns[examples.row(heading)]):
                start = START if np.isnan(bias[heading]) else float(bias[heading])
                bias[heading] = fit_heading(
                    articles, index, costs, positives, sparsity, own, values, start, dual
                )
                own = np.flatnonzero(np.abs(dual) > faint).astype(np.int32)
                values = dual[own]
            lengths[heading] = len(own)
            features.append(own)
            weights.append(values)
        matrix = Rows.from_lengths(lengths, np.concatenate(features), np.concatenate(weights))
        if (excess := len(matrix.values) - _REMEMBERED // blocks) > 0:
            sizes = np.abs(matrix.values)
            matrix = matrix.where(sizes >= np.partition(sizes, excess)[excess])
        totals = index.to_scipy(articles.height).sum(axis=1)
        sums = accumulate(
            state, uses=np.diff(index.indptr), totals=totals, articles=articles.height
        )
        return sums | flattened("dual", matrix) | {"bias": bias}

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        blocks = []
        for state in states:
            dual = rows_in(state, "dual")
            dual = dual.where(np.abs(dual.values) > settings.sparsity + settings.min_weight)
            values = dual.values - np.copysign(np.float32(settings.sparsity), dual.values)
            blocks.append(dual._replace(values=values).to_scipy(data.analyzer.width))
        weights = Rows.from_scipy(sum(blocks[1:], blocks[0]))
        bias = np.nan_to_num(np.fmax.reduce([state["bias"] for state in states]), nan=_UNSEEN)
        return cls(_pruned(weights, bias, states[0], settings), settings.top)

    def remap(self, change: VocabularyChange) -> Self:
        return replace(self, postings=self.postings.remap(change.numbers, _UNSEEN))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        return self.postings.score(batch.features, candidates, self.top, _FLOOR)

    def contributions(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        return self.postings.contributions(batch.features, headings)


def _pruned(weights: Rows, bias: np.ndarray, sums: State, settings: Linear.Settings) -> Postings:
    """Keep the weights that move a score most for the time they take.

    A common word has a small value in each article and is looked up for most of them, so its
    weight must be larger to earn a place. What the dropped ones added on average goes to the bias.
    """
    totals = sums["totals"]
    effects = np.abs(weights.values) * (totals / np.maximum(sums["uses"], 1))[weights.columns]
    keep = np.zeros(len(effects), np.bool_)
    keep[np.argsort(-effects, kind="stable")[: settings.max_weights]] = True
    dropped = weights.where(~keep)
    means = dropped.values * totals[dropped.columns] / sums["articles"]
    bias = bias + np.bincount(dropped.row_indices(), means, len(bias))
    return Postings.from_weights(weights.where(keep).transposed(len(totals)), bias)
