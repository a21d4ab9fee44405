"""Numbering the stems of a text's tokens."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, expect, find, hash_table, pack
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.text.stems import roles, stem
from meshmark.text.tokens import CAPITALS, NUMBER, OTHER_SCRIPT, tokenize

UNKNOWN = 0  # the number of every stem that the lexicon lacks
_MIN_COUNT = 3
_MAX_STEMS = 400_000
_CHUNK = 2048


@dataclass
class Lexicon(Stored):
    words: np.ndarray  # entries from a word to its stem's number, which spare most the stemmer
    stems: np.ndarray  # entries from a stem to its number
    roles: np.ndarray  # of each stem

    def __post_init__(self) -> None:
        self._words, self._stems = hash_table(self.words), hash_table(self.stems)

    def __len__(self) -> int:
        return len(self.roles)

    @classmethod
    def fit(cls, texts: Iterable[str], terms: Sequence[str]) -> "Lexicon":
        """Number every stem of the terms and the texts' recurring ones, commonest first."""
        special = roles()
        stem_of: dict[int, str] = {}
        in_texts = _count_words(texts, stem_of)
        in_terms = _count_words([*terms, *special], stem_of)
        counts: Counter[str] = Counter()
        for word, count in in_texts.items():
            counts[stem_of[word]] += count
        common = (s for s, count in counts.most_common(_MAX_STEMS) if count >= _MIN_COUNT)
        ordered = list(dict.fromkeys(chain([""], common, special, (stem_of[w] for w in in_terms))))
        numbers = {s: number for number, s in enumerate(ordered)}
        words = {w: numbers[s] for w, s in stem_of.items() if s in numbers}
        return cls(
            pack(np.fromiter(words, U), np.fromiter(words.values(), np.int64)),
            pack(tokenize(ordered[1:]).values["word"], np.arange(1, len(ordered))),
            np.array([special.get(s, 0) for s in ordered], np.uint8),
        )

    def extended(self, terms: Sequence[str]) -> "Lexicon":
        """With numbers for the stems of more terms, after those that it has."""
        stem_of: dict[int, str] = {}
        _count_words(terms, stem_of)
        stems = tokenize(list(stem_of.values()))
        _look_up(self._stems, stems.values, stems.columns)
        new = stems.columns == UNKNOWN
        hashes, which = np.unique(stems.values["word"][new], return_inverse=True)
        stems.columns[new] = len(self) + which
        entries = pack(np.fromiter(stem_of, U), stems.columns)
        return Lexicon(
            np.union1d(self.words, entries),
            np.union1d(self.stems, pack(hashes, len(self) + np.arange(len(hashes)))),
            np.pad(self.roles, (0, len(hashes))),
        )

    def tokenize(self, texts: Sequence[str]) -> Rows:
        """One row of tokens a text, with their stems' numbers as columns."""
        tokens = tokenize(texts)
        new = _look_up(self._words, tokens.values, tokens.columns)
        if len(new):
            words = tokens.values["word"][new]
            _, first, which = np.unique(words, return_index=True, return_inverse=True)
            stems = tokenize([stem(word) for word in _spellings(texts, tokens, new[first])])
            _look_up(self._stems, stems.values, stems.columns)
            tokens.columns[new] = stems.columns[which]
        return tokens


def _spellings(texts: Sequence[str], tokens: Rows, which: np.ndarray) -> Iterator[str]:
    rows = np.searchsorted(tokens.indptr, which, side="right") - 1
    chosen = tokens.values[which]
    spans = zip(rows.tolist(), chosen["start"].tolist(), chosen["end"].tolist(), strict=True)
    return (texts[row][start:end] for row, start, end in spans)


def _count_words(texts: Iterable[str], stem_of: dict[int, str]) -> Counter[int]:
    """Count words by their hash, noting the stem of each new one."""
    counts: Counter[int] = Counter()
    remaining = iter(texts)
    while chunk := list(islice(remaining, _CHUNK)):
        tokens = tokenize(chunk)
        tokens = tokens.where(tokens.values["flags"] & OTHER_SCRIPT == 0)
        hashes, first, times = np.unique(
            tokens.values["word"], return_index=True, return_counts=True
        )
        words = hashes.tolist()
        new = [i for i, word in enumerate(words) if word not in stem_of]
        for i, spelling in zip(new, _spellings(chunk, tokens, first[new]), strict=True):
            stem_of[words[i]] = stem(spelling)
        counts.update(dict(zip(words, times.tolist(), strict=True)))
    return counts


@kernel
def _look_up(table: np.ndarray, tokens: np.ndarray, stems: np.ndarray) -> np.ndarray:
    """Fill in `stems`, and list the words that the table lacks, except abbreviations."""
    missing = np.empty(len(tokens), np.int64)
    count = 0
    for i in range(len(tokens)):
        expect(table, tokens[min(i + 12, len(tokens) - 1)]["word"])
        number = find(table, tokens[i]["word"])
        stems[i] = max(number, UNKNOWN)
        if number < 0 and not tokens[i]["flags"] & (NUMBER | OTHER_SCRIPT | CAPITALS):
            missing[count] = i
            count += 1
    return missing[:count]
