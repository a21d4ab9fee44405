"""Moving a model to another year of MeSH, without training it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from meshmark.corpus.shift import population_of
from meshmark.errors import MeshmarkError
from meshmark.evidence.base import Change
from meshmark.evidence.definitions import definition_vectors
from meshmark.mesh import Vocabulary
from meshmark.mesh.renumbering import Renumbering
from meshmark.model import folder as layout
from meshmark.model.card import upgrade_note
from meshmark.model.model import Model
from meshmark.ranking.consistency import Consistency
from meshmark.ranking.stages import FittedStage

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

    `counts` gives the added headings a prior, as it gives the others one in training.
    """
    source, folder = layout.locate(source), Path(folder)
    if folder.resolve() == source.resolve():
        raise MeshmarkError("what was learnt of deleted headings would be lost; name a new folder")
    layout.check_replaceable(folder)
    layout.check_size(vocabulary)
    model = Model.load(layout.Opening(source))
    numbers = Renumbering(model.vocabulary, vocabulary, model.counts)
    if (kept := int((numbers.targets >= 0).sum())) < _MIN_KEPT * len(model.vocabulary):
        raise MeshmarkError(
            f"the new MeSH has only {kept:,} of the model's {len(model.vocabulary):,} descriptors"
        )
    analyzer = model.analyzer.moved(numbers)
    definitions = definition_vectors(vocabulary, analyzer)
    change = Change(
        numbers, model.analyzer, analyzer, definitions, population_of(counts, vocabulary)
    )
    stages = [
        FittedStage(
            {name: evidence.moved(change) for name, evidence in stage.sources.items()},
            stage.ranker and stage.ranker.moved(numbers),
            stage.keep,
        )
        for stage in model.scorer.stages
    ]
    scorer = replace(
        model.scorer,
        stages=stages,
        indexable=np.array([d.indexable for d in vocabulary.descriptors]),
        calibration=model.scorer.calibration and model.scorer.calibration.moved(numbers),
        consistency=model.scorer.consistency and Consistency.build(vocabulary),
    )
    trained = {"trained_on_mesh_year": model.manifest.mesh_year} | model.manifest.training
    moved = Model(
        replace(model.manifest, mesh_year=vocabulary.year, training=trained),
        vocabulary,
        numbers.values(model.counts, 0),
        analyzer,
        scorer,
        replace(model.cut, shifts=numbers.values(model.cut.shifts, 0)),
        model.details and model.details.moved(numbers),
    )
    done = _differences(numbers)
    card = (source / layout.CARD).read_text("utf-8") if (source / layout.CARD).exists() else ""
    card += upgrade_note(vocabulary, len(done.added), len(done.deleted), len(done.renamed))
    moved.write(folder, card, layout.read_pmids(source))
    return done


def _differences(numbers: Renumbering) -> Upgraded:
    old, new = numbers.old.names, numbers.new.names
    pairs = [(old[n], new[target]) for n, target in enumerate(numbers.targets) if target >= 0]
    return Upgraded(
        [new[n] for n in np.flatnonzero(numbers.added)],
        [old[n] for n in np.flatnonzero(numbers.targets < 0)],
        {before: after for before, after in pairs if before != after},
    )
