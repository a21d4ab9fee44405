"""Evidence on subheadings and major topics: how a heading is used, and what the text says."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, logit
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.arrays.store import Stored
from meshmark.evidence.base import TrainingSet
from meshmark.mesh import CHECK_TAGS, Vocabulary
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.aspects import Aspects
from meshmark.ranking.detail_labels import DetailLabels
from meshmark.text.analyzer import Batch

# These are never major topics, and take no subheading.
BARE = [CHECK_TAGS[tag] for tag in ("Humans", "Animals", "Male", "Female")]
_COLUMNS = named_columns(
    "usual odds", "change", "guess", "other guesses", "rank", "heading", "demand", "major",
    "expected", "examples",
)  # fmt: skip
_MAJOR_ODDS, _EXPECTED, _EXAMPLES = range(3)  # the facts of a heading
MAJOR_FEATURES = 5  # those facts, the heading's score, and what the text says of its being major
_USUAL = 16  # subheadings that a heading can be given
_TRIED = 4  # of those, the likeliest in an article
_MIN_PROBABILITY = 0.004
_SMOOTHING = 100.0  # strong, since a heading's usage rates in one corpus owe much to its topics
_DEPTHS = (0, 1, 2, 3, 5)  # of the branches that a heading's usage rates are drawn towards
_PARTS = 4
_MIN_USES = 40  # of a branch or heading, for a vector of its own


@dataclass
class QualifierEvidence(Stored):
    usual: np.ndarray  # headings by _USUAL: subheadings, or -1
    odds: np.ndarray  # their log odds, in tenths
    facts: np.ndarray  # of each heading: log odds of being major, subheadings expected, examples
    aspects: Aspects

    @classmethod
    def fit(cls, data: TrainingSet, details: DetailLabels) -> Self:
        vocabulary, kinds = data.vocabulary, len(details.names)
        labels = data.labels.where(details.known[data.labels.row_indices()])
        weights = np.sqrt(data.weights)[labels.row_indices()]
        targets = details.targets(labels)
        paths = _branches(vocabulary)
        shares, seen = _usage_rates(labels.columns, targets, weights, paths)
        # The network must see usage rates as it will in use: counted without the article at hand.
        parts = labels.row_indices() % _PARTS
        usual_odds = np.empty(targets.shape, np.float16)
        for part in range(_PARTS):
            others, _ = _usage_rates(labels.columns, targets, weights * (parts != part), paths)
            usual_odds[parts == part] = logit(others)[labels.columns[parts == part]]
        aspects = Aspects.fit(
            data.batch, labels, _places(paths, seen), usual_odds, targets, weights, data.seed
        )
        probabilities = shares[:, :kinds] * _allowed(vocabulary, details.names)
        usual = np.argsort(-probabilities, axis=1, kind="stable")[:, :_USUAL]
        kept = np.take_along_axis(probabilities, usual, axis=1)
        facts = np.column_stack(
            [logit(shares[:, kinds]), probabilities.sum(axis=1), np.log1p(seen)]
        )
        return cls(
            np.where(kept > _MIN_PROBABILITY, usual, -1).astype(np.int8),
            np.where(kept > _MIN_PROBABILITY, np.rint(10 * logit(kept)), 0).astype(np.int8),
            facts.astype(np.float16),
            aspects,
        )

    def remap(self, numbers: Renumbering, names: list[str]) -> "QualifierEvidence":
        """An added heading takes the usage rates of its nearest ancestor."""
        usual, odds, facts = (a[numbers.ancestors] for a in (self.usual, self.odds, self.facts))
        allowed = np.take_along_axis(_allowed(numbers.new, names), np.maximum(usual, 0), axis=1)
        usual[~allowed], facts[numbers.added, _EXAMPLES] = -1, 0
        aspects = replace(self.aspects, places=self.aspects.places.take(numbers.ancestors))
        return QualifierEvidence(usual, odds, facts, aspects)

    def read(self, batch: Batch, likely: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return each heading's features for being major, and the text's changes to its odds."""
        changes = self.aspects.log_odds_changes(batch, likely)
        major_output = self.aspects.subheadings  # it follows their outputs
        own = self.facts[likely.columns], likely.values[:, None], changes[:, [major_output]]
        return np.concatenate(own, axis=1, dtype=np.float32), changes

    def propose(
        self, likely: Rows, facts: np.ndarray, changes: np.ndarray, major: np.ndarray
    ) -> Rows:
        """Subheadings to consider for each entry of `likely`, and their features."""
        out = Rows.empty(len(major), _TRIED * len(major), len(names_of(_COLUMNS)))
        named = out._replace(values=by_name(out.values, _COLUMNS))
        _propose(likely, major, changes, facts, self.usual, self.odds, named)
        return out.trimmed()


