from dataclasses import asdict
from typing import Annotated

from typer import Argument


def command(
    name: Annotated[str | None, Argument(help="A recipe whose settings to show.")] = None,
) -> None:
    """List the systems that `meshmark train --recipe` can train."""
    from meshmark.recipes import RECIPES, find_recipe

    if name is None:
        width = max(map(len, RECIPES))
        for recipe in RECIPES.values():
            needs = f" Needs the {recipe.extra} extra." if recipe.extra else ""
            print(f"{recipe.name:<{width}}  {recipe.summary}{needs}")
        return
    from meshmark.recipes.settings import recipe_settings

    for part, settings in recipe_settings(find_recipe(name), {}).items():
        for field, value in asdict(settings).items():
            shown = ",".join(map(str, value)) if isinstance(value, tuple) else value
            print(f"{part}.{field}={shown}")
