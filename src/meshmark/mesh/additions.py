"""Synonyms and a broader heading for recent descriptors, where a MeSH file gives them no place.

Those in additions.tsv are model-labelled. NLM's own files place every one of these descriptors in
the tree, and so are read as they are.
"""

import csv
from collections.abc import Mapping
from pathlib import Path

from meshmark.mesh.vocabulary import Descriptor, Vocabulary

PROVISIONAL = ".NEW"  # starts the last part of a tree number that is not NLM's
_TABLE = Path(__file__).with_suffix(".tsv")


def with_additions(descriptors: Mapping[str, Descriptor]) -> list[Descriptor]:
    """Return the descriptors, which are given by id, with those that lack a place completed."""
    completed = dict(descriptors)
    with _TABLE.open(encoding="utf-8", newline="") as stream:
        _, *rows = csv.reader(stream, delimiter="\t")
    for number, (ui, _, broader, _, synonyms) in enumerate(rows, 1):
        own, parent = descriptors.get(ui), descriptors.get(broader)
        if own and parent and not own.tree_numbers:
            completed[ui] = own._replace(
                tree_numbers=[f"{place}{PROVISIONAL}{number}" for place in parent.tree_numbers],
                terms=list(dict.fromkeys([*own.terms, *filter(None, synonyms.split("; "))])),
                is_new=True,
            )
    return list(completed.values())


def vocabulary_note(vocabulary: Vocabulary) -> str:
    """Return what a model's card must say of where its vocabulary falls short of NLM's own."""
    descriptors = vocabulary.descriptors
    added = sum(any(PROVISIONAL in place for place in d.tree_numbers) for d in descriptors)
    combinations = sum(len(descriptor.combinations) for descriptor in descriptors)
    text = f"The MeSH file gave {f'{combinations:,}' if combinations else 'no'} entry combinations."
    if added:
        text += (
            f" Its tree is older than its descriptors: {added:,} recent ones had no place in it."
            "\nTheir broader headings and some of their synonyms are model-labelled, and their"
            f" tree numbers,\nwhich contain `{PROVISIONAL[1:]}`, are not NLM's."
        )
    return text
