"""An inverted index from text features to headings, with weights of one byte."""

from dataclasses import dataclass

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, cutoff, prefetch
from meshmark.arrays.sparse import Rows, named_columns, names_of
from meshmark.arrays.store import Stored
from meshmark.mesh.renumbering import Renumbering

COLUMNS = named_columns("score", "lead")
_FEW = 2500  # scores that an article changes
_LEVELS = 63  # finer steps add to the model's size and not to its accuracy


def quantized(weights: Rows) -> tuple[Rows, np.ndarray]:
    """The weights as small integers, and what one step is worth in each row."""
    row_of = weights.row_indices()
    largest = np.zeros(weights.height, np.float32)
    np.maximum.at(largest, row_of, np.abs(weights.values))
    steps = np.maximum(largest / _LEVELS, 1e-6).astype(np.float16)
    levels = np.rint(weights.values / steps[row_of]).astype(np.int8)
    return Rows(weights.indptr, weights.columns.astype(np.uint16), levels).where(levels != 0), steps


@dataclass
class Postings(Stored):
    weights: Rows  # features by headings
    steps: np.ndarray
    bias: np.ndarray  # of each heading

    def __post_init__(self) -> None:
        self._steps = self.steps.astype(np.float32)

    @classmethod
    def from_weights(cls, weights: Rows, bias: np.ndarray) -> "Postings":
        return cls(*quantized(weights), bias.astype(np.float32))

    def remap(self, numbers: Renumbering, unseen: float) -> "Postings":
        return Postings(
            numbers.columns(self.weights), self.steps, numbers.values(self.bias, unseen)
        )

    def score(self, features: Rows, candidates: Rows, top: int, floor: float) -> Rows:
        """Score the candidates and add the `top` headings above `floor`.

        Values are the score, and its lead over the article's tenth best.
        """
        arrays = self.weights, self._steps, self.bias
        indptr, columns, values = _score(
            features, candidates.indptr, candidates.columns, *arrays, top, np.float32(floor)
        )
        return Rows(indptr, columns, values.view(np.float32).reshape(-1, len(names_of(COLUMNS))))

    def contributions(self, features: Rows, headings: np.ndarray) -> np.ndarray:
        """Headings by the features of one article: what each adds to the score."""
        postings = self.weights.take(features.columns)
        places = np.full(len(self.bias), -1, np.int32)
        places[headings] = np.arange(len(headings))
        levels = np.zeros((len(headings) + 1, postings.height), np.float32)  # the last for the rest
        levels[places[postings.columns], postings.row_indices()] = postings.values
        return levels[:-1] * (features.values * self._steps[features.columns])


@kernel
def _score(
    features: Rows,
    given_indptr: np.ndarray,
    given: np.ndarray,
    weights: Rows,
    steps: np.ndarray,
    bias: np.ndarray,
    top: int,
    floor: np.float32,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    articles = len(given_indptr) - 1
    indptr = np.zeros(articles + 1, np.int64)
    columns = np.empty(len(given) + top * articles, np.int32)
    values = np.empty(len(columns), COLUMNS)
    scores = bias.copy()
    high, high_scores = np.empty(len(bias) + 1, np.int32), np.empty(len(bias) + 1, np.float32)
    marks = np.zeros((len(bias) + 7) // 8 * 8, np.uint8)
    # When few scores change, listing them is cheaper than looking at all and resetting all.
    touched, always = np.empty(len(bias) + _FEW, np.uint16), U(0)
    for heading in range(len(bias)):
        touched[always] = heading
        always += U(bias[heading] > floor)
    targets, levels = weights.columns, weights.values
    end = 0
    for article in range(articles):
        own = range(U(features.indptr[article]), U(features.indptr[article + 1]))
        changes = 0
        for i in own:
            feature = U(features.columns[i])
            changes += weights.indptr[feature + U(1)] - weights.indptr[feature]
            prefetch(targets, weights.indptr[feature])
            prefetch(levels, weights.indptr[feature])
            prefetch(steps, feature)
        listed, few = always, changes <= _FEW
        for i in own:
            feature = U(features.columns[i])
            step = features.values[i] * steps[feature]
            for j in range(U(weights.indptr[feature]), U(weights.indptr[feature + U(1)])):
                scores[targets[j]] += step * levels[j]
                if few:
                    touched[listed] = targets[j]
                    listed += U(1)
        if few:
            count = _above_among(scores, floor, touched, listed, high, high_scores)
        else:
            count = _above(scores, floor, marks, high, high_scores)
        tenth = cutoff(high_scores, count, Signed(10)) if count > 10 else floor
        level = cutoff(high_scores, count, top)
        asked = range(given_indptr[article], given_indptr[article + 1])
        for i in asked:
            columns[end], values[end]["score"] = given[i], scores[given[i]]
            scores[given[i]] = floor  # so that it is not proposed again
            end += 1
        for i in range(count):
            if high_scores[i] > level and scores[high[i]] > floor:
                columns[end], values[end]["score"] = high[i], high_scores[i]
                end += 1
        for i in range(indptr[article], end):
            values[i]["lead"] = values[i]["score"] - tenth
        indptr[article + 1] = end
        if few:
            for i in range(listed):
                scores[touched[i]] = bias[touched[i]]
            for i in asked:
                scores[given[i]] = bias[given[i]]
        else:
            for heading in range(len(bias)):
                scores[heading] = bias[heading]
    return indptr, columns[:end], values[:end]


@kernel
def _above_among(
    scores: np.ndarray,
    floor: np.float32,
    touched: np.ndarray,
    listed: int,
    which: np.ndarray,
    values: np.ndarray,
) -> int:
    """List the touched scores that are above `floor`, each once."""
    count = U(0)
    for i in range(listed):
        score = scores[touched[i]]
        which[count], values[count] = touched[i], score
        scores[touched[i]] = min(score, floor)
        count += U(score > floor)
    for i in range(count):
        scores[U(which[i])] = values[i]
    return Signed(count)


@kernel
def _above(
    scores: np.ndarray, floor: np.float32, marks: np.ndarray, which: np.ndarray, values: np.ndarray
) -> int:
    """List the scores above `floor`. Few are, so their marks are passed over eight at a time."""
    for i in range(len(scores)):
        marks[i] = scores[i] > floor
    eights, blocks = marks.view(U), U(0)
    marked = np.empty(len(eights) + 1, np.int32)
    for block in range(U(len(eights))):
        marked[blocks] = block
        blocks += U(eights[block] != 0)
    count = U(0)
    for b in range(blocks):
        first = U(8) * U(marked[b])
        for i in range(first, min(first + U(8), U(len(scores)))):
            which[count], values[count] = i, scores[i]
            count += marks[i]
    return Signed(count)
