"""Every recipe, trained on the toy corpus and used as any model is."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from meshmark import Indexer, read
from meshmark.article import Article
from meshmark.recipes import RECIPES
from meshmark.report import evaluate


@pytest.fixture(scope="module")
def once(fit):
    return cache(fit)


@pytest.fixture(scope="module", params=RECIPES)
def folder(request, once):
    return once(request.param)


@pytest.fixture(scope="module")
def indexer(folder):
    return Indexer.load(folder)


def scores(indexer, articles):
    return [{h.ui: h.score for h in scored} for _, scored in indexer.assign(articles)]


def test_it_learns(indexer, toy):
    # Always answering with the commonest headings scores under 0.45.
    floor = 0.5 if indexer.manifest.recipe == "gnn" else 0.8
    assert evaluate(read(toy.test), indexer).measures()["micro_f1"] > floor


def test_the_loaded_model_scores_as_it_did_before_saving(indexer, toy):
    # The manifest's figures come from the model in memory.
    measures = evaluate(read(toy.test), indexer).measures()
    for name in ("micro_precision", "micro_recall"):
        assert measures[name] == pytest.approx(indexer.manifest.validation[name], abs=1e-4)


def test_scores_do_not_depend_on_the_rest_of_the_batch(indexer, toy):
    articles = [Article(title="Asthma"), *list(read(toy.test))[:20]]
    with ThreadPoolExecutor(2) as pool:
        alone = list(pool.map(lambda article: scores(indexer, [article])[0], articles))
    for one, together in zip(alone, scores(indexer, articles), strict=True):
        assert one and one == pytest.approx(together, abs=1e-4)


def test_best_has_the_defaults_details_and_explains_every_source(once):
    folder = once("best")
    text = "A study of asthma in patients\nThe dose prescribed for wheeze of the airway."
    headings = {str(h): h for h in Indexer.load(folder).index(text, explain=True)}
    why = headings["*Asthma/drug therapy"].explanation
    assert why.passages and why.words
    assert {"lexical", "lstm", "bert"} <= dict(why.sources).keys()
    assert b"site-packages" not in (folder / "bert/encoder/encoder.onnx").read_bytes()


def test_empty_unknown_and_overlong_text(indexer):
    articles = [Article(), Article(title="Zzyzx"), Article(title="Malaria", abstract="the " * 9000)]
    results = list(indexer.index_all(articles))
    assert [result.status for result in results] == ["no-text", "title-only", "ok"]
    assert not results[0].headings


def test_the_folder_has_loss_curves_and_no_pickles(folder, facts):
    if any(folder.rglob("*.safetensors")):
        assert next(folder.glob("*/loss.png")).read_bytes().startswith(b"\x89PNG")
        for curve in facts(folder)["losses"].values():
            assert sum(curve[-8:]) < sum(curve[:8])
    kinds = {path.suffix for path in folder.rglob("*") if path.is_file()}
    assert kinds <= {".json", ".gz", ".npz", ".safetensors", ".png", ".md", ".txt", ".onnx"}


def test_the_command_trains_a_recipe_with_changed_settings(meshmark, toy, small, tmp_path):
    changes = [f"--set={key}={value}" for key, value in small("pubmesh", epochs=1).items()]
    done = meshmark(
        "train", toy.train, "--mesh", toy.mesh, "--recipe", "pubmesh", "-o", tmp_path / "model",
        "--set", "cut.per_heading=true", *changes,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    assert not done.stdout
    settings = json.loads((tmp_path / "model" / "manifest.json").read_text())["settings"]
    assert settings["lstm"]["dense"] == [32] and settings["cut"]["per_heading"]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
