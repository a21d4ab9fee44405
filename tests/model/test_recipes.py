import pytest

from meshmark import MeshmarkError
from meshmark.recipes import Recipe, Stage

RANKED = Stage(("linear",), "ranker")


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ([], "needs a stage"),
        ([Stage(("magic",))], "'magic' is not one of"),
        ([Stage(("linear",), "magic")], "'magic' is not one of"),
        ([RANKED, Stage(("linear",))], "linear comes twice"),
        ([Stage(("prior", "linear"))], "prior proposes no headings"),
        ([Stage(("linear",)), Stage(("context",))], "context must open a stage that follows a"),
        ([RANKED, Stage(("prior", "context"))], "context must open"),
        ([Stage(("linear",)), Stage(("rules",))], "rules must open a stage that follows neigh"),
        ([Stage(("lstm",)), RANKED], "lstm is a network"),
        ([Stage(("linear", "lstm"), "blend")], "blend must be in the last stage, and follow"),
        ([RANKED, Stage(("lstm",), "blend"), Stage(("prior",))], "blend must be in the last"),
    ],
)
def test_an_impossible_recipe_fails_when_it_is_made(stages, message):
    with pytest.raises(MeshmarkError, match=message):
        Recipe("mine", "", tuple(stages))
