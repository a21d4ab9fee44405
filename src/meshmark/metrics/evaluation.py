"""Every measure of one system on one set of articles."""

import re
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from meshmark.arrays.sparse import Rows
from meshmark.errors import MeshmarkError
from meshmark.mesh import CATEGORIES, CHECK_TAGS
from meshmark.mesh.publication_types import MAIN_TYPES
from meshmark.metrics.answers import Answers
from meshmark.metrics.bands import BANDS, band_masks
from meshmark.metrics.bootstrap import Estimate, bootstrap
from meshmark.metrics.calibration import Calibration
from meshmark.metrics.flat import Counts, among, macro_averages
from meshmark.metrics.hierarchy import Hierarchy
from meshmark.metrics.lca import lca_counts
from meshmark.metrics.ranking import DEPTHS, ranking_measures

_BLOCK = 20_000  # articles at a time, since adding ancestors makes each many times larger
_PARTS = ("precision", "recall", "f1")
MEASURES = (
    *(f"{a}_{p}" for a in ("micro", "macro", "example", "hierarchical", "lca") for p in _PARTS),
    "accuracy",
    *(f"{measure}_at_{k}" for measure in ("precision", "ndcg") for k in DEPTHS),
    *(f"{group}_f1" for group in ("check_tag", *BANDS)),
    *(f"{detail}_{part}" for detail in ("major", "pair", "type", "concept") for part in _PARTS),
    "calibration_error",
)


