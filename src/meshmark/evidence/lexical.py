"""Mentions of a heading's terms, and how often such a mention proved right."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, logit, sigmoid
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange, accumulate
from meshmark.evidence.support.odds import STEP, in_steps
from meshmark.jobs.settings import Positive
from meshmark.text.analyzer import Batch
from meshmark.text.terms import (
    ACRONYM,
    AMBIGUOUS,
    DEFINED,
    ENDS_PHRASE,
    EXACT,
    IN_TITLE,
    NAME,
    NESTED,
)

# How prominent a mention is: inside a longer one, once in the abstract, repeated, in the title.
_KINDS = 4
_COLUMNS = named_columns(
    "mentioned", "in title", "count", "nested count", "first", "last", "words", "exact", "name",
    "acronym", "abbreviated", "term reliability", "reliability here", "term support",
    "unambiguous", "ends a phrase",
)  # fmt: skip


@dataclass
class Lexical(Incremental):
    @dataclass(frozen=True)
    class Settings:
        smoothing: Positive = 5.0  # mentions of average reliability that each heading starts with

    columns = names_of(_COLUMNS)

    by_heading: np.ndarray  # log odds that a mention is right, for each kind of mention
    by_term: np.ndarray  # what a term adds to those, and its support, when inexact and when exact

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        headings, terms = len(data.vocabulary), len(data.analyzer.terms)
        blank = cls(np.zeros((headings, _KINDS), np.int8), np.zeros((terms, 2, 2), np.int8))
        found, kinds, slots = blank._scan(data.batch, Rows.from_lists([[]] * len(data.batch)))
        is_true, weights = found.within(data.labels), np.sqrt(data.weights)[found.row_indices()]
        hits, seen = (
            np.bincount(slots * _KINDS + kinds, amounts, 2 * terms * _KINDS).reshape(-1, _KINDS)
            for amounts in (weights * is_true, weights)
        )
        return accumulate(state, hits=hits.astype(np.float32), seen=seen.astype(np.float32))

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        term_hits, term_seen = (states[0][name].astype(float) for name in ("hits", "seen"))
        owners = np.repeat(data.analyzer.terms.ending.columns, 2)
        hits, seen = np.zeros((2, len(data.vocabulary), _KINDS))
        np.add.at(hits, owners, term_hits)
        np.add.at(seen, owners, term_seen)
        # Back off from a heading's kind of mention to the heading, and from there to the kind.
        k = settings.smoothing
        usual = (hits.sum(axis=0) + 1) / (seen.sum(axis=0) + 2)
        lift = _lift(hits.sum(axis=1), seen @ usual, seen.sum(axis=1), k)
        expected = sigmoid(logit(usual) + lift[:, None])
        rates = (hits + 2 * k * expected) / (seen + 2 * k)
        support = term_seen.sum(axis=1)
        lift = _lift(term_hits.sum(axis=1), (term_seen * rates[owners]).sum(axis=1), support, k)
        by_term = np.stack([lift, np.log1p(support) / 2], axis=1).reshape(-1, 2, 2)
        return cls(in_steps(logit(rates)), in_steps(by_term))

    def remap(self, change: VocabularyChange) -> Self:
        # A term is told by its heading and the hash of its words.
        before, after = change.before.terms.ending, change.analyzer.terms.ending
        old = zip(before.columns.tolist(), before.values["singular"].tolist(), strict=True)
        places = {term: place for place, term in enumerate(old)}
        headings = change.numbers.sources[after.columns].tolist()
        new = zip(headings, after.values["singular"].tolist(), strict=True)
        known = np.pad(self.by_term, ((0, 1), (0, 0), (0, 0)))
        by_term = known[[places.get(term, -1) for term in new]]
        return replace(self, by_heading=change.numbers.values(self.by_heading), by_term=by_term)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        return self._scan(batch, candidates)[0]

    def _scan(self, batch: Batch, candidates: Rows) -> tuple[Rows, np.ndarray, np.ndarray]:
        """The scored candidates, with the kind of each one's mention and its best term."""
        room = len(candidates.columns) + len(batch.mentions.columns)
        out = Rows.empty(len(batch), room, len(self.columns))
        kinds, slots = np.empty(room, np.int32), np.empty(room, np.int32)
        sizes = np.array([len(article.abstract) for article in batch.articles], np.float32)
        _scan(
            batch.mentions,
            sizes,
            candidates.indptr,
            candidates.columns,
            self.by_heading,
            self.by_term,
            out._replace(values=by_name(out.values, _COLUMNS)),
            kinds,
            slots,
        )
        end = out.indptr[-1]
        return out.trimmed(), kinds[:end], slots[:end]


