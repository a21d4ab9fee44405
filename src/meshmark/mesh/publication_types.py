"""The publication types that a title and abstract can show, by their ids in MeSH."""

from collections.abc import Iterable

from meshmark.article import Label

REVIEW, SYSTEMATIC_REVIEW = "D016454", "D000078182"
# Reviewers filter on these, so a model assigns them even where it is often wrong.
MAIN_TYPES = {
    REVIEW: "Review",
    SYSTEMATIC_REVIEW: "Systematic Review",
    "D017418": "Meta-Analysis",
    "D002363": "Case Reports",
    "D016449": "Randomized Controlled Trial",
    "D016430": "Clinical Trial",
    "D064888": "Observational Study",
    "D000078325": "Clinical Trial Protocol",
}
TYPES = MAIN_TYPES | {
    "D016448": "Multicenter Study",
    "D003160": "Comparative Study",
    "D018848": "Controlled Clinical Trial",
    "D017426": "Clinical Trial, Phase I",
    "D017427": "Clinical Trial, Phase II",
    "D017428": "Clinical Trial, Phase III",
    "D017429": "Clinical Trial, Phase IV",
    "D065007": "Pragmatic Clinical Trial",
    "D000073843": "Equivalence Trial",
    "D023362": "Evaluation Study",
    "D023361": "Validation Study",
    "D018486": "Twin Study",
    "D017065": "Practice Guideline",
    "D016456": "Historical Article",
}
_IDS = {name.casefold(): ui for ui, name in TYPES.items()} | {
    "evaluation studies": "D023362",  # the names of these two until 2019
    "validation studies": "D023361",
}


def type_ids(labels: Iterable[Label]) -> set[str]:
    """Return the ids of those among the labels that are in `TYPES`, by id or else by name."""
    found = (label.ui or _IDS.get(label.name.casefold(), "") for label in labels)
    return {ui for ui in found if ui in TYPES}
