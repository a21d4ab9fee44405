"""The recipes that exist: meshmark's own, and those of `published`."""

from meshmark.errors import MeshmarkError
from meshmark.recipes import published
from meshmark.recipes.parts import BLEND, FIRST_STAGE_RANKER
from meshmark.recipes.recipe import Recipe, Stage

_SMALL_NETWORK = {"first": 24, "second": 8, "own": 200, "epochs": 2}
DEFAULT = Recipe(
    "default",
    "Term matches, linear models and word vectors under two small rankers; fast on any CPU.",
    (
        Stage(
            ("lexical", "keywords", "overlap", "concepts", "association", "linear", "prior"),
            FIRST_STAGE_RANKER,
            keep=40,
        ),
        Stage(("context", "profile", "embedding"), "ranker", keep=40),
    ),
    {f"{FIRST_STAGE_RANKER}.{name}": value for name, value in _SMALL_NETWORK.items()}
    | {"ranker.epochs": 7, "ranker.own": 2000},
)
_RERANKERS: dict[str, dict[str, object]] = {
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
    "The default, with its candidates reranked by a BiLSTM and a fine-tuned transformer.",
    (*DEFAULT.stages, Stage(tuple(_RERANKERS), BLEND, keep=40)),
    {**DEFAULT.settings}
    | {f"{part}.{name}": value for part, own in _RERANKERS.items() for name, value in own.items()},
    extra="neural",
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, BEST, *published.RECIPES)}


def find_recipe(name: str) -> Recipe:
    """Return the recipe with this name, or raise MeshmarkError with the names that exist."""
    if name not in RECIPES:
        raise MeshmarkError(f"there is no recipe {name!r}; there are {', '.join(RECIPES)}")
    return RECIPES[name]
