"""Terms whose words occur in the text in any order, apart, or only in part."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, cutoff, prefetch
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of, offsets
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange, accumulate
from meshmark.mesh import Vocabulary
from meshmark.text.analyzer import Batch
from meshmark.text.lexicon import Lexicon
from meshmark.text.stems import ENGLISH
from meshmark.text.terms import all_spellings

_COLUMNS = named_columns(
    "coverage", "in a sentence", "in title", "of the name", "rarity", "sentences"
)
_MAX_WORDS = 4
_MIN_COVERAGE = 0.5


@dataclass
class Overlap(Incremental):
    @dataclass(frozen=True)
    class Settings:
        top: int = 20

    columns = names_of(_COLUMNS)

    # Each term of several words is filed under its rarest stem, with its other stems as values.
    terms: Rows
    named: np.ndarray  # whether each is its heading's name
    rarity: np.ndarray  # of each stem: inverse document frequency
    headings: int
    top: int

    def __post_init__(self) -> None:
        self._rarity = self.rarity.astype(np.float32)

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        counts = np.bincount(data.batch.words.columns, minlength=len(data.analyzer.lexicon))
        return accumulate(state, counts=counts, articles=len(data.batch))

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        rarity = np.log((states[0]["articles"] + 2) / (states[0]["counts"] + 1))
        rarity[0] = 0  # pads the shorter terms
        return cls._from_rarity(data.vocabulary, data.analyzer.lexicon, rarity, settings.top)

    def remap(self, change: VocabularyChange) -> Self:
        lexicon = change.analyzer.lexicon
        rarity = np.pad(self.rarity, (0, len(lexicon) - len(self.rarity)), "maximum")
        return self._from_rarity(change.numbers.new, lexicon, rarity, self.top)

    @classmethod
    def _from_rarity(
        cls, vocabulary: Vocabulary, lexicon: Lexicon, rarity: np.ndarray, top: int
    ) -> Self:
        headings, texts, named = all_spellings(vocabulary)
        tokens = lexicon.tokenize(texts)
        tokens = tokens.where(lexicon.roles[tokens.columns] != ENGLISH)
        stems, bounds = tokens.columns.tolist(), tokens.indptr.tolist()
        bags: dict[tuple[int, ...], bool] = {}
        for i, heading in enumerate(headings):
            # Stems are numbered from the commonest to the rarest.
            rarest, *others = sorted(set(stems[bounds[i] : bounds[i + 1]]), reverse=True) or [0]
            if 0 < len(others) < _MAX_WORDS:
                padding = [0] * (_MAX_WORDS - 1 - len(others))
                bags.setdefault((rarest, heading, *others, *padding), named[i])
        ordered = sorted(bags)
        table = np.array(ordered, np.int32).reshape(-1, _MAX_WORDS + 1)
        indptr = offsets(np.bincount(table[:, 0], minlength=len(lexicon)))
        terms = Rows(indptr, table[:, 1].astype(np.uint16), table[:, 2:].copy())
        is_name = np.array([bags[bag] for bag in ordered], np.bool_)
        return cls(terms, is_name, rarity.astype(np.float16), len(vocabulary), top)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        room = len(candidates.columns) + self.top * len(batch)
        out = Rows.empty(len(batch), room, len(self.columns))
        arrays = self.terms, self.named, self._rarity
        _score(
            batch.words,
            candidates.indptr,
            candidates.columns,
            *arrays,
            self.headings,
            self.top,
            out._replace(values=by_name(out.values, _COLUMNS)),
        )
        return out.trimmed()


@kernel
def _score(
    words: Rows,
    given_indptr: np.ndarray,
    given: np.ndarray,
    terms: Rows,
    named: np.ndarray,
    rarity: np.ndarray,
    headings: int,
    top: int,
    out: Rows,
) -> None:
    sentences = np.zeros(len(rarity), np.uint32)
    slots = np.full(headings, -1, np.int32)
    found, merit = np.empty(headings, np.int32), np.empty(headings, np.float32)
    best, blank = np.empty(headings, _COLUMNS), np.zeros(1, _COLUMNS)
    zero = np.float32(0)
    end = 0
    for article in range(len(given_indptr) - 1):
        own = range(U(words.indptr[article]), U(words.indptr[article + 1]))
        for i in own:
            sentences[U(words.columns[i])] = words.values[i]
            prefetch(terms.values, terms.indptr[U(words.columns[i])] * (_MAX_WORDS - 1))
        count = Signed(0)
        for i in own:
            rarest, places = U(words.columns[i]), words.values[i]
            for term in range(U(terms.indptr[rarest]), U(terms.indptr[rarest + U(1)])):
                total = present = near = titled = rarity[rarest]
                shared = places
                for w in range(_MAX_WORDS - 1):
                    stem = U(terms.values[term, w])
                    weight, where = rarity[stem], sentences[stem]
                    total += weight
                    present += weight if where else zero
                    near += weight if where & shared else zero
                    titled += weight if where & 1 else zero
                    shared = where & shared if where & shared else shared
                if present < total * _MIN_COVERAGE:
                    continue
                heading = terms.columns[term]
                if slots[heading] < 0:
                    slots[heading], found[count] = count, heading
                    best[count] = blank[0]
                    count += 1
                features = best[U(slots[heading])]
                features["coverage"] = max(features["coverage"], present / total)
                features["in a sentence"] = max(features["in a sentence"], near / total)
                features["in title"] = max(
                    features["in title"], titled / total if places & 1 else zero
                )
                features["of the name"] = max(
                    features["of the name"], present / total if named[term] else zero
                )
                features["rarity"] = max(features["rarity"], present)
                features["sentences"] = max(
                    features["sentences"], _bits(Signed(shared)) * (near / total) ** 2
                )
        for slot in range(count):
            features = best[slot]
            merit[slot] = (
                2 * features["coverage"]
                + features["in a sentence"]
                + 0.5 * (features["in title"] + features["of the name"])
            )
            merit[slot] += 0.02 * features["rarity"] + 0.1 * features["sentences"]
        level = cutoff(merit, count, top)
        start = end
        for i in range(given_indptr[article], given_indptr[article + 1]):
            out.columns[end] = given[i]
            end += 1
            if slots[given[i]] >= 0:
                merit[slots[given[i]]] = level  # so that it is not proposed again
        for slot in range(count):
            if merit[slot] > level:
                out.columns[end] = found[slot]
                end += 1
        for row in range(start, end):
            slot = slots[out.columns[row]]
            if slot >= 0:
                out.values[row] = best[slot]
        for slot in range(count):
            slots[found[slot]] = -1
        for i in own:
            sentences[U(words.columns[i])] = 0
        out.indptr[article + 1] = end


@kernel
def _bits(mask: int) -> int:
    """How many bits are set, up to five."""
    count = 0
    while mask and count < 5:
        mask &= mask - 1
        count += 1
    return count
