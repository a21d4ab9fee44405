"""The recipes and the kinds of evidence that exist. A model folder can name only these."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from meshmark.errors import MeshmarkError
from meshmark.model import published
from meshmark.model.recipe import BLEND, Recipe, Stage
from meshmark.settings import configure

if TYPE_CHECKING:
    from meshmark.evidence.base import Evidence

_OWN = ("lexical", "overlap", "association", "linear", "prior", "profile", "embedding", "context")
EVIDENCE = {name: f"meshmark.evidence.{name}:{name.title()}" for name in _OWN} | published.EVIDENCE
RANKERS = {
    BLEND: "meshmark.ranking.blend:Blend",
    "lambdamart": "meshmark.ranking.lambdamart:LambdaMart",
    "sieve": "meshmark.ranking.network:Network",
    "ranker": "meshmark.ranking.network:Network",
}

DEFAULT = Recipe(
    "default",
    "Term matches, linear models and word vectors under two small rankers; fast on any CPU.",
    (
        Stage(("lexical", "overlap", "association", "linear", "prior"), "sieve", keep=40),
        Stage(("context", "profile", "embedding"), "ranker", keep=40),
    ),
    {"sieve.first": 24, "sieve.second": 8, "sieve.own": 200, "sieve.epochs": 2},
)
_JUDGES: dict[str, dict[str, object]] = {
    "lstm": {
        "propose": False, "epochs": 2, "batch_size": 32, "learning_rate": 0.003,
        "schedule": "cosine", "warmup": 0.05, "bands": False, "loss": "cross-entropy",
        "compare": True, "residual": True,
    },
    "bert": {
        "propose": False, "encoder": "sentence-transformers/all-MiniLM-L6-v2", "max_tokens": 128,
        "frozen_layers": 4, "epochs": 0.5, "learning_rate": 3e-4, "head_learning_rate": 0.003,
        "quantised": True,
    },
}  # fmt: skip
BEST = Recipe(
    "best",
    "The default, with its candidates judged again by a BiLSTM and a fine-tuned transformer.",
    (*DEFAULT.stages, Stage(tuple(_JUDGES), BLEND, keep=40)),
    {**DEFAULT.settings}
    | {f"{part}.{name}": value for part, own in _JUDGES.items() for name, value in own.items()},
    extra="neural",
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, BEST, *published.RECIPES)}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise MeshmarkError(f"there is no recipe {name!r}; there are {', '.join(RECIPES)}")
    return RECIPES[name]


def evidence_class(name: str) -> type["Evidence"]:
    return _imported(name, EVIDENCE[name])


def ranker_class(name: str) -> Any:
    return _imported(name, RANKERS[name])


def _imported(name: str, place: str) -> Any:
    module, _, attribute = place.partition(":")
    try:
        return getattr(import_module(module), attribute)
    except ModuleNotFoundError as error:
        raise MeshmarkError(
            f"{name} needs {error.name}, which comes with the neural extra: "
            'run pip install ".[neural]" in a copy of meshmark\'s source'
        ) from None


def recipe_settings(recipe: Recipe, changes: Mapping[str, object]) -> dict[str, Any]:
    """The settings of each of a recipe's parts, given changes such as {"linear.cost": "0.5"}."""
    from meshmark.model.articles import CorpusSettings
    from meshmark.model.fitting import FoldSettings
    from meshmark.ranking.cut import CutSettings
    from meshmark.text.features import FeatureSettings

    kinds: dict[str, type] = {"corpus": CorpusSettings, "features": FeatureSettings}
    for stage in recipe.stages:
        kinds |= {name: evidence_class(name).Settings for name in stage.evidence}
        if stage.ranker:
            kinds |= {stage.ranker: ranker_class(stage.ranker).Settings, "folds": FoldSettings}
    kinds["cut"] = CutSettings
    values: dict[str, dict[str, object]] = {part: {} for part in kinds}
    for key, value in {**recipe.settings, **changes}.items():
        part, _, name = key.partition(".")
        if part not in kinds:
            raise MeshmarkError(f"{recipe.name} has no part {part!r}; it has {', '.join(kinds)}")
        values[part][name] = value
    return {part: configure(kind, part, values[part]) for part, kind in kinds.items()}
