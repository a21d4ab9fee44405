"""An article as a TF-IDF vector over stems, word pairs, mentioned headings, ages and source."""

import re
import zlib
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import (
    Signed,
    U,
    expect,
    find,
    find_all,
    hash_table,
    mix,
    mix_all,
    pack,
    unpack,
)
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.article import Article
from meshmark.jobs.settings import Count
from meshmark.mesh import Vocabulary
from meshmark.mesh.renumbering import Renumbering
from meshmark.text.ages import CUES, age_cues
from meshmark.text.lexicon import UNKNOWN
from meshmark.text.stems import ENGLISH
from meshmark.text.terms import IN_TITLE, NESTED
from meshmark.text.tokens import NEW_SENTENCE, NUMBER, PAUSE, SPACE

# Indexing habits changed over the decades. Recent years share the vector of an unknown year, so
# that the topics of a corpus's last years are not pressed on every new article.
_ERAS = (1985, 2000, 2009)
_JOURNAL_SLOTS = 1 << 14
_FILLERS = {"the", "of", "and", "for", "in", "jour", "j", "de", "on"}
_FIXED = CUES + len(_ERAS) + _JOURNAL_SLOTS  # raw features before the stems
_SOURCE_WEIGHT = 0.1
_MIN_LENGTH = 16  # about one rare word of a title; a lone common word must not count as much
_BRANCH_DEPTHS = (1, 2)
_PAIR_PARTS = 100  # of the articles' parts are enough to tell the commonest pairs


@dataclass(frozen=True)
class FeatureSettings:
    min_articles: int = 3  # that must have a feature for it to be kept
    most: Count = 300_000  # features in all, the commonest
    sample: Count = 500_000  # articles that words and their weights are learnt from
    pairs: int = 40_000  # adjacent words, the commonest
    title_weight: float = 3.0  # a word in the title counts as this many in the abstract
    heading_weight: float = 0.7  # of a mentioned heading against a word
    branch_weight: float = 0.5
    pair_weight: float = 0.6


