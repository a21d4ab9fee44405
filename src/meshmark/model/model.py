"""A trained model's parts, and how they are kept on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from meshmark.bitmap import Bitmap
from meshmark.errors import ModelError
from meshmark.files import atomic_folder
from meshmark.mesh import Vocabulary
from meshmark.model import folder as layout
from meshmark.model.registry import EVIDENCE, RANKERS, evidence_class, ranker_class
from meshmark.ranking.calibration import Calibration
from meshmark.ranking.candidates import Candidates
from meshmark.ranking.consistency import Consistency
from meshmark.ranking.cut import Cut
from meshmark.ranking.details import Details
from meshmark.ranking.stages import FittedStage, run_stages
from meshmark.settings import configure
from meshmark.sparse import Rows
from meshmark.text.analyzer import TITLE_ONLY, Analyzer, Batch

_DECIMALS = 4


class Scores(NamedTuple):
    scored: Rows  # each article's candidates, best first
    features: np.ndarray  # what the last ranker saw...
    origins: np.ndarray  # ...and the row of it behind each candidate


def title_only(batch: Batch) -> np.ndarray:
    """0 or 1 for each article: titles alone have their own calibration and cut."""
    return (batch.status == TITLE_ONLY).astype(np.int64)


@dataclass
class Scorer:
    """Everything between an analysed batch and its scores."""

    stages: list[FittedStage]
    indexable: np.ndarray
    calibration: Calibration | None = None  # these two come with a ranker
    consistency: Consistency | None = None

    def score(self, batch: Batch) -> Scores:
        return self.finish(batch, run_stages(self.stages, batch))

    def finish(self, batch: Batch, candidates: Candidates) -> Scores:
        scored, logits, features = candidates
        owners = scored.owners()
        if self.calibration:
            scored = self.calibration.apply(scored._replace(values=logits), title_only(batch))
        keep = self.indexable[scored.columns] & (batch.status <= TITLE_ONLY)[owners]
        scored, origins = scored.where(keep), np.flatnonzero(keep)
        if self.consistency:
            scored, moved = self.consistency.apply(scored)
            origins = origins[moved]
            # Rounded before the cut, so that the scores shown are the ones that it compared.
            scored = scored._replace(values=scored.values.round(_DECIMALS))
        return Scores(scored, features, origins)


@dataclass
class Model:
    manifest: layout.Manifest
    vocabulary: Vocabulary
    counts: np.ndarray  # training articles with each heading
    analyzer: Analyzer
    scorer: Scorer
    cut: Cut
    details: Details | None

    def write(self, folder: Path, card: str, pmids: Bitmap | None) -> None:
        """`pmids` are those of the training articles."""
        layout.check_replaceable(folder)
        with atomic_folder(folder) as partial:
            if pmids:
                np.savez_compressed(partial / layout.PMIDS, **pmids.arrays())
            self._save(partial)
            (partial / layout.CARD).write_text(card, encoding="utf-8")

    def _save(self, folder: Path) -> None:
        parts: dict[str, Any] = {
            "text": self.analyzer,
            "calibration": self.scorer.calibration,
            "consistency": self.scorer.consistency,
            "cut": self.cut,
            "details": self.details,
        }
        for stage, named in zip(self.scorer.stages, self.manifest.stages, strict=True):
            parts |= {**stage.sources, named["ranker"]: stage.ranker}
        for name, part in parts.items():
            if part is not None:
                (folder / name).mkdir()
                part.save(folder / name)
        self.vocabulary.save(folder / layout.MESH)
        np.savez_compressed(
            folder / layout.HEADINGS, articles=self.counts, indexable=self.scorer.indexable
        )
        layout.write_manifest(folder, self.manifest)

    @classmethod
    def load(cls, opening: layout.Opening) -> Self:
        folder, manifest = opening.folder, opening.manifest.result()
        kinds: dict[str, Any] = {"text": Analyzer, "cut": Cut}
        optional = {"calibration": Calibration, "consistency": Consistency, "details": Details}
        kinds |= {name: kind for name, kind in optional.items() if (folder / name).is_dir()}
        settings = {}
        for stage in manifest.stages:
            for name in {*stage["evidence"], stage["ranker"]} - {*EVIDENCE, *RANKERS, None}:
                raise ModelError(f"{folder} is from a newer meshmark, which has {name!r}")
            for name in stage["evidence"]:
                kinds[name] = evidence_class(name)
                settings[name] = configure(kinds[name].Settings, name, manifest.settings[name])
            if stage["ranker"]:
                kinds[stage["ranker"]] = ranker_class(stage["ranker"])
        parts = {
            name: kind.from_arrays(opening.arrays[name].result())
            if name in opening.arrays
            else kind.load(folder / name, settings.get(name))
            for name, kind in kinds.items()
        }
        stages = [
            FittedStage(
                {name: parts[name] for name in s["evidence"]}, parts.get(s["ranker"]), s["keep"]
            )
            for s in manifest.stages
        ]
        counts, indexable = layout.read_headings(folder)
        scorer = Scorer(stages, indexable, parts.get("calibration"), parts.get("consistency"))
        vocabulary = Vocabulary.load(folder / layout.MESH)
        return cls(
            manifest, vocabulary, counts, parts["text"], scorer, parts["cut"], parts.get("details")
        )