class Evaluation:
    """`scores()` has the figures; the attributes are what they are made from.

    `frequency` is each heading's share of the training articles, for the frequency bands.
    `extra` counts the system's answers for articles that are not among these.
    `seen` counts the articles that it was trained on.
    """

    def __init__(
        self, answers: Answers, frequency: np.ndarray | None = None, extra: int = 0, seen: int = 0
    ) -> None:
        if not len(answers):
            raise MeshmarkError(_why_empty(answers))
        self.answers, self.frequency, self.extra, self.seen = answers, frequency, extra, seen
        self.vocabulary = answers.vocabulary
        self.hierarchy = Hierarchy(self.vocabulary)
        truth, assigned = answers.truth, answers.assigned
        self.by_article = Counts.by_article(truth, assigned)
        scored = answers.candidates is not None
        self.calibration = Calibration.from_scores(truth, assigned) if scored else None

        # Counts are kept only for the headings that occur, which makes resampling quick.
        self.headings = np.flatnonzero(np.bincount(np.append(truth.columns, assigned.columns)))
        self._tallies = [
            self._tally(rows) for rows in (assigned.where(among(assigned, truth)), assigned, truth)
        ]
        tags = [self.vocabulary.numbers.get(ui, -1) for ui in CHECK_TAGS.values()]
        self.groups = {"check_tag": np.isin(self.headings, tags)}
        if frequency is not None:
            self.groups |= band_masks(frequency[self.headings])

    def _tally(self, rows: Rows) -> csc_array:
        """Headings by articles, with a one for each entry."""
        columns = np.searchsorted(self.headings, rows.columns)
        ones = Rows(rows.indptr, columns, np.ones(len(columns)))
        return ones.to_scipy(len(self.headings)).T

    def by_heading(self, weights: np.ndarray | None = None) -> Counts:
        """The counts of each of `headings`."""
        weights = np.ones(len(self.answers)) if weights is None else weights
        return Counts(*(tally @ weights for tally in self._tallies))

    def by_category(self) -> dict[str, Counts]:
        """Totals for each MeSH category. A heading counts in every category that it is in."""
        places = (self.vocabulary.descriptors[h].tree_numbers for h in self.headings)
        letters = [{place[0] for place in own} for own in places]
        counts = self.by_heading()
        return {c: counts.total(np.array([c in own for own in letters])) for c in CATEGORIES}

    @cached_property
    def _averaged(self) -> dict[str, np.ndarray]:
        """Each article's value of the measures that are means over articles."""
        everyone = np.arange(len(self.answers))
        parts = [self._score_each(block) for block in np.split(everyone, everyone[_BLOCK::_BLOCK])]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _score_each(self, articles: np.ndarray) -> dict[str, np.ndarray]:
        truth, assigned = self.answers.truth.take(articles), self.answers.assigned.take(articles)
        flat, ranked = Counts.by_article(truth, assigned), self.answers.candidates
        return {
            **flat.measures("example"),
            **self.hierarchy.counts(truth, assigned).measures("hierarchical"),
            **lca_counts(self.hierarchy, truth, assigned).measures("lca"),
            "accuracy": flat.jaccard,
            **({} if ranked is None else ranking_measures(truth, ranked.take(articles))),
        }

    def measures(self, weights: np.ndarray | None = None) -> dict[str, float]:
        """Those of `MEASURES` that apply, with each article counted as often as its weight."""
        weights = np.ones(len(self.answers)) if weights is None else weights
        headings = self.by_heading(weights)
        shares = weights / weights.sum()
        found = {
            **headings.total().measures("micro"),
            **macro_averages(headings),
            **{name: shares @ values for name, values in self._averaged.items()},
        }
        for name, members in self.groups.items():
            total = headings.total(members)
            if total.true or total.assigned:
                found[f"{name}_f1"] = total.f1
        for name, details in (("major", self.answers.major), ("pair", self.answers.pairs)):
            if details and (total := details.counts.total(weights)).true:
                found |= total.measures(name)
        labels = self.answers.labels
        for name, counts in (("type", labels.types), ("concept", labels.concepts)):
            if counts and (total := counts.total(weights)).true:
                found |= total.measures(name)
        if self.calibration:
            found["calibration_error"] = self.calibration.error(weights)
        return {name: float(value) for name, value in found.items()}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The measures with their sampling error."""
        return bootstrap(self.measures, len(self.answers))

    def scores(self) -> dict[str, float | None]:
        """Counts and measures, always under the same keys: None where one does not apply."""
        answers = self.answers
        hits, assigned, true = map(int, self.by_article.total())
        return {
            "articles": len(answers),
            **dict.fromkeys(MEASURES),
            **self.measures(),
            "true_positives": hits,
            "false_positives": assigned - hits,
            "false_negatives": true - hits,
            "true_negatives": len(answers) * len(self.vocabulary) - assigned - true + hits,
            "detailed_articles": int(answers.major.known.sum()) if answers.major else 0,
            "typed_articles": answers.labels.typed_articles,
            "concept_articles": answers.labels.concept_articles,
            **self._type_scores(),
            "unlabelled_articles": answers.unlabelled,
            "missing_articles": answers.missing,
            "extra_articles": self.extra,
            "trained_on_articles": self.seen,
            "unknown_true_headings": answers.unknown_true.total(),
            "unknown_assigned_headings": answers.unknown_assigned.total(),
        }

    def _type_scores(self) -> dict[str, float | None]:
        """The precision and recall of each main type, under a key such as `review_precision`."""
        scores: dict[str, float | None] = {}
        for name in MAIN_TYPES.values():
            counts, key = self.answers.labels.by_type.get(name), re.sub(r"\W+", "_", name.lower())
            scores[f"{key}_precision"] = (
                float(counts.precision) if counts and counts.assigned else None
            )
            scores[f"{key}_recall"] = float(counts.recall) if counts and counts.true else None
        return scores


def paired_differences(first: Evaluation, second: Evaluation) -> dict[str, Estimate]:
    """The paired bootstrap test of `second` less `first`, for the measures that both have."""
    if first.answers.ids != second.answers.ids:
        raise MeshmarkError("two systems can be compared only on the same articles, in one order")
    a, b = first.estimates, second.estimates
    return {
        name: Estimate(b[name].value - a[name].value, b[name].resampled - a[name].resampled)
        for name in a
        if name in b
    }


def _why_empty(answers: Answers) -> str:
    if answers.unknown_true:
        example = next(iter(answers.unknown_true))
        return f"none of the articles' headings is in the MeSH vocabulary (such as {example!r})"
    if answers.unlabelled:
        return f"none of the {answers.unlabelled:,} articles has MeSH headings to score against"
    return "there are no articles to score"
