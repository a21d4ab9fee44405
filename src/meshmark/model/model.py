"""A trained model's parts, and how they are kept on disk."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from meshmark.arrays.bitmap import Bitmap
from meshmark.arrays.kernels import hash_table
from meshmark.errors import ModelError
from meshmark.files.atomic import atomic_folder
from meshmark.jobs.settings import configure
from meshmark.mesh import Vocabulary
from meshmark.model import folder as layout
from meshmark.model import migration
from meshmark.model.scorer import Scorer, assemble
from meshmark.ranking.calibration import Calibration
from meshmark.ranking.concepts import ConceptModel
from meshmark.ranking.consistency import Consistency
from meshmark.ranking.count import PredictedCount
from meshmark.ranking.cut import Cut
from meshmark.ranking.details import DetailModel
from meshmark.ranking.publication_types import TypeModel
from meshmark.ranking.scope import ScopeModel
from meshmark.ranking.stages import column_names
from meshmark.recipes import Stage
from meshmark.recipes.parts import BLEND, RANKERS, SOURCES, evidence_class, ranker_class
from meshmark.text.analyzer import Analyzer

# The parts that belong to no stage, by the names of their folders. Only the first two are required.
_PARTS: dict[str, Any] = {
    "text": Analyzer,
    "cut": Cut,
    "calibration": Calibration,
    "consistency": Consistency,
    "count": PredictedCount,
    "details": DetailModel,
    "types": TypeModel,
    "concept-ranker": ConceptModel,
    "scope": ScopeModel,
}


@dataclass(frozen=True)
class Model:
    manifest: layout.Manifest
    vocabulary: Vocabulary
    counts: np.ndarray  # training articles with each heading
    analyzer: Analyzer
    scorer: Scorer
    cut: Cut
    details: DetailModel | None
    types: TypeModel | None
    concepts: ConceptModel | None
    scope: ScopeModel | None

    def write(self, folder: Path, card: str, pmids: Bitmap | None) -> None:
        """Write the model to a folder, with its card and the PMIDs of its training articles."""
        layout.check_replaceable(folder)
        with atomic_folder(folder) as partial:
            if pmids:
                np.savez_compressed(partial / layout.PMIDS, **pmids.arrays())
            self._save(partial)
            (partial / layout.CARD).write_text(card, encoding="utf-8")

    def _save(self, folder: Path) -> None:
        parts: dict[str, Any] = {
            "text": self.analyzer,
            "cut": self.cut,
            "calibration": self.scorer.calibration,
            "consistency": self.scorer.consistency,
            "count": self.scorer.count,
            "details": self.details,
            "types": self.types,
            "concept-ranker": self.concepts,
            "scope": self.scope,
        }
        columns: dict[str, list[str]] = {}
        for stage, named in zip(self.scorer.stages, self.manifest.stages, strict=True):
            parts |= {**stage.sources, named["ranker"]: stage.ranker}
            columns |= {name: list(source.columns) for name, source in stage.sources.items()}
        if self.concepts:
            columns["concept-ranker"] = list(self.concepts.columns)
        for name, part in parts.items():
            if part is not None:
                (folder / name).mkdir()
                part.save(folder / name)
        self.vocabulary.save(folder / layout.MESH)
        np.savez_compressed(
            folder / layout.HEADINGS, articles=self.counts, indexable=self.scorer.indexable
        )
        layout.write_manifest(folder, replace(self.manifest, columns=columns))

    @classmethod
    def load(cls, loader: layout.ModelLoader) -> Self:
        """Return the model that the loader has begun to read, whichever release wrote it."""
        folder, manifest = loader.folder, migration.migrated_manifest(loader.manifest.result())
        plan = [Stage(tuple(s["evidence"]), s["ranker"], s["keep"]) for s in manifest.stages]
        names = [name for stage in plan for name in stage.evidence]
        ranker_names = [stage.ranker for stage in plan if stage.ranker]
        if unknown := {*names, *ranker_names} - {*SOURCES, *RANKERS}:
            raise ModelError(f"{folder} is from a newer meshmark, which has {min(unknown)!r}")
        kinds: dict[str, Any] = {name: evidence_class(name) for name in names}
        counts, indexable = layout.read_headings(folder)
        hash_table(np.empty(0, np.uint64))  # Numba's first call is slow, and the arrays are not in
        arrays = {name: unpacked.result() for name, unpacked in loader.arrays.items()}
        migration.migrate_arrays(arrays, len(counts))
        _match_columns(arrays, manifest, plan, folder)

        def load_source(name: str, kind: Any) -> Any:
            if not SOURCES[name].is_network:
                return kind.from_arrays(arrays[name])
            return kind.load(folder / name, configure(kind.Settings, name, manifest.settings[name]))

        sources = {name: load_source(name, kind) for name, kind in kinds.items()}
        rankers = {name: ranker_class(name).from_arrays(arrays[name]) for name in ranker_names}
        parts = {
            n: kind.from_arrays(arrays[n]) if n in arrays else None for n, kind in _PARTS.items()
        }
        scorer = Scorer(
            assemble(plan, sources, rankers),
            indexable,
            calibration=parts["calibration"],
            consistency=parts["consistency"],
            count=parts["count"],
        )
        vocabulary = Vocabulary.load(folder / layout.MESH)
        analyzer, cut = cast(Analyzer, parts["text"]), cast(Cut, parts["cut"])
        further = parts["details"], parts["types"], parts["concept-ranker"], parts["scope"]
        return cls(manifest, vocabulary, counts, analyzer, scorer, cut, *further)


def _match_columns(
    arrays: migration.Arrays, manifest: layout.Manifest, plan: list[Stage], folder: Path
) -> None:
    """Sources may have gained columns since the rankers were trained."""
    stored = column_names(migration.stored_columns(manifest))
    current = column_names({n: evidence_class(n).columns for n in s.evidence} for s in plan)
    tables = {stage.ranker: number for number, stage in enumerate(plan) if stage.ranker}
    if "details" in arrays:  # which reads the table of the last ranker that was cross-fitted
        tables["details"] = max(number for name, number in tables.items() if name != BLEND)
    for part, number in tables.items():
        migration.migrate_columns(arrays, part, stored[number], current[number], folder)
    if (part := "concept-ranker") in arrays:
        migration.migrate_columns(
            arrays, part, manifest.columns[part], ConceptModel.columns, folder
        )
