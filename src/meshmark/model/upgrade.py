"""Moving a model to another year of MeSH, without training it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from meshmark.corpus.weighting import population_counts
from meshmark.errors import MeshmarkError
from meshmark.evidence.base import Evidence, VocabularyChange
from meshmark.evidence.support.definitions import definition_vectors
from meshmark.mesh import Vocabulary
from meshmark.mesh.additions import vocabulary_note
from meshmark.mesh.concepts import Concept
from meshmark.mesh.renumbering import Renumbering
from meshmark.model import folder as layout
from meshmark.model.model import Model
from meshmark.text.concepts import ConceptTerms

_MIN_KEPT = 0.5  # of the descriptors; a year deletes well under one in a hundred


@dataclass
class Upgraded:
    added: list[str]  # names
    deleted: list[str]
    renamed: dict[str, str]  # from the old name to the new
    added_concepts: int = 0
    deleted_concepts: int = 0


def upgrade(
    source: str | Path | None,
    vocabulary: Vocabulary | None,
    folder: str | Path,
    *,
    concepts: Sequence[Concept] = (),
    counts: Mapping[str, float] | None = None,
) -> Upgraded:
    """Write the model in `source`, or the bundled one, to `folder` with this vocabulary.

    It returns the names of the headings that were added, deleted and renamed. `counts` gives the
    added headings a prior, as it gives the others one in training. `concepts` replace the model's
    supplementary concepts, and with those the vocabulary may be None, to keep the model's own.
    """
    source, folder = layout.locate(source), Path(folder)
    if folder.resolve() == source.resolve():
        raise MeshmarkError("what was learnt of deleted headings would be lost; name a new folder")
    layout.check_replaceable(folder)
    if vocabulary is None and not concepts:
        raise MeshmarkError("give a MeSH file, a file of supplementary concepts, or both")
    model = Model.load(layout.ModelLoader(source))
    if concepts and not model.analyzer.concepts:
        raise MeshmarkError(
            f"{source} was trained without supplementary concepts; train it again with --concepts"
        )
    upgraded, done = _moved(model, vocabulary, concepts, counts)
    card = (source / layout.CARD).read_text("utf-8") if (source / layout.CARD).exists() else ""
    if vocabulary is not None:
        card += _upgrade_note(vocabulary, done)
    if concepts:
        card += (
            f"\nIts supplementary concepts come from a later file, which added "
            f"{done.added_concepts:,} and lacks {done.deleted_concepts:,}.\n"
        )
    upgraded.write(folder, card, layout.read_pmids(source))
    return done


def _moved(
    model: Model,
    given: Vocabulary | None,
    concepts: Sequence[Concept],
    counts: Mapping[str, float] | None,
) -> tuple[Model, Upgraded]:
    vocabulary = model.vocabulary if given is None else given
    layout.check_size(vocabulary)
    numbers = Renumbering(model.vocabulary, vocabulary, model.counts)
    if (kept := int((numbers.targets >= 0).sum())) < _MIN_KEPT * len(model.vocabulary):
        raise MeshmarkError(
            f"the new MeSH has only {kept:,} of the model's {len(model.vocabulary):,} descriptors"
        )
    done = _differences(numbers)
    analyzer = model.analyzer if given is None else model.analyzer.remap(numbers)
    if concepts:
        analyzer = replace(analyzer, concepts=ConceptTerms.build(concepts, vocabulary))
    places = np.empty(0, int), np.empty(0, int)
    if analyzer.concepts and model.analyzer.concepts:
        places = analyzer.concepts.places_in(model.analyzer.concepts)
        done.added_concepts = int((places[0] < 0).sum())
        done.deleted_concepts = len(model.analyzer.concepts.table) - int((places[0] >= 0).sum())
    definitions = definition_vectors(vocabulary, analyzer)
    population = population_counts(counts, vocabulary)
    change = VocabularyChange(numbers, model.analyzer, analyzer, definitions, population, *places)

    def moved(source: Evidence) -> Evidence:
        return source if given is None and not source.reads_concepts else source.remap(change)

    stages = tuple(
        replace(
            stage,
            sources={name: moved(source) for name, source in stage.sources.items()},
            ranker=stage.ranker and stage.ranker.remap(numbers),
        )
        for stage in model.scorer.stages
    )
    scorer = replace(
        model.scorer,
        stages=stages,
        indexable=np.array([d.indexable for d in vocabulary.descriptors]),
        calibration=model.scorer.calibration and model.scorer.calibration.remap(numbers),
        consistency=model.scorer.consistency and model.scorer.consistency.remap(numbers),
    )
    trained = {"trained_on_mesh_year": model.manifest.mesh_year} | model.manifest.training
    if model.concepts:
        trained["concepts"] = len(places[0])
    upgraded = Model(
        replace(model.manifest, mesh_year=vocabulary.year, training=trained),
        vocabulary,
        numbers.values(model.counts, 0),
        analyzer,
        scorer,
        replace(model.cut, heading_offsets=numbers.values(model.cut.heading_offsets, 0)),
        model.details if given is None else model.details and model.details.remap(numbers),
        model.types and model.types.remap(numbers),
        model.concepts and model.concepts.remap(change),
        model.scope and model.scope.remap(numbers),
    )
    return upgraded, done


def _upgrade_note(vocabulary: Vocabulary, done: Upgraded) -> str:
    """To follow a card, whose text is then of the model as it was trained."""
    added, deleted, renamed = len(done.added), len(done.deleted), len(done.renamed)
    return f"""
## Moved to MeSH {vocabulary.year or "of another year"}

The above describes the model as trained. It now assigns {len(vocabulary):,} descriptors: {added:,}
were added, {deleted:,} deleted and {renamed:,} renamed. It knows the added ones only by their
terms, scope notes and places in the tree. {vocabulary_note(vocabulary)}
"""


def _differences(numbers: Renumbering) -> Upgraded:
    old, new = numbers.old.names, numbers.new.names
    pairs = [(old[n], new[target]) for n, target in enumerate(numbers.targets) if target >= 0]
    return Upgraded(
        [new[n] for n in np.flatnonzero(numbers.added)],
        [old[n] for n in np.flatnonzero(numbers.targets < 0)],
        {before: after for before, after in pairs if before != after},
    )
