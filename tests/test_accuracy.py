"""The bundled model keeps the scores that docs/benchmarks.md reports, within a small margin."""

import json

import pytest

from meshmark import Indexer, read
from meshmark.model.folder import BUNDLED


@pytest.mark.parametrize(
    ("options", "floors"),
    [
        (
            [],
            {
                "micro_f1": 0.58,
                "pair_precision": 0.41,
                "type_f1": 0.7,
                "concept_f1": 0.5,
                "lca_f1": 0.46,
                "super_rare_f1": 0.47,
            },
        ),
        (["--text-only"], {"micro_f1": 0.57, "major_f1": 0.52, "pair_f1": 0.29}),
        (["--title-only"], {"micro_f1": 0.49}),
    ],
)
def test_accuracy_and_calibration(shared, meshmark, options, floors):
    scores = json.loads(meshmark("evaluate", shared / "corpus/test", "--json", *options).stdout)
    assert {key: scores[key] for key, floor in floors.items() if scores[key] < floor} == {}
    assert scores["calibration_error"] <= 0.02


def test_the_bundled_model_is_small():
    assert 0 < sum(path.stat().st_size for path in BUNDLED.rglob("*")) <= 40_000_000


def test_a_precision_to_aim_at_is_nearly_reached_on_other_articles(shared):
    indexer = Indexer.load()
    is_true = [
        indexer.vocabulary.resolve(h) in map(indexer.vocabulary.resolve, r.article.headings)
        for r in indexer.index_all(read(shared / "corpus/test"), precision=0.8)
        for h in r.headings
    ]
    assert sum(is_true) / len(is_true) == pytest.approx(0.8, abs=0.02)
