"""Supplementary concepts: a network weighs those that are mentioned, or that a heading implies.

It comes after the headings, which tell it the species of a protein and what the article is about.
"""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, logit, sigmoid
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.arrays.store import Stored
from meshmark.article import CONCEPT_KINDS
from meshmark.evidence.base import TrainingSet, VocabularyChange
from meshmark.evidence.concepts import distinct_terms, maps_to_any
from meshmark.evidence.support.odds import STEP, in_steps
from meshmark.evidence.support.svm import fit_classifier
from meshmark.evidence.support.vectors import Vectors
from meshmark.mesh.concepts import COMMON_SPECIES, ConceptTable
from meshmark.ranking.network import Network
from meshmark.text.analyzer import Batch
from meshmark.text.concepts import (
    BRACKETED,
    HAS_NUMBER,
    IN_CAPITALS,
    IS_HEADING,
    OF_NAME,
    PARTIAL,
    SHORTENED,
)
from meshmark.text.terms import IN_TITLE

_EVIDENCE = {
    "mentions": (
        "mentioned", "in title", "count", "partial count", "first", "last", "words", "letters",
        "rarity", "name", "whole term", "number", "capitals", "abbreviated", "bracketed",
        "is a heading", "rivals", "spellings", "prominence",
    ),
    "headings": ("best heading", "mean heading", "specific heading", "action", "heading mentions"),
    "species": ("species", "best rival species", "species mentions"),
    "wording": ("own group", "any chemical", "any human", "any mouse", "any rat"),
    "usage": (
        "uses", "share", "term reliability", "term support", "mapped reliability", "mapped support",
    ),
}  # fmt: skip
COLUMNS = named_columns(
    *chain(*_EVIDENCE.values()),
    "headings", "has species", "terms", "arrival", "competitors", "year", "dated",
    "abstract length",
)  # fmt: skip
GROUPS = len(CONCEPT_KINDS) + len(COMMON_SPECIES)
_FEATURES, _COST, _SPARSITY = 20_000, 0.3, 0.05  # of the linear models
_MIN_SHARE = 0.03  # of its heading's articles, for a concept that the heading implies
_IMPLYING, _LIKELY_SPECIES = 0.2, 0.1  # the least scores of such a heading, and of the species
_YEARS = 1975, 2023


