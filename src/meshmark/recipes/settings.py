"""The settings of a recipe's parts, and of the training run itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge

from meshmark.errors import MeshmarkError
from meshmark.jobs.settings import Count, Share, configure
from meshmark.ranking.count import PredictedCount
from meshmark.ranking.cut import CutSettings
from meshmark.recipes.parts import evidence_class, ranker_class
from meshmark.recipes.recipe import Recipe
from meshmark.text.features import FeatureSettings


@dataclass(frozen=True)
class CorpusSettings:
    shard: Annotated[int, Ge(100)] = 100_000  # articles in memory at once


@dataclass(frozen=True)
class FoldSettings:
    count: Annotated[int, Ge(2)] = 5
    used: Count = 5  # fewer train faster, and give the rankers fewer examples
    titles: Share = 0.25  # articles that are also shown as a title alone
    abstracts: Share = 0.12  # articles that are also shown without their title
    anonymous: Share = 0.3  # articles that are shown without journal, year and keywords


def recipe_settings(recipe: Recipe, changes: Mapping[str, object]) -> dict[str, Any]:
    """Return the settings of each of a recipe's parts, given changes such as {"linear.cost": 1}."""
    kinds: dict[str, type] = {"corpus": CorpusSettings, "features": FeatureSettings}
    for stage in recipe.stages:
        kinds |= {name: evidence_class(name).Settings for name in stage.evidence}
        if stage.ranker:
            kinds |= {stage.ranker: ranker_class(stage.ranker).Settings, "folds": FoldSettings}
    if recipe.cuts_at_count:
        kinds["count"] = PredictedCount.Settings
    kinds["cut"] = CutSettings
    values: dict[str, dict[str, object]] = {part: {} for part in kinds}
    for key, value in {**recipe.settings, **changes}.items():
        part, _, name = key.partition(".")
        if part not in kinds:
            raise MeshmarkError(f"{recipe.name} has no part {part!r}; it has {', '.join(kinds)}")
        values[part][name] = value
    return {part: configure(kind, part, values[part]) for part, kind in kinds.items()}
