"""Terms whose words occur in the text in any order, apart, or only in part."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.evidence.base import Change, Memory, Streamed, TrainingSet, added
from meshmark.kernels import Signed, U, cutoff, kernel, prefetch
from meshmark.mesh import Vocabulary
from meshmark.sparse import Rows, offsets
from meshmark.text.analyzer import Batch
from meshmark.text.lexicon import Lexicon
from meshmark.text.stems import ENGLISH
from meshmark.text.terms import all_spellings

_MAX_WORDS = 4
_MIN_COVERAGE = 0.5


@dataclass
class Overlap(Streamed):
    @dataclass(frozen=True)
    class Settings:
        top: int = 20

    columns = ("coverage", "in a sentence", "in title", "of the name", "rarity", "sentences")

    # Each term of several words is filed under its rarest stem, with its other stems as values.
    terms: Rows
    named: np.ndarray  # whether each is its heading's name
    rarity: np.ndarray  # of each stem: inverse document frequency
    headings: int
    top: int

    def __post_init__(self) -> None:
        self._rarity = self.rarity.astype(np.float32)

    @classmethod
    def learn(cls, data: TrainingSet, settings: Settings, memory: Memory) -> Memory:
        counts = np.bincount(data.batch.words.columns, minlength=len(data.analyzer.lexicon))
        return added(memory, counts=counts, articles=len(data.batch))

    @classmethod
    def conclude(cls, data: TrainingSet, settings: Settings, *memories: Memory) -> Self:
        rarity = np.log((memories[0]["articles"] + 2) / (memories[0]["counts"] + 1))
        rarity[0] = 0  # pads the shorter terms
        return cls._of(data.vocabulary, data.analyzer.lexicon, rarity, settings.top)

    def moved(self, change: Change) -> Self:
        lexicon = change.analyzer.lexicon
        rarity = np.pad(self.rarity, (0, len(lexicon) - len(self.rarity)), "maximum")
        return self._of(change.numbers.new, lexicon, rarity, self.top)

    @classmethod
    def _of(cls, vocabulary: Vocabulary, lexicon: Lexicon, rarity: np.ndarray, top: int) -> Self:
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
            out,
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
    best = np.empty((headings, 6), np.float32)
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
                    for c in range(6):
                        best[count, c] = 0
                    count += 1
                slot = U(slots[heading])
                best[slot, 0] = max(best[slot, 0], present / total)
                best[slot, 1] = max(best[slot, 1], near / total)
                best[slot, 2] = max(best[slot, 2], titled / total if places & 1 else zero)
                best[slot, 3] = max(best[slot, 3], present / total if named[term] else zero)
                best[slot, 4] = max(best[slot, 4], present)
                best[slot, 5] = max(best[slot, 5], _bits(Signed(shared)) * (near / total) ** 2)
        for slot in range(count):
            merit[slot] = 2 * best[slot, 0] + best[slot, 1] + 0.5 * (best[slot, 2] + best[slot, 3])
            merit[slot] += 0.02 * best[slot, 4] + 0.1 * best[slot, 5]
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
            for c in range(6 if slot >= 0 else 0):
                out.values[row, c] = best[slot, c]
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