@dataclass
class ConceptUsage(Stored):
    """How NLM used each concept and term in the training articles."""

    # For each term: the log odds that NLM gave its concept, and the mentions behind those; then
    # the same for its mapped-to headings, which every article has a say in.
    by_term: np.ndarray
    by_concept: np.ndarray  # concepts by: the uses, and their share of its rarest heading's
    crowding: np.ndarray  # for each heading, the logarithm of the concepts that map to it
    implied: Rows  # headings by concepts
    propensity: Vectors  # text features by `groups`: linear models of having any such concept

    @classmethod
    def fit(cls, data: TrainingSet, truth: Rows, known: np.ndarray, others: np.ndarray) -> Self:
        """Learn from the `known` articles' concepts, and the headings of those and `others`."""
        assert data.analyzer.concepts
        table, terms = data.analyzer.concepts.table, len(data.analyzer.concepts.owners)
        size, every = len(data.vocabulary), np.concatenate([known, others])
        own, anywhere = (distinct_terms(data.batch.concepts.take(a)) for a in (known, every))
        truth = truth.take(known)
        is_mapped = maps_to_any(anywhere, table.mapped_to, data.labels.take(every))
        by_term = _small(
            *_lift_and_support(own, own.within(truth), terms),
            *_lift_and_support(anywhere, is_mapped, terms),
        )
        uses = np.bincount(truth.columns, minlength=len(table))
        heading_uses = np.bincount(data.labels.take(known).columns, minlength=size)
        rarest = np.full(len(table), np.inf)
        np.minimum.at(rarest, table.mapped_to.row_indices(), heading_uses[table.mapped_to.columns])
        by_concept = _small(np.log1p(uses), 4 * np.minimum(uses / (rarest + 2), 1))
        by_group = truth._replace(columns=groups(table, truth.columns).astype(np.int32))
        propensity = _propensity(data.batch.features.take(known), by_group)
        return cls(by_term, by_concept, *_implied(table, by_concept, size), propensity)

    def remap(self, change: VocabularyChange) -> Self:
        assert change.analyzer.concepts
        by_term, by_concept = (np.pad(a, ((0, 1), (0, 0))) for a in (self.by_term, self.by_concept))
        by_term, by_concept = by_term[change.concept_terms], by_concept[change.concepts]
        table, size = change.analyzer.concepts.table, len(change.numbers.new)
        return type(self)(by_term, by_concept, *_implied(table, by_concept, size), self.propensity)

    def candidates(self, table: ConceptTable, batch: Batch, headings: Rows) -> Rows:
        """Return each article's possible concepts with their features, given its headings."""
        room = len(batch.concepts.columns) + int(
            np.diff(self.implied.indptr)[headings.columns].sum()
        )
        out = Rows.empty(len(batch), room, len(names_of(COLUMNS)))
        sizes = np.array([len(article.abstract) for article in batch.articles], np.float32)
        _gather(
            batch.concepts, sizes, headings, self.by_term, self.implied, table.species,
            out._replace(values=by_name(out.values, COLUMNS)),
        )  # fmt: skip
        out = out.trimmed()
        features, concepts, row_of = by_name(out.values, COLUMNS), out.columns, out.row_indices()
        _weigh_headings(
            out._replace(values=features), headings, table.mapped_to, table.actions, self.crowding
        )
        species = out._replace(
            columns=np.where(features["has species"], table.species[concepts], 0xFFFF)
        )
        mapped = table.mapped_to.take(concepts)
        counts = np.append(batch.matched.values, 0)
        features["species mentions"] = np.log1p(counts[species.positions(batch.matched)])
        own = counts[Rows(mapped.indptr[out.indptr], *mapped[1:]).positions(batch.matched)]
        features["heading mentions"] = np.log1p(
            np.bincount(mapped.row_indices(), own, len(concepts))
        )
        leanings = self.propensity.combine(batch.features)[row_of]
        features["own group"] = leanings[np.arange(len(concepts)), groups(table, concepts)]
        features["any chemical"] = leanings[:, CONCEPT_KINDS.index("chemical")]
        for place, name in enumerate(COMMON_SPECIES, len(CONCEPT_KINDS)):
            features[f"any {name}"] = leanings[:, place]
        features["arrival"] = table.arrivals[concepts] / 64
        features["uses"], features["share"] = self.by_concept[concepts].T / STEP
        features["terms"] = np.log1p(table.term_counts[concepts], dtype=np.float32)
        years = np.array([article.year or 0 for article in batch.articles])[row_of]
        features["dated"] = years > 0
        features["year"] = (years > 0) * (years.clip(*_YEARS) - 2010) / 10
        features["abstract length"] = np.log1p(np.minimum(batch.lengths[row_of, 1], 500))
        return out


def groups(table: ConceptTable, concepts: np.ndarray) -> np.ndarray:
    """Return a number below GROUPS for each concept: its kind, or else its species."""
    species = table.common_species[concepts]
    return np.where(species, len(CONCEPT_KINDS) - 1 + species, table.kinds[concepts])


def forget_usage(features: np.ndarray, which: np.ndarray) -> None:
    """Make these candidates look like concepts that training never showed."""
    for column in _EVIDENCE["usage"]:
        by_name(features, COLUMNS)[column][which] = 0


def _lift_and_support(mentions: Rows, is_right: np.ndarray, terms: int) -> tuple[np.ndarray, ...]:
    """Each term's smoothed log odds of being right, less the usual, and its mentions' logarithm."""
    hits, seen = (np.bincount(mentions.values["term"], w, terms) for w in (is_right, None))
    usual = (hits.sum() + 1) / (seen.sum() + 2)
    return logit((hits + 2 * usual) / (seen + 2)) - logit(usual), np.log1p(seen)


def _propensity(features: Rows, groups: Rows) -> Vectors:
    features = features.where(features.columns < _FEATURES)
    index, members = features.transposed(_FEATURES), groups.transposed(GROUPS)
    costs = np.full(features.height, _COST, np.float32)
    weights = np.zeros((_FEATURES, GROUPS), np.float32)
    for group in range(GROUPS):
        if len(positives := np.unique(members.columns[members.row(group)])):
            weights[:, group] = fit_classifier(features, index, costs, positives, _SPARSITY)[0]
    return Vectors.from_matrix(weights)


