"""One sparse support vector machine a heading, each trained on its hardest negatives.

The solver is dual coordinate descent (Hsieh et al. 2008) on the squared hinge loss. An L1 penalty
beside the usual L2 makes most weights zero while training, which costs less accuracy than pruning.
"""

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, cutoff
from meshmark.arrays.sparse import Rows

START = -1.0  # the bias before training: an article that shares no word is on the margin
_BIAS_FEATURE = 0.25  # squared
_ROUNDS = 2
_PASSES = 4
_TOLERANCE = 0.1
_EASY = 0.25  # a negative this far beyond the margin is not looked at again in its round


def fit_classifier(
    articles: Rows, index: Rows, costs: np.ndarray, positives: np.ndarray, sparsity: float
) -> tuple[np.ndarray, float]:
    """Return the weights and the bias of one classifier. `index` is `articles` transposed."""
    dual, penalty = np.empty(index.height, np.float32), np.float32(sparsity)
    positives = positives.astype(np.int32)
    bias = fit_heading(
        articles, index, costs, positives, penalty, positives[:0], dual[:0], START, dual
    )
    return dual - dual.clip(-penalty, penalty), bias


@kernel
def fit_heading(
    articles: Rows,
    index: Rows,
    costs: np.ndarray,
    positives: np.ndarray,
    sparsity: np.float32,
    known: np.ndarray,
    weights: np.ndarray,
    bias: float,
    dual: np.ndarray,
) -> float:
    """Leave a heading's weights in `dual`, before `sparsity` is taken off; return its bias.

    It starts from this bias, and from these weights of the `known` features.
    """
    total = len(costs)
    chosen, alphas = np.empty(total, np.int32), np.zeros(total, np.float32)
    taken = np.zeros(total, np.bool_)
    count = len(positives)
    dual[:] = 0  # holds the centroid, which guides the first choice of negatives
    for i in range(count):
        chosen[i], taken[positives[i]] = positives[i], True
        for j in range(U(articles.indptr[positives[i]]), U(articles.indptr[positives[i] + 1])):
            dual[U(articles.columns[j])] += articles.values[j]
    for turn in range(_ROUNDS):
        count = _add_negatives(articles, index, dual, len(positives), chosen, count, taken)
        if turn == 0:
            dual[:] = 0
            for i in range(len(known)):
                dual[known[i]] = weights[i]
        bias = _descend(
            articles, costs, chosen, count, len(positives), alphas, sparsity, dual, bias
        )
    return min(bias, _ceiling(len(positives), total))


@kernel
def _ceiling(positives: int, total: int) -> float:
    """The highest bias allowed. Without it, the easy negatives left out would score too high."""
    return START + 2 * positives / total


@kernel
def _add_negatives(
    articles: Rows,
    index: Rows,
    weights: np.ndarray,
    positives: int,
    chosen: np.ndarray,
    count: int,
    taken: np.ndarray,
) -> int:
    """Choose the articles that the largest weights mistake most for positives."""
    features, sizes = np.empty(len(weights), np.int32), np.empty(len(weights), np.float32)
    found = 0
    for i in range(positives):
        for j in range(U(articles.indptr[chosen[i]]), U(articles.indptr[chosen[i] + 1])):
            feature = U(articles.columns[j])
            if weights[feature] > 0:
                features[found], sizes[found] = feature, weights[feature]
                weights[feature] *= -1  # marks it as listed
                found += 1
    level = cutoff(sizes, found, min(24 + positives // 4, 400))
    scores = np.zeros(len(taken), np.float32)
    for i in range(found):
        feature = U(features[i])
        weights[feature] = sizes[i]
        if sizes[i] > level:
            for j in range(U(index.indptr[feature]), U(index.indptr[feature + U(1)])):
                scores[U(index.columns[j])] += sizes[i] * index.values[j]
    for i in range(count):
        scores[chosen[i]] = 0
    wanted = 50 + 2 * positives
    # A sample finds the level well enough, and saves passes over all the articles.
    stride = 8 if len(scores) > 64 * wanted else 1
    sample = scores[::stride].copy()
    level = cutoff(sample, len(sample), wanted // stride)
    for article in range(len(scores)):
        if scores[article] > level and not taken[article]:
            chosen[count], taken[article] = article, True
            count += 1
    return count


@kernel
def _descend(
    articles: Rows,
    costs: np.ndarray,
    chosen: np.ndarray,
    count: int,
    positives: int,
    alphas: np.ndarray,
    sparsity: np.float32,
    dual: np.ndarray,
    bias: float,
) -> float:
    active = np.arange(count)
    columns, values = articles.columns, articles.values
    state, ceiling = U(count), _ceiling(positives, len(costs))
    for sweep in range(_PASSES):
        worst, kept = 0.0, 0
        for turn in range(count):
            state = state * U(6364136223846793005) + U(1442695040888963407)
            pick = turn + Signed((state >> U(33)) % U(count - turn))
            i, active[pick] = active[pick], active[turn]
            article = chosen[i]
            start, stop = U(articles.indptr[article]), U(articles.indptr[article + 1])
            score = np.float32(0)
            for j in range(start, stop):
                weight = dual[U(columns[j])]
                score += values[j] * (weight - min(max(weight, -sparsity), sparsity))
            sign, diagonal = 1.0 if i < positives else -1.0, 0.5 / costs[article]
            gradient = sign * (score + min(bias, ceiling)) - 1 + alphas[i] * diagonal
            if alphas[i] > 0 or gradient < _EASY or sweep == 0:
                active[kept] = i
                kept += 1
            change = max(-gradient / (1 + _BIAS_FEATURE + diagonal), -alphas[i])
            if abs(change) > 1e-3:
                worst = max(worst, abs(gradient))
                alphas[i] += change
                bias += sign * change * _BIAS_FEATURE
                step = np.float32(sign * change)
                for j in range(start, stop):
                    dual[U(columns[j])] += step * values[j]
        count = kept
        if worst < _TOLERANCE:
            break
    return bias
