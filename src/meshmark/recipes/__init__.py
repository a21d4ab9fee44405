"""What a recipe is, and the list of them. Nothing here imports a recipe's parts until asked."""

from meshmark.recipes.catalogue import RECIPES, find_recipe
from meshmark.recipes.recipe import Recipe, Stage

__all__ = ["RECIPES", "Recipe", "Stage", "find_recipe"]