def _small(*columns: np.ndarray) -> np.ndarray:
    return in_steps(np.column_stack(columns))


def _implied(table: ConceptTable, by_concept: np.ndarray, size: int) -> tuple[np.ndarray, Rows]:
    """A heading implies the concepts that often came with it, and its one form in each species."""
    concepts, headings = table.mapped_to.row_indices(), table.mapped_to.columns.astype(np.int64)
    crowds = np.bincount(headings, minlength=size)
    least = np.full(len(table), len(table) + 1)
    np.minimum.at(least, concepts, crowds[headings])
    species = table.species[concepts]
    _, which, alike = np.unique(headings << 20 | species + 1, False, True, True)
    is_usual = by_concept[concepts, 1] >= 4 * STEP * _MIN_SHARE
    is_only = (species >= 0) & (alike[which] <= 2)
    kept = (crowds[headings] == least[concepts]) & (is_usual | is_only)
    implied = table.mapped_to.where(kept).transposed(size)
    return np.log1p(crowds, dtype=np.float32), implied


@dataclass
class ConceptModel(Stored):
    columns = names_of(COLUMNS)

    usage: ConceptUsage
    network: Network  # each of the `groups` has a vector of its own
    thresholds: np.ndarray  # with and without an abstract

    def remap(self, change: VocabularyChange) -> Self:
        return replace(self, usage=self.usage.remap(change))

    def score(self, table: ConceptTable, batch: Batch, headings: Rows) -> tuple[Rows, np.ndarray]:
        """Return the probability of each article's possible concepts, and their features."""
        found = self.usage.candidates(table, batch, headings)
        logits = self.network.logits(found.values, groups(table, found.columns))
        return found._replace(values=sigmoid(logits)), found.values

    def source_weights(
        self, table: ConceptTable, concept: int, features: np.ndarray
    ) -> dict[str, float]:
        """Return the log odds that a candidate would lose without each kind of its evidence."""
        variants = np.tile(features, (len(_EVIDENCE) + 1, 1))
        for variant, columns in zip(variants[1:], _EVIDENCE.values(), strict=True):
            variant[[names_of(COLUMNS).index(column) for column in columns]] = 0
        whole, *less = self.network.logits(variants, groups(table, np.full(len(variants), concept)))
        return {name: float(whole - odds) for name, odds in zip(_EVIDENCE, less, strict=True)}

    def assigns(self, scored: Rows, title_only: np.ndarray) -> np.ndarray:
        return scored.values >= self.thresholds[title_only[scored.row_indices()]]


@kernel
def _gather(
    mentions: Rows,
    sizes: np.ndarray,
    headings: Rows,
    by_term: np.ndarray,
    implied: Rows,
    species: np.ndarray,
    out: Rows,
) -> None:
    """List the candidates, with the features of their mentions and of their species."""
    rows = np.zeros(len(species), np.int32)  # counted from 1
    scores = np.zeros(len(implied.indptr), np.float32)  # the last stays 0, for no species
    last_terms = np.full(len(out.columns), -1, np.int32)
    end = 0
    for article in range(len(sizes)):
        start, own = end, range(headings.indptr[article], headings.indptr[article + 1])
        for i in own:
            scores[headings.columns[i]] = headings.values[i]
        group, likeliest = -1, np.float32(0)  # mentions of the same words stand together
        for m in range(mentions.indptr[article], mentions.indptr[article + 1]):
            concept, mention = mentions.columns[m], mentions.values[m]
            if m >= group:
                group, likeliest = m + mention["rivals"], np.float32(0)
                for rival in mentions.columns[m:group]:
                    likeliest = max(likeliest, scores[species[rival]])
            if rows[concept] <= start:
                out.columns[end], rows[concept] = concept, end + 1
                end += 1
            row = rows[concept] - 1
            features = out.values[row]
            features["spellings"] += last_terms[row] != mention["term"]
            last_terms[row] = mention["term"]
            features["best rival species"] = max(features["best rival species"], likeliest)
            _add_mention(features, mention, by_term, sizes[article])
        competitors, most = np.float32(0), np.float32(1)
        for row in range(start, end):
            features = out.values[row]
            competitors += (features["count"] > 0) / features["rivals"]
            most = max(most, features["count"])
        for i in own:
            heading = headings.columns[i]
            if headings.values[i] >= _IMPLYING:
                for concept in implied.columns[
                    implied.indptr[heading] : implied.indptr[heading + 1]
                ]:
                    fits = species[concept] < 0 or scores[species[concept]] >= _LIKELY_SPECIES
                    if fits and rows[concept] <= start:
                        out.columns[end], rows[concept] = concept, end + 1
                        end += 1
        for row in range(start, end):
            features, organism = out.values[row], species[out.columns[row]]
            features["has species"], features["species"] = organism >= 0, scores[organism]
            features["competitors"] = np.log1p(competitors)
            features["prominence"] = features["count"] / most
            features["count"] = np.log1p(features["count"])
            features["partial count"] = np.log1p(features["partial count"])
            features["spellings"] = min(features["spellings"], 3)
            features["rivals"] = np.log1p(features["rivals"])
        for i in own:
            scores[headings.columns[i]] = 0
        out.indptr[article + 1] = end