def _lift(hits: np.ndarray, expected: np.ndarray, seen: np.ndarray, smoothing: float) -> np.ndarray:
    """The smoothed log odds ratio of the hits seen to the hits expected."""
    k = smoothing / 2
    return np.log((hits + k) / (expected + k) * (seen - expected + k) / (seen - hits + k))


@kernel
def _scan(
    mentions: Rows,
    sizes: np.ndarray,
    given_indptr: np.ndarray,
    given: np.ndarray,
    by_heading: np.ndarray,
    by_term: np.ndarray,
    out: Rows,
    kinds: np.ndarray,
    slots: np.ndarray,
) -> None:
    rows = np.full(len(by_heading), -1, np.int64)
    end = 0
    for article in range(len(sizes)):
        start = end
        for i in range(given_indptr[article], given_indptr[article + 1]):
            out.columns[end], rows[given[i]] = given[i], end
            end += 1
        for m in range(U(mentions.indptr[article]), U(mentions.indptr[article + 1])):
            heading, mention = mentions.columns[m], mentions.values[m]
            if rows[heading] < start:
                out.columns[end], rows[heading] = heading, end
                end += 1
            row, flags = U(rows[heading]), mention["flags"]
            features = out.values[row]
            exact = Signed(flags & EXACT != 0)
            lift = by_term[mention["term"], exact, 0] / STEP
            if features["mentioned"] == 0 or lift > features["term reliability"]:
                features["term reliability"], slots[row] = lift, 2 * mention["term"] + exact
                features["term support"] = by_term[mention["term"], exact, 1] / STEP
            features["mentioned"] = 1
            if flags & IN_TITLE:
                features["in title"] = max(features["in title"], 0.4 if flags & NESTED else 1.0)
            else:
                features["nested count"] += Signed(flags & NESTED != 0)
                features["count"] += Signed(flags & NESTED == 0)
                features["first"] = max(features["first"], 1 - mention["start"] / sizes[article])
                features["last"] = mention["end"] / sizes[article]
            features["words"] = max(features["words"], min(mention["words"], 4))
            features["exact"] = max(features["exact"], exact)
            features["name"] = max(features["name"], Signed(flags & NAME != 0))
            features["acronym"] = max(features["acronym"], Signed(flags & ACRONYM != 0))
            features["abbreviated"] = max(features["abbreviated"], Signed(flags & DEFINED != 0))
            features["unambiguous"] = max(features["unambiguous"], Signed(flags & AMBIGUOUS == 0))
            features["ends a phrase"] += Signed(flags & (ENDS_PHRASE | NESTED) == ENDS_PHRASE)
        for row in range(U(start), U(end)):
            features = out.values[row]
            if features["mentioned"]:
                kinds[row] = 3 if features["in title"] == 1 else min(features["count"], 2)
                reliability = by_heading[out.columns[row], kinds[row]] / STEP
                features["reliability here"] = reliability + features["term reliability"]
                features["ends a phrase"] = np.sqrt(features["ends a phrase"])
                features["count"] = np.sqrt(features["count"])
                features["nested count"] = np.sqrt(features["nested count"])
        out.indptr[article + 1] = end
