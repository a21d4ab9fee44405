import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from meshmark import Indexer, MeshmarkError, read
from meshmark.evidence.prior import Prior


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "model")


def test_damage_to_any_file_is_named(copy):
    paths = [path for path in copy.rglob("*") if path.is_file() and path.name != "README.md"]
    assert len(paths) > 10
    for path in paths:
        whole = path.read_bytes()
        for damage in (lambda p=path, w=whole: p.write_bytes(w[: len(w) // 2]), path.unlink):
            damage()
            with pytest.raises(MeshmarkError, match=path.relative_to(copy).as_posix()):
                Indexer.load(copy)
        path.write_bytes(whole)
    assert Indexer.load(copy).index("Asthma in patients")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"meshmark_format": 99}, "newer meshmark"), ({"stages": []}, "damaged")],
)
def test_a_newer_or_edited_manifest(copy, meshmark, change, message):
    manifest = copy / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    done = meshmark("index", "--text", "Asthma", "--model", copy)
    assert done.returncode == 1 and message in done.stderr


def test_a_missing_folder(tmp_path):
    with pytest.raises(MeshmarkError, match="no such folder"):
        Indexer.load(tmp_path / "nowhere")


@pytest.mark.parametrize("version", ["1", "2", "2-metalabeler", "3"])
def test_a_stored_model_gives_the_answers_it_gave(tmp_path, version):
    # Made once from the toy corpus. Never make them again: they stand for users' models.
    with zipfile.ZipFile(Path(__file__).with_name(f"format-{version}.zip")) as archive:
        archive.extractall(tmp_path)
    indexer = Indexer.load(tmp_path / "model")
    answers = json.loads((tmp_path / "answers.json").read_text(encoding="utf-8"))
    assert answers
    for text, expected in answers.items():
        scores = {str(h): h.score for h in indexer.index(text, threshold=0)}
        assert scores == pytest.approx(expected, abs=2e-3)


def test_a_stored_model_gives_the_types_concepts_and_statuses_it_gave(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("format-3.zip")) as archive:
        archive.extractall(tmp_path)
    answers = json.loads((tmp_path / "labels.json").read_text(encoding="utf-8"))
    results = Indexer.load(tmp_path / "model").index_all(list(answers))
    found = [[r.status, *map(str, r.publication_types + r.concepts)] for r in results]
    assert found == list(answers.values())


def test_a_model_gives_no_weight_to_a_feature_that_it_never_had(trained, toy, monkeypatch):
    before = list(Indexer.load(trained).index_all(read(toy.test), threshold=0))
    score = Prior.score

    def with_noise(self, batch, candidates):
        rows = score(self, batch, candidates)
        noise = np.random.default_rng(0).normal(0, 9, len(rows.columns))
        return rows._replace(values=np.insert(rows.values, 2, noise, axis=1))

    monkeypatch.setattr(Prior, "columns", (*Prior.columns[:2], "noise", *Prior.columns[2:]))
    monkeypatch.setattr(Prior, "score", with_noise)
    after = Indexer.load(trained).index_all(read(toy.test), threshold=0)
    for old, new in zip(before, after, strict=True):
        expected = {str(heading): heading.score for heading in old.headings}
        assert {str(h): h.score for h in new.headings} == pytest.approx(expected, abs=2e-4)


def test_a_model_with_a_feature_that_this_release_lacks_is_refused(trained, monkeypatch):
    assert "newness" in Indexer.load(trained).manifest.columns["prior"]
    monkeypatch.setattr(Prior, "columns", tuple(c for c in Prior.columns if c != "newness"))
    with pytest.raises(MeshmarkError, match=r"newer meshmark.*prior\.newness"):
        Indexer.load(trained)
