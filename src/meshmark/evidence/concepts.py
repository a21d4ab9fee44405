"""The headings that come with a mentioned concept or drug: those it maps to, and its actions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, logit, sigmoid
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange, accumulate
from meshmark.evidence.support.odds import STEP, in_steps
from meshmark.jobs.settings import Positive
from meshmark.mesh import Vocabulary
from meshmark.mesh.concepts import heading_rows
from meshmark.text.analyzer import Analyzer, Batch
from meshmark.text.concepts import PARTIAL, SHORTENED
from meshmark.text.terms import IN_TITLE, NESTED

_COLUMNS = named_columns(
    "mapped", "mapped in title", "mapped count", "mapped as", "action", "action in title",
    "action count",
)  # fmt: skip
_PROPOSED = 0.25  # the least reliability of a term that brings its headings in


@dataclass
class MappedHeadings(Incremental):
    @dataclass(frozen=True)
    class Settings:
        smoothing: Positive = 2.0  # mentions of average reliability that each term starts with

    columns = names_of(_COLUMNS)
    reads_concepts = True

    usual: np.ndarray  # log odds that a term's headings are right: a whole term, a shortened one
    by_term: np.ndarray  # what each term adds to those
    mapped_to: Rows  # concepts by headings
    concept_actions: Rows
    drug_actions: Rows  # headings by headings

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        size = _term_count(data.analyzer)
        mentions = distinct_terms(data.batch.concepts)
        hits = maps_to_any(mentions, _tables(data.analyzer, data.vocabulary)[0], data.labels)
        terms, shortened = mentions.values["term"], mentions.values["flags"] & SHORTENED != 0
        return accumulate(
            state,
            hits=np.bincount(terms, hits, size).astype(np.float32),
            seen=np.bincount(terms, minlength=size).astype(np.float32),
            shortened=np.bincount(terms, shortened, size).astype(np.float32),
        )

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        hits, seen, kinds = states[0]["hits"], states[0]["seen"], (states[0]["shortened"] > 0) * 1
        # Each term has one vote, since a term that was never seen is like a rare one.
        votes = np.bincount(kinds, hits / np.maximum(seen, 1), 2), np.bincount(kinds, seen > 0, 2)
        usual = (votes[0] + 1) / (votes[1] + 2)
        rates = (hits + settings.smoothing * usual[kinds]) / (seen + settings.smoothing)
        lift = in_steps(logit(rates) - logit(usual)[kinds])
        tables = _tables(data.analyzer, data.vocabulary)
        return cls(logit(usual).astype(np.float32), lift, *tables)

    def remap(self, change: VocabularyChange) -> Self:
        mapped_to, concept_actions, drug_actions = _tables(change.analyzer, change.numbers.new)
        if not len(drug_actions.columns):  # a model's own vocabulary does not store them
            drug_actions = change.numbers.columns(change.numbers.rows(self.drug_actions))
        return replace(
            self,
            by_term=np.append(self.by_term, np.int8(0))[change.concept_terms],
            mapped_to=mapped_to,
            concept_actions=concept_actions,
            drug_actions=drug_actions,
        )

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        concepts = _whole(batch.concepts)
        room = len(candidates.columns) + sum(
            int((rows.indptr[found.columns + 1] - rows.indptr[found.columns]).sum())
            for rows, found in (
                (self.mapped_to, concepts),
                (self.concept_actions, concepts),
                (self.drug_actions, batch.mentions),
            )
        )
        out = Rows.empty(len(batch), room, len(self.columns))
        _scan(
            concepts, self.reliability(concepts), batch.mentions, candidates.indptr,
            candidates.columns, self.mapped_to, self.concept_actions, self.drug_actions,
            out._replace(values=by_name(out.values, _COLUMNS)),
        )  # fmt: skip
        return out.trimmed()

    def passages(self, batch: Batch, heading: int) -> np.ndarray:
        concepts = _whole(batch.concepts)
        mapped = self.mapped_to.take(concepts.columns)
        which = mapped.row_indices()[mapped.columns == heading]
        return concepts.values[which[self.reliability(concepts)[which] >= _PROPOSED]]

    def reliability(self, mentions: Rows) -> np.ndarray:
        """Return, for each mention, the probability that one of its headings is right."""
        shortened = (mentions.values["flags"] & SHORTENED != 0).astype(np.int64)
        lift = self.by_term[mentions.values["term"]] / np.float32(STEP)
        return sigmoid(self.usual[shortened] + lift)


def _whole(mentions: Rows) -> Rows:
    return mentions.where(mentions.values["flags"] & PARTIAL == 0)


def distinct_terms(mentions: Rows) -> Rows:
    """Return each article's first whole mention of each term."""
    whole = _whole(mentions)
    is_first = np.zeros(len(whole.columns), np.bool_)
    is_first[np.unique(whole.row_indices() << 32 | whole.values["term"], True)[1]] = True
    return whole.where(is_first)