def _branches(vocabulary: Vocabulary) -> np.ndarray:
    """Headings by _DEPTHS: a number for each branch above the heading's first place."""
    numbers: dict[tuple[int, str], int] = {}
    paths = []
    for descriptor in vocabulary.descriptors:
        parts = descriptor.tree_numbers[0].split(".") if descriptor.tree_numbers else ["?"]
        above = ((depth, ".".join(parts[:depth]) or parts[0][0]) for depth in _DEPTHS)
        paths.append([numbers.setdefault(branch, len(numbers)) for branch in above])
    return np.array(paths)


def _usage_rates(
    headings: np.ndarray, targets: np.ndarray, weights: np.ndarray, paths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each heading's share of uses with each target, and its uses.

    A heading is drawn towards its branch, and each branch towards the one above it.
    """
    seen = np.bincount(headings, weights, len(paths)).astype(np.float32)
    hits = np.zeros((len(paths), targets.shape[1]), np.float32)
    entries, outputs = np.nonzero(targets)
    np.add.at(hits, (headings[entries], outputs), weights[entries])
    # A heading with thousands of articles must not speak for its whole branch.
    damping = 1 / np.sqrt(1 + seen / 20)
    shares = (hits.sum(axis=0) + 0.1) / (seen.sum() + 1)
    for level in paths.T:
        members = Rows(np.arange(len(level) + 1), level, damping).to_scipy(level.max() + 1).T
        shares = ((members @ hits)[level] + _SMOOTHING * shares) / (
            (members @ seen)[level, None] + _SMOOTHING
        )
    return (hits + _SMOOTHING * shares) / (seen[:, None] + _SMOOTHING), seen


def _places(paths: np.ndarray, seen: np.ndarray) -> list[list[int]]:
    """Each heading's category, with its upper branches and itself where they are common."""
    places = np.column_stack([paths[:, :3], paths.max() + 1 + np.arange(len(paths))])
    common = np.bincount(places.ravel(), np.repeat(seen, places.shape[1])) >= _MIN_USES
    common[places[:, 0]] = True
    numbers = np.where(common, np.cumsum(common) - 1, -1)
    return [[n for n in own if n >= 0] for own in numbers[places].tolist()]


def _allowed(vocabulary: Vocabulary, names: list[str]) -> np.ndarray:
    allowed = np.zeros((len(vocabulary), len(names)), np.bool_)
    for number, descriptor in enumerate(vocabulary.descriptors):
        listed = descriptor.qualifiers
        if descriptor.ui not in BARE:
            allowed[number] = listed is None or [name in listed for name in names]
    return allowed


@kernel
def _propose(
    likely: Rows,
    major: np.ndarray,
    changes: np.ndarray,
    facts: np.ndarray,
    usual: np.ndarray,
    odds: np.ndarray,
    out: Rows,
) -> None:
    guesses = np.zeros((len(major), usual.shape[1]), np.float32)
    totals = np.zeros(len(major), np.float32)
    demand = np.empty(changes.shape[1], np.float32)  # for each subheading, from all the headings
    end = 0
    for article in range(len(likely.indptr) - 1):
        own = range(likely.indptr[article], likely.indptr[article + 1])
        demand[:] = 0
        for i in own:
            heading = U(likely.columns[i])
            for k in range(usual.shape[1]):
                q = usual[heading, k]
                if q >= 0:
                    guesses[i, k] = 1 / (
                        1 + np.exp(np.float32(-odds[heading, k] / 10 - changes[i, q]))
                    )
                    totals[i] += guesses[i, k]
                    demand[q] += guesses[i, k] * likely.values[i]
        for i in own:
            heading = U(likely.columns[i])
            for place in range(_TRIED):
                guess, best = np.float32(0.03), -1
                for k in range(usual.shape[1]):
                    if guesses[i, k] > guess:
                        guess, best = guesses[i, k], k
                if best < 0:
                    break
                guesses[i, best], q = 0, usual[heading, best]
                out.columns[end] = q
                features = out.values[end]
                features["usual odds"], features["change"] = odds[heading, best] / 10, changes[i, q]
                features["guess"], features["other guesses"] = guess, totals[i] - guess
                features["rank"], features["heading"] = place, likely.values[i]
                features["demand"] = np.sqrt(max(demand[q] - guess * likely.values[i], 0))
                features["major"] = major[i]
                features["expected"], features["examples"] = (
                    facts[i, _EXPECTED],
                    facts[i, _EXAMPLES],
                )
                end += 1
            out.indptr[i + 1] = end