@kernel
def _add_mention(
    features: np.ndarray, mention: np.ndarray, by_term: np.ndarray, size: float
) -> None:
    flags, is_first = mention["flags"], features["mentioned"] == 0
    is_whole = flags & PARTIAL == 0
    features["mentioned"] = 1
    features["count"] += is_whole * (1 + mention["repeats"])
    features["partial count"] += not is_whole
    if flags & IN_TITLE:
        features["in title"] = max(features["in title"], 1.0 if is_whole else 0.3)
    else:
        features["first"] = max(features["first"], 1 - mention["start"] / size)
        features["last"] = mention["end"] / size
    features["words"] = max(features["words"], min(mention["words"], 5))
    features["letters"] = max(features["letters"], np.log(mention["end"] - mention["start"]))
    features["rarity"] = max(features["rarity"], np.log1p(mention["rarest"]) / 4)
    features["name"] = max(features["name"], Signed(flags & OF_NAME != 0))
    features["whole term"] = max(features["whole term"], Signed(flags & SHORTENED == 0))
    features["number"] = max(features["number"], Signed(flags & HAS_NUMBER != 0))
    features["capitals"] = max(features["capitals"], Signed(flags & IN_CAPITALS != 0))
    features["abbreviated"] = max(features["abbreviated"], Signed(mention["repeats"] > 0))
    features["bracketed"] = max(features["bracketed"], Signed(flags & BRACKETED != 0))
    features["is a heading"] = max(features["is a heading"], Signed(flags & IS_HEADING != 0))
    features["rivals"] = (
        mention["rivals"] if is_first else min(features["rivals"], mention["rivals"])
    )
    lift = by_term[mention["term"], 0] / STEP
    if is_first or lift > features["term reliability"]:
        features["term reliability"] = lift
        features["term support"] = by_term[mention["term"], 1] / STEP
    lift = by_term[mention["term"], 2] / STEP
    if is_first or lift > features["mapped reliability"]:
        features["mapped reliability"] = lift
        features["mapped support"] = by_term[mention["term"], 3] / STEP


@kernel
def _weigh_headings(
    out: Rows, headings: Rows, mapped_to: Rows, actions: Rows, crowding: np.ndarray
) -> None:
    """Add the scores of the headings that each candidate maps to, and of its actions."""
    scores = np.zeros(len(crowding), np.float32)
    for article in range(len(out.indptr) - 1):
        own = range(headings.indptr[article], headings.indptr[article + 1])
        for i in own:
            scores[headings.columns[i]] = headings.values[i]
        for row in range(out.indptr[article], out.indptr[article + 1]):
            features, concept = out.values[row], U(out.columns[row])
            mapped = mapped_to.columns[mapped_to.indptr[concept] : mapped_to.indptr[concept + U(1)]]
            features["headings"] = min(len(mapped), 4)
            for heading in mapped:
                features["best heading"] = max(features["best heading"], scores[heading])
                features["mean heading"] += scores[heading] / len(mapped)
                specific = scores[heading] / max(crowding[heading], 1)
                features["specific heading"] = max(features["specific heading"], specific)
            for heading in actions.columns[
                actions.indptr[concept] : actions.indptr[concept + U(1)]
            ]:
                features["action"] = max(features["action"], scores[heading])
        for i in own:
            scores[headings.columns[i]] = 0
