"""Moving a model to another year of MeSH, without training it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from meshmark.corpus.weighting import population_counts
from meshmark.errors import MeshmarkError
from meshmark.evidence.base import VocabularyChange
from meshmark.evidence.support.definitions import definition_vectors
from meshmark.mesh import Vocabulary
from meshmark.mesh.renumbering import Renumbering
from meshmark.model import folder as layout
from meshmark.model.model import Model
from meshmark.ranking.consistency import Consistency

_MIN_KEPT = 0.5  # of the descriptors; a year deletes well under one in a hundred


@dataclass
class Upgraded:
    added: list[str]  # names
    deleted: list[str]
    renamed: dict[str, str]  # from the old name to the new


def upgrade(
    source: str | Path | None,
    vocabulary: Vocabulary,
    folder: str | Path,
    *,
    counts: Mapping[str, float] | None = None,
) -> Upgraded:
    """Write the model in `source`, or the bundled one, to `folder` with this vocabulary.

    It returns the names of the headings that were added, deleted and renamed. `counts` gives the
    added headings a prior, as it gives the others one in training.
    """
    source, folder = layout.locate(source), Path(folder)
    if folder.resolve() == source.resolve():
        raise MeshmarkError("what was learnt of deleted headings would be lost; name a new folder")
    layout.check_replaceable(folder)
    layout.check_size(vocabulary)
    model = Model.load(layout.ModelLoader(source))
    numbers = Renumbering(model.vocabulary, vocabulary, model.counts)
    if (kept := int((numbers.targets >= 0).sum())) < _MIN_KEPT * len(model.vocabulary):
        raise MeshmarkError(
            f"the new MeSH has only {kept:,} of the model's {len(model.vocabulary):,} descriptors"
        )
    analyzer = model.analyzer.remap(numbers)
    definitions = definition_vectors(vocabulary, analyzer)
    change = VocabularyChange(
        numbers, model.analyzer, analyzer, definitions, population_counts(counts, vocabulary)
    )
    stages = tuple(
        replace(
            stage,
            sources={name: evidence.remap(change) for name, evidence in stage.sources.items()},
            ranker=stage.ranker and stage.ranker.remap(numbers),
        )
        for stage in model.scorer.stages
    )
    scorer = replace(
        model.scorer,
        stages=stages,
        indexable=np.array([d.indexable for d in vocabulary.descriptors]),
        calibration=model.scorer.calibration and model.scorer.calibration.remap(numbers),
        consistency=model.scorer.consistency and Consistency.build(vocabulary),
    )
    trained = {"trained_on_mesh_year": model.manifest.mesh_year} | model.manifest.training
    upgraded = Model(
        replace(model.manifest, mesh_year=vocabulary.year, training=trained),
        vocabulary,
        numbers.values(model.counts, 0),
        analyzer,
        scorer,
        replace(model.cut, heading_offsets=numbers.values(model.cut.heading_offsets, 0)),
        model.details and model.details.remap(numbers),
    )
    done = _differences(numbers)
    card = (source / layout.CARD).read_text("utf-8") if (source / layout.CARD).exists() else ""
    card += _upgrade_note(vocabulary, len(done.added), len(done.deleted), len(done.renamed))
    upgraded.write(folder, card, layout.read_pmids(source))
    return done


def _upgrade_note(vocabulary: Vocabulary, added: int, deleted: int, renamed: int) -> str:
    """To follow a card, whose text is then of the model as it was trained."""
    return f"""
## Moved to MeSH {vocabulary.year or "of another year"}

The above describes the model as trained. It now assigns {len(vocabulary):,} descriptors: {added:,}
were added, {deleted:,} deleted and {renamed:,} renamed. It knows the added ones only by their
terms, scope notes and places in the tree.
"""


def _differences(numbers: Renumbering) -> Upgraded:
    old, new = numbers.old.names, numbers.new.names
    pairs = [(old[n], new[target]) for n, target in enumerate(numbers.targets) if target >= 0]
    return Upgraded(
        [new[n] for n in np.flatnonzero(numbers.added)],
        [old[n] for n in np.flatnonzero(numbers.targets < 0)],
        {before: after for before, after in pairs if before != after},
    )
