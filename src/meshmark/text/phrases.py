"""An article's wording, small words and tenses included, which shows what kind of paper it is."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, expect, find, mix
from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.text.tokens import NEW_SENTENCE, NUMBER, tokenize

# The lowest two bits of a phrase's hash say where it stands.
ABSTRACT, TITLE, JOURNAL = range(3)
_EDGE, _ANY_NUMBER = 1, 2  # in place of a word's hash


def phrase_hashes(articles: Sequence[Article], tokens: Rows) -> Rows:
    """Return a row for each article, whose columns are hashes of its words, pairs and journal."""
    journals = Rows.from_lists([_journal_words(article.journal) for article in articles])
    room = 2 * len(tokens.columns) + tokens.height + len(journals.columns)
    indptr, hashes = np.zeros(len(articles) + 1, np.int64), np.empty(room, U)
    _hash(tokens, journals, indptr, hashes)
    return Rows(indptr, hashes[: indptr[-1]], np.ones(indptr[-1], np.bool_))


def phrase_hash(phrase: str, in_title: bool) -> int:
    """Return the hash that a word or a pair of words has in a title, or in an abstract."""
    tokens = tokenize([phrase, ""] if in_title else ["", phrase])
    hashes = phrase_hashes([Article()], tokens).columns
    own = hashes[hashes & U(3) == (TITLE if in_title else ABSTRACT)]
    return int(own[0 if len(tokens.columns) == 1 else 3])


def known_phrases(phrases: Rows, table: np.ndarray, size: int) -> Rows:
    """Return the distinct phrases of each article that a hash table of `size` entries numbers."""
    indptr, columns = _look_up(phrases.indptr, phrases.columns, table, size)
    return Rows(indptr, columns, np.ones(len(columns), np.float32))


@lru_cache(maxsize=1 << 14)
def _journal_words(journal: str) -> list[int]:
    words = [word[:4] for word in re.findall(r"[a-z]+", journal[:200].lower())]
    return [zlib.crc32(text.encode()) >> 1 for text in (*words, " ".join(words)) if text]


@kernel
def _hash(tokens: Rows, journals: Rows, indptr: np.ndarray, hashes: np.ndarray) -> None:
    end = U(0)
    for text in range(len(tokens.indptr) - 1):
        place = ABSTRACT if text % 2 else TITLE
        before = Signed(_EDGE)
        for at in range(U(tokens.indptr[text]), U(tokens.indptr[text + 1])):
            flags = tokens.values[at]["flags"]
            word = Signed(_ANY_NUMBER) if flags & NUMBER else Signed(tokens.values[at]["word"])
            before = Signed(_EDGE) if flags & NEW_SENTENCE else before
            hashes[end] = mix(word, place) & ~U(3) | U(place)
            hashes[end + U(1)] = mix(before ^ place, word) & ~U(3) | U(place)
            before, end = word, end + U(2)
        if place == TITLE:
            hashes[end] = mix(before ^ place, _EDGE) & ~U(3) | U(place)
            end += U(1)
        else:
            for i in range(journals.indptr[text // 2], journals.indptr[text // 2 + 1]):
                hashes[end] = mix(Signed(journals.columns[i]), JOURNAL) & ~U(3) | U(JOURNAL)
                end += U(1)
            indptr[text // 2 + 1] = end


@kernel
def _look_up(
    bounds: np.ndarray, hashes: np.ndarray, table: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    indptr, columns = np.zeros_like(bounds), np.empty(len(hashes) + 1, np.int32)
    seen = np.zeros(size + 1, np.bool_)
    seen[0] = True  # stands for every phrase that the table lacks
    end = U(0)
    for article in range(len(bounds) - 1):
        for i in range(bounds[article], bounds[article + 1]):
            expect(table, hashes[U(min(i + 16, len(hashes) - 1))])
            number = find(table, hashes[U(i)])
            columns[end] = number
            end += U(not seen[U(number + 1)])
            seen[U(number + 1)] = True
        for i in range(U(indptr[article]), end):
            seen[U(columns[i] + 1)] = False
        indptr[article + 1] = end
    return indptr, columns[:end]