@dataclass
class Features(Stored):
    """Raw features are numbered ages, eras, journal words, stems, headings, branches, pairs."""

    pairs: np.ndarray  # entries from two stems to a raw feature
    implied: Rows  # the raw features of a mention of each heading: itself and its branches
    numbers: np.ndarray  # each raw feature's column, or -1 if it is too rare
    idf: np.ndarray
    title_weight: float

    def __post_init__(self) -> None:
        self._pairs = hash_table(self.pairs)
        self._idf = self.idf.astype(np.float32)

    @classmethod
    def fit(
        cls,
        parts: Iterator[tuple[Sequence[Article], Rows, Rows]],
        roles: np.ndarray,
        vocabulary: Vocabulary,
        settings: FeatureSettings,
    ) -> "Features":
        """Choose and weigh features, given articles, their tokens and their mentions in parts."""
        headings = _FIXED + len(roles)
        branches: dict[str, int] = {}
        implied = []
        for number, descriptor in enumerate(vocabulary.descriptors):
            places = [place.split(".") for place in descriptor.tree_numbers]
            above = {".".join(p[:d]) for p in places for d in _BRANCH_DEPTHS if len(p) > d}
            own = (branches.setdefault(b, len(vocabulary) + len(branches)) for b in sorted(above))
            implied.append([headings + n for n in (number, *own)])
        first = list(islice(parts, _PAIR_PARTS))
        pairs = _common_pairs([tokens for _, tokens, _ in first], roles, settings)
        sizes = (headings, len(vocabulary), len(branches), len(pairs))
        raw = np.arange(sum(sizes), dtype=np.int32)
        everything = cls(
            pack(pairs, raw[len(raw) - len(pairs) :]),
            Rows.from_lists(implied),
            raw,
            np.ones(len(raw), np.float16),
            settings.title_weight,
        )
        counts = np.zeros(len(raw), np.int64)
        total = 0
        for part in chain(first, parts):
            total += len(part[0])
            counts += np.bincount(everything.vectors(*part, roles).columns, minlength=len(raw))
        kept = np.argsort(-counts, kind="stable")[: (counts >= settings.min_articles).sum()]
        kept = kept[: settings.most]
        numbers = np.full(len(raw), -1, np.int32)
        numbers[kept] = np.arange(len(kept))
        weights = (1, settings.heading_weight, settings.branch_weight, settings.pair_weight)
        idf = (1 + np.log(total / counts[kept])) * np.repeat(weights, sizes)[kept]
        idf[kept < CUES] *= 2
        return replace(everything, numbers=numbers, idf=idf.astype(np.float16))

    def remap(self, numbers: Renumbering, stems: int, more: int) -> "Features":
        """For another year's headings, and a lexicon that has grown from `stems` to `more`."""
        added_stems = more - stems
        implied = self.implied.take(numbers.ancestors)
        # An added heading has no feature of its own, only its ancestor's branches.
        own = np.bincount(self.implied.columns)[implied.columns] == 1
        implied = implied.where(~(own & numbers.added[implied.row_indices()]))
        return replace(
            self,
            pairs=pack(self.pairs, unpack(self.pairs) + added_stems),
            implied=implied._replace(columns=implied.columns + np.int32(added_stems)),
            numbers=np.insert(self.numbers, _FIXED + stems, np.full(added_stems, -1)),
        )

    @property
    def width(self) -> int:
        return len(self.idf)

    def stem_column(self, stem: int) -> int:
        """Its column, or -1."""
        return self.numbers[_FIXED + stem]

    def spellings(self, article: Article, tokens: Rows, mentions: Rows) -> dict[int, str]:
        """The words of one article that gave it each of its features."""
        raw = dict.fromkeys(range(CUES), "(age)")
        for feature in _source(article.journal, article.year):
            raw[feature] = "(year)" if feature < CUES + len(_ERAS) else "(journal)"
        for row, text in enumerate((article.title, article.abstract)):
            stems, words = tokens.columns[tokens.row(row)], tokens.values[tokens.row(row)]
            starts, ends = words["start"].tolist(), words["end"].tolist()
            for stem, start, end in zip(stems.tolist(), starts, ends, strict=True):
                raw.setdefault(_FIXED + stem, text[start:end].lower())
            hashes = mix_all(stems[:-1].astype(int), stems[1:].astype(int))
            for i, pair in enumerate(find_all(self._pairs, hashes).tolist()):
                if pair >= 0:
                    raw.setdefault(pair, text[starts[i] : ends[i + 1]].lower())
        whole = mentions.where(mentions.values["flags"] & NESTED == 0)
        implied, spans = self.implied.take(whole.columns), whole.values[["flags", "start", "end"]]
        for feature, (flags, start, end) in zip(
            implied.columns.tolist(), spans[implied.row_indices()].tolist(), strict=True
        ):
            text = article.title if flags & IN_TITLE else article.abstract
            raw.setdefault(feature, text[start:end].lower())
        return dict(zip(self.numbers[list(raw)].tolist(), raw.values(), strict=True))

    def vectors(
        self, articles: Sequence[Article], tokens: Rows, mentions: Rows, roles: np.ndarray
    ) -> Rows:
        """The text's part of each vector has length 1 at most; journal and era come on top."""
        sources = Rows.from_lists([_source(article.journal, article.year) for article in articles])
        room = 2 * len(tokens.columns) + len(sources.columns) + CUES * len(articles)
        room += int(
            (
                self.implied.indptr[mentions.columns + 1] - self.implied.indptr[mentions.columns]
            ).sum()
        )
        out = Rows(
            np.zeros(len(articles) + 1, np.int64),
            np.empty(room, np.int32),
            np.empty(room, np.float32),
        )
        _vectors(
            tokens, mentions, sources, roles, self._pairs, self.implied, self.numbers, self._idf,
            np.float32(self.title_weight), out,
        )  # fmt: skip
        return Rows(out.indptr, out.columns[: out.indptr[-1]], out.values[: out.indptr[-1]])


@lru_cache(maxsize=1 << 14)
def _source(journal: str, year: int | None) -> list[int]:
    # Four letters of each word are what a journal's full and abbreviated titles have in common.
    words = {word[:4] for word in re.findall(r"[a-z]+", journal[:200].lower())} - _FILLERS
    slots = {zlib.crc32(word.encode()) % _JOURNAL_SLOTS for word in words}
    era = [CUES + bisect(_ERAS, year)] if year and year < _ERAS[-1] else []
    return era + [CUES + len(_ERAS) + slot for slot in sorted(slots)]