def maps_to_any(mentions: Rows, mapped_to: Rows, headings: Rows) -> np.ndarray:
    """Return whether each mention's concept maps to one of its article's headings."""
    mapped = mapped_to.take(mentions.columns)
    by_article = mapped._replace(indptr=mapped.indptr[mentions.indptr])
    return np.bincount(mapped.row_indices(), by_article.within(headings), mapped.height) > 0


def _term_count(analyzer: Analyzer) -> int:
    return len(analyzer.concepts.terms.columns) if analyzer.concepts else 0


def _tables(analyzer: Analyzer, vocabulary: Vocabulary) -> tuple[Rows, Rows, Rows]:
    drugs = heading_rows([descriptor.actions for descriptor in vocabulary.descriptors], vocabulary)
    if analyzer.concepts:
        return analyzer.concepts.table.mapped_to, analyzer.concepts.table.actions, drugs
    return heading_rows([], vocabulary), heading_rows([], vocabulary), drugs


@kernel
def _scan(
    concepts: Rows,
    reliability: np.ndarray,
    mentions: Rows,
    given_indptr: np.ndarray,
    given: np.ndarray,
    mapped_to: Rows,
    concept_actions: Rows,
    drug_actions: Rows,
    out: Rows,
) -> None:
    rows = np.full(len(drug_actions.indptr), -1, np.int64)
    end = 0
    for article in range(len(given_indptr) - 1):
        start = end
        for i in range(given_indptr[article], given_indptr[article + 1]):
            out.columns[end], rows[given[i]] = given[i], end
            end += 1
        for m in range(concepts.indptr[article], concepts.indptr[article + 1]):
            concept, mention, trust = concepts.columns[m], concepts.values[m], reliability[m]
            in_title = np.float32(mention["flags"] & IN_TITLE != 0)
            first, stop = mapped_to.indptr[concept], mapped_to.indptr[concept + 1]
            for heading in mapped_to.columns[first:stop]:
                if rows[heading] < start and trust >= _PROPOSED:
                    out.columns[end], rows[heading] = heading, end
                    end += 1
                if rows[heading] >= start:
                    features = out.values[U(rows[heading])]
                    features["mapped"] = max(features["mapped"], trust)
                    features["mapped in title"] = max(features["mapped in title"], trust * in_title)
                    features["mapped count"] += trust * (1 + mention["repeats"]) / mention["rivals"]
                    share = trust / np.sqrt((stop - first) * mention["rivals"])
                    features["mapped as"] = max(features["mapped as"], share)
            end = _add_actions(concept_actions, concept, trust, in_title, rows, start, end, out)
        for m in range(mentions.indptr[article], mentions.indptr[article + 1]):
            flags, drug = mentions.values[m]["flags"], mentions.columns[m]
            if drug_actions.indptr[drug + 1] > drug_actions.indptr[drug] and not flags & NESTED:
                in_title = np.float32(flags & IN_TITLE != 0)
                end = _add_actions(
                    drug_actions, drug, np.float32(1), in_title, rows, start, end, out
                )
        for row in range(U(start), U(end)):
            features = out.values[row]
            features["mapped count"] = np.sqrt(features["mapped count"])
            features["action count"] = np.sqrt(features["action count"])
        out.indptr[article + 1] = end


@kernel
def _add_actions(
    actions: Rows,
    drug: int,
    trust: np.float32,
    in_title: np.float32,
    rows: np.ndarray,
    start: int,
    end: int,
    out: Rows,
) -> int:
    """Credit a drug's actions, proposing those of a drug in the title. Return the new end."""
    first, stop = actions.indptr[drug], actions.indptr[drug + 1]
    for heading in actions.columns[first:stop]:
        if rows[heading] < start and in_title * trust >= _PROPOSED:
            out.columns[end], rows[heading] = heading, end
            end += 1
        if rows[heading] >= start:
            features, share = out.values[U(rows[heading])], trust / np.sqrt(stop - first)
            features["action"] = max(features["action"], share)
            features["action in title"] = max(features["action in title"], share * in_title)
            features["action count"] += share
    return end
