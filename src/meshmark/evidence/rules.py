"""The ranking and rules of NLM's first Medical Text Indexer, over mentions and related articles."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows, by_name
from meshmark.evidence.base import FromOneShard, TrainingSet, VocabularyChange
from meshmark.evidence.context import COLUMNS, Context
from meshmark.evidence.support.pairs import extended, lookup
from meshmark.mesh import CHECK_TAGS, Vocabulary
from meshmark.text.ages import AGE_GROUPS, CUES
from meshmark.text.analyzer import Analyzer, Batch
from meshmark.text.terms import AMBIGUOUS, IN_TITLE, NESTED

_TRIGGERS = {
    "patients participants volunteers people children": ("Humans",),
    "women girls": ("Humans", "Female"),
    "men boys": ("Humans", "Male"),
    "pregnant pregnancy": ("Female", "Pregnancy"),
    "rats mice murine rabbits dogs cattle": ("Animals",),
    "adolescents": ("Humans", "Adolescent"),
    "elderly": ("Humans", "Aged"),
}


@dataclass
class Rules(FromOneShard):
    """Follows `neighbours`, whose votes are its path of related citations."""

    @dataclass(frozen=True)
    class Settings:
        mentions: float = 0.35  # the weight of that path, against 1 for related citations
        clustering: float = 0.5  # of support from co-occurring and related headings

    columns = ("rank score", "mention", "triggered")

    context: Context
    triggers: Rows  # text features by check tags
    specificity: np.ndarray  # of each heading, by its depth in the tree
    mentions: float
    clustering: float

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Self:
        context = Context.fit(data, Context.Settings())
        tables = _triggers(data.vocabulary, data.analyzer), _specificity(data.vocabulary)
        return cls(context, *tables, settings.mentions, settings.clustering)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        headings = len(self.specificity)
        strengths = self._mention_strengths(batch)
        present = batch.features._replace(values=np.ones_like(batch.features.values))
        fired = present.to_scipy(self.triggers.height) @ self.triggers.to_scipy(headings)
        tags = Rows.from_scipy(fired)
        pairs = extended(extended(candidates, strengths), tags)
        votes, mention, triggered = (lookup(rows, pairs) for rows in (candidates, strengths, tags))
        weight = votes + self.mentions * mention
        context = self.context.score(batch, pairs._replace(values=weight.clip(max=1)))
        around = by_name(context.values, COLUMNS)
        support = around["companions"] ** 2 + (around["parent"] + around["child"]) / 2
        both_paths = 1 + ((votes > 0) & (mention > 0))
        score = weight * both_paths * (1 + self.clustering * support.clip(max=1))
        # Indexers choose the most specific heading.
        score[around["child"] > weight] /= 2
        score += triggered > 0
        values = np.column_stack([score / (score + 1), mention, triggered > 0])
        return pairs._replace(values=values.astype(np.float32))

    def _mention_strengths(self, batch: Batch) -> Rows:
        """MetaMap's ranking in outline: frequency, the title, the term's length and its depth."""
        found = batch.mentions
        flags = found.values["flags"]
        each = np.where(flags & IN_TITLE, 1.0, 0.25) * np.where(flags & NESTED, 0.2, 1)
        each *= np.where(flags & AMBIGUOUS, 0.5, 1) * np.sqrt(found.values["words"].clip(max=3))
        matrix = found._replace(values=each).to_scipy(len(self.specificity)).copy()
        matrix.sum_duplicates()
        sums = Rows.from_scipy(matrix)
        return sums._replace(values=np.tanh(sums.values) * self.specificity[sums.columns])

    def remap(self, change: VocabularyChange) -> Self:
        vocabulary = change.numbers.new
        return replace(
            self,
            context=self.context.remap(change),
            triggers=_triggers(vocabulary, change.analyzer),
            specificity=_specificity(vocabulary),
        )


def _triggers(vocabulary: Vocabulary, analyzer: Analyzer) -> Rows:
    tags: list[list[int]] = [[] for _ in range(analyzer.width)]

    def add(feature: int, names: tuple[str, ...]) -> None:
        numbers = (vocabulary.numbers.get(CHECK_TAGS[name]) for name in names)
        if feature >= 0:
            tags[feature] += (number for number in numbers if number is not None)

    for cue in range(CUES):
        add(analyzer.features.numbers[cue], (AGE_GROUPS[cue % len(AGE_GROUPS)],))
    for words, names in _TRIGGERS.items():
        for stem in analyzer.lexicon.tokenize([words]).columns:
            add(analyzer.features.stem_column(stem), names)
    return Rows.from_lists(tags)


def _specificity(vocabulary: Vocabulary) -> np.ndarray:
    depths = [
        max((t.count(".") for t in d.tree_numbers), default=0) for d in vocabulary.descriptors
    ]
    return np.minimum(0.6 + 0.1 * np.array(depths, np.float32), 1)
