"""LambdaMART, the ranker of MeSH Now and DeepMeSH: boosted trees that order the candidates."""

from dataclasses import dataclass
from typing import Self

import lightgbm
import numpy as np

from meshmark.arrays.store import Stored
from meshmark.jobs.local import cores
from meshmark.jobs.progress import Progress
from meshmark.jobs.settings import Count, Positive
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.calibration import logistic
from meshmark.ranking.network import Examples, compact


@dataclass
class LambdaMart(Stored):
    @dataclass(frozen=True)
    class Settings:
        trees: Count = 200
        leaves: Count = 31
        rate: Positive = 0.1

    trees: np.ndarray  # the bytes of LightGBM's text format
    scale: np.ndarray  # slope and offset, from the trees' scores to log odds
    columns: np.ndarray  # of the table, that the trees were grown on

    def __post_init__(self) -> None:
        self._booster = lightgbm.Booster(model_str=self.trees.tobytes().decode())

    @classmethod
    def fit(
        cls,
        examples: Examples,
        keys: int,
        settings: Settings,
        seed: int,
        progress: Progress,
        step_name: str,
    ) -> Self:
        options = {
            "objective": "lambdarank",
            "num_leaves": max(settings.leaves, 2),
            "learning_rate": settings.rate,
            "max_bin": 63,
            "seed": seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": cores(),
            "verbosity": -1,
        }
        features = examples.features.astype(np.float32)
        booster = lightgbm.train(
            options,
            lightgbm.Dataset(
                features, examples.targets, group=examples.groups[examples.groups > 0]
            ),
            settings.trees,
            callbacks=[lambda run: progress(step_name, run.iteration + 1, settings.trees)],
        )
        sample = slice(None, None, max(1, len(features) // 100_000))
        scores = np.asarray(booster.predict(features[sample]))
        scale = logistic(scores[:, None], examples.targets[sample], examples.weights[sample])
        trees = np.frombuffer(booster.model_to_string().encode(), np.uint8)
        return cls(trees, scale, np.arange(features.shape[1]))

    def logits(self, features: np.ndarray, keys: np.ndarray) -> np.ndarray:
        if not len(features):
            return np.empty(0, np.float32)
        inputs = compact(features[:, self.columns]).astype(np.float32)
        scores = self._booster.predict(inputs, num_threads=1)
        return (scores * self.scale[0] + self.scale[1]).astype(np.float32)

    def remap(self, numbers: Renumbering) -> Self:
        return self
