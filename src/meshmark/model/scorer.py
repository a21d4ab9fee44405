"""From an analysed batch to each article's scored headings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.evidence.base import Evidence
from meshmark.ranking.calibration import Calibration
from meshmark.ranking.candidates import Candidates
from meshmark.ranking.consistency import Consistency
from meshmark.ranking.count import PredictedCount
from meshmark.ranking.stages import FittedStage, Ranker, column_names, run_stages
from meshmark.recipes import Stage
from meshmark.text.analyzer import TITLE_ONLY, Batch

_DECIMALS = 4


class Scores(NamedTuple):
    scored: Rows  # each article's candidates, best first
    features: np.ndarray  # what the last ranker saw...
    origins: np.ndarray  # ...and the row of it behind each candidate

    def without(self, articles: np.ndarray) -> "Scores":
        """Return these with no candidates for the articles for which the mask is true."""
        keep = ~articles[self.scored.row_indices()]
        return Scores(self.scored.where(keep), self.features, self.origins[keep])


def assemble(
    plan: Sequence[Stage], sources: Mapping[str, Evidence], rankers: Mapping[str, Ranker]
) -> tuple[FittedStage, ...]:
    """Return the stages of a plan, made of the fitted parts that it names.

    A stage whose ranker is not among `rankers` yet has none.
    """
    own = [{name: sources[name] for name in stage.evidence} for stage in plan]
    tables = column_names({name: s.columns for name, s in each.items()} for each in own)
    return tuple(
        FittedStage(stage_sources, rankers.get(stage.ranker or ""), stage.keep, columns)
        for stage, stage_sources, columns in zip(plan, own, tables, strict=True)
    )


@dataclass(frozen=True)
class Scorer:
    stages: tuple[FittedStage, ...]
    indexable: np.ndarray
    calibration: Calibration | None = None  # these two come with a ranker
    consistency: Consistency | None = None
    count: PredictedCount | None = None

    def score(self, batch: Batch) -> Scores:
        return self.finish(batch, run_stages(self.stages, batch))

    def finish(self, batch: Batch, candidates: Candidates) -> Scores:
        """Turn the last stage's candidates into the scores that users see."""
        scored, logits, features = candidates
        if self.calibration:
            scored = self.calibration.apply(scored._replace(values=logits), batch.kinds)
        if self.count:
            scored = self.count.apply(batch, scored)
        has_text = (batch.status <= TITLE_ONLY)[scored.row_indices()]
        keep = self.indexable[scored.columns] & has_text
        scored, origins = scored.where(keep), np.flatnonzero(keep)
        if self.consistency:
            scored, raised_by = self.consistency.apply(scored)
            origins = origins[raised_by]
            # Rounded before the cut, so that the scores shown are the ones that it compared.
            scored = scored._replace(values=scored.values.round(_DECIMALS))
        return Scores(scored, features, origins)