def _common_pairs(
    parts: Sequence[Rows], roles: np.ndarray, settings: FeatureSettings
) -> np.ndarray:
    found = (_pairs(tokens, roles) for tokens in parts)
    hashes, counts = np.unique(np.concatenate([h[h != 0] for h in found]), return_counts=True)
    best = np.argsort(-counts, kind="stable")[: settings.pairs]
    return hashes[best[counts[best] >= 2 * settings.min_articles]]


@kernel
def _pairs(tokens: Rows, roles: np.ndarray) -> np.ndarray:
    """For each token, the hash of it and the one before, or 0 if they make no phrase."""
    hashes = np.zeros(len(tokens.columns), U)
    for text in range(len(tokens.indptr) - 1):
        before = UNKNOWN
        for at in range(U(tokens.indptr[text]), U(tokens.indptr[text + 1])):
            stem, flags = tokens.columns[at], tokens.values[at]["flags"]
            word = (stem != UNKNOWN) & (roles[U(stem)] != ENGLISH)
            # A number pairs only with letters that it is joined to, as in CD4.
            joined = (flags & (NEW_SENTENCE | PAUSE) == 0) & (
                flags & (NUMBER | SPACE) != NUMBER | SPACE
            )
            hashes[at] = mix(Signed(before), Signed(stem)) * U(word & joined & (before != UNKNOWN))
            before = stem * (word & (flags & NUMBER == 0))
    return hashes


@kernel
def _vectors(
    tokens: Rows,
    mentions: Rows,
    sources: Rows,
    roles: np.ndarray,
    pairs: np.ndarray,
    implied: Rows,
    numbers: np.ndarray,
    idf: np.ndarray,
    title_weight: np.float32,
    out: Rows,
) -> None:
    counts = np.zeros(len(idf), np.float32)
    hashes, one = _pairs(tokens, roles), np.float32(1)
    end = 0
    for article in range(len(out.indptr) - 1):
        # List every occurrence, then merge the repeats in place.
        start = listed = end
        for text in range(2 * article, 2 * article + 2):
            first, stop = tokens.indptr[text], tokens.indptr[text + 1]
            weight = one if text % 2 else title_weight
            for at in range(first, stop):
                expect(pairs, hashes[U(min(at + 8, stop - 1))])
                stem = tokens.columns[U(at)]
                if stem == UNKNOWN or roles[U(stem)] == ENGLISH:
                    continue
                if not tokens.values[U(at)]["flags"] & NUMBER:
                    out.columns[U(listed)], out.values[U(listed)] = _FIXED + stem, weight
                    listed += 1
                raw = find(pairs, hashes[U(at)]) if hashes[U(at)] else -1
                if raw >= 0:
                    out.columns[U(listed)], out.values[U(listed)] = raw, weight
                    listed += 1
        cues = age_cues(tokens, roles, tokens.indptr[2 * article], tokens.indptr[2 * article + 2])
        for cue in range(CUES if cues else 0):
            if cues >> cue & 1:
                out.columns[listed], out.values[listed] = cue, one
                listed += 1
        for m in range(U(mentions.indptr[article]), U(mentions.indptr[article + 1])):
            flags, heading = mentions.values[m]["flags"], mentions.columns[m]
            if not flags & NESTED:
                for i in range(U(implied.indptr[U(heading)]), U(implied.indptr[U(heading + 1)])):
                    out.columns[U(listed)] = implied.columns[i]
                    out.values[U(listed)] = title_weight if flags & IN_TITLE else one
                    listed += 1
        for i in range(U(start), U(listed)):
            column = numbers[U(out.columns[i])]
            if column >= 0:
                new = counts[U(column)] == 0
                counts[U(column)] += out.values[i]
                out.columns[U(end)] = column
                end += new
        squares = np.float32(0)
        for i in range(U(start), U(end)):
            column = out.columns[i]
            count = counts[U(column)]
            out.values[i] = (one if count == 1 else one + np.log(count)) * idf[U(column)]
            squares += out.values[i] ** 2
            counts[U(column)] = 0
        for i in range(U(start), U(end)):
            out.values[i] /= max(np.sqrt(squares), np.float32(_MIN_LENGTH))
        for i in range(sources.indptr[article], sources.indptr[article + 1]):
            if numbers[sources.columns[i]] >= 0:
                out.columns[end], out.values[end] = numbers[sources.columns[i]], _SOURCE_WEIGHT
                end += 1
        out.indptr[article + 1] = end
