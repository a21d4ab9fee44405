"""NLM's rules on which subheadings a heading may have together, and its entry combinations."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from meshmark.article import Heading

MOST_QUALIFIERS = 3  # on one heading

# NLM's tree of subheadings, as the ones directly below each.
_BELOW = {
    "analysis": "blood, cerebrospinal fluid, isolation & purification, urine",
    "anatomy & histology": "blood supply, cytology, embryology, innervation",
    "cytology": "pathology, ultrastructure",
    "embryology": "abnormalities",
    "chemistry": "agonists, analogs & derivatives, antagonists & inhibitors, chemical synthesis",
    "diagnosis": "pathology, diagnostic imaging, radiography, radionuclide imaging,"
    " ultrasonography",
    "etiology": "chemically induced, complications, congenital, embryology, genetics, immunology,"
    " microbiology, parasitology, transmission",
    "complications": "secondary",
    "microbiology": "virology",
    "organization & administration": "economics, legislation & jurisprudence, manpower, standards,"
    " supply & distribution, trends, utilization",
    "pharmacology": "administration & dosage, adverse effects, agonists, antagonists & inhibitors,"
    " contraindications, diagnostic use, pharmacokinetics",
    "adverse effects": "poisoning, toxicity",
    "physiology": "genetics, growth & development, immunology, metabolism, physiopathology,"
    " secretion",
    "metabolism": "biosynthesis, blood, cerebrospinal fluid, deficiency, enzymology,"
    " pharmacokinetics, urine",
    "statistics & numerical data": "epidemiology, supply & distribution, utilization",
    "epidemiology": "ethnology, mortality",
    "therapeutic use": "administration & dosage, adverse effects, contraindications, poisoning",
    "therapy": "diet therapy, drug therapy, nursing, prevention & control, radiotherapy,"
    " rehabilitation, surgery",
    "surgery": "transplantation",
}

# From a heading's id and a subheading to the heading that stands for the pair.
Combinations = Mapping[tuple[str, str], Heading]


@cache
def narrower_qualifiers(qualifier: str) -> frozenset[str]:
    """Return the subheadings below one, at any depth."""
    below = _BELOW[qualifier].split(", ") if qualifier in _BELOW else []
    return frozenset(below).union(*map(narrower_qualifiers, below))


def are_related(first: str, second: str) -> bool:
    """Whether one subheading is narrower than the other."""
    return first in narrower_qualifiers(second) or second in narrower_qualifiers(first)


def compatible(qualifiers: Iterable[str]) -> tuple[str, ...]:
    """Return those subheadings, in alphabetical order, that the rules allow beside earlier ones."""
    kept: list[str] = []
    for qualifier in dict.fromkeys(qualifiers):
        if len(kept) < MOST_QUALIFIERS and not any(are_related(qualifier, q) for q in kept):
            kept.append(qualifier)
    return tuple(sorted(kept))


def combined(headings: Sequence[Heading], combinations: Combinations) -> list[Heading]:
    """Return the headings with `Abdomen/injuries` as `Abdominal Injuries`, and so on.

    The new heading takes the old one's score and star. The old one stays for its other subheadings.
    """
    found: dict[str, Heading] = {}
    for heading in headings:
        others = tuple(q for q in heading.qualifiers if (heading.ui, q) not in combinations)
        own = [heading._replace(qualifiers=others)] if others or not heading.qualifiers else []
        for qualifier in heading.qualifiers:
            if new := combinations.get((heading.ui, qualifier)):
                own.append(heading._replace(ui=new.ui, name=new.name, qualifiers=new.qualifiers))
        for new in own:
            if earlier := found.get(new.ui):
                qualifiers = compatible((*earlier.qualifiers, *new.qualifiers))
                new = earlier._replace(major=earlier.major or new.major, qualifiers=qualifiers)
            found[new.ui] = new
    return list(found.values())
