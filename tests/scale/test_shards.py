"""Training on more articles than are held in memory at once."""

import json
import random

import numpy as np
import pytest

from meshmark import Article, Heading, Indexer, read
from meshmark.arrays.bitmap import Bitmap
from meshmark.arrays.sparse import Rows
from meshmark.corpus.shards import Shards, Tally
from meshmark.evidence.support.cooccurrence import Cooccurrence
from meshmark.formats.input import Deletion
from meshmark.jobs.progress import silent
from meshmark.mesh.nlm import read_mesh
from meshmark.model.training import train
from meshmark.report import evaluate


def test_shards_share_out_the_current_articles_evenly(toy, tmp_path, monkeypatch):
    monkeypatch.setattr("meshmark.corpus.shards._PART", 300)
    rng, items, expected = random.Random(0), [], {}
    for number in range(3000):
        pmid = str(rng.randint(1, 2000))
        if rng.random() < 0.1:
            items.append(Deletion([pmid]))
            expected.pop(pmid, None)
        else:
            items.append(Article(pmid=pmid, title=f"T{number}", headings=(Heading("", "Asthma"),)))
            expected[pmid] = f"T{number}"
    shards = Shards.write(items, read_mesh(toy.mesh), tmp_path / "s", 400, Tally(), silent, "")
    parts = [shards.read(number).articles for number in range(len(shards))]
    assert sorted((a.pmid, a.title) for part in parts for a in part) == sorted(expected.items())
    assert len(parts) == 4 and all(290 < len(part) < 420 for part in parts)


def test_a_bitmap_is_a_set():
    rng, bitmap = np.random.default_rng(0), Bitmap()
    numbers = rng.integers(0, 500, 200)
    for part in np.split(numbers, 4):
        bitmap.add(part)
    bitmap.remove(numbers[:20])
    assert set(np.flatnonzero(bitmap.has(np.arange(9999)))) == set(numbers) - set(numbers[:20])


def test_cooccurrence_by_shards_is_that_of_the_whole():
    rng = np.random.default_rng(0)
    firsts = rng.random((600, 9)) < 0.3
    seconds = (rng.random((600, 9)) < 0.1) | (firsts & (rng.random((600, 9)) < 0.7))
    counter, state = Cooccurrence(2, 0.2, 3), {}
    for part in np.split(np.arange(600), 3):
        left, right = (
            Rows.from_lists([*map(np.flatnonzero, m)]) for m in (firsts[part].T, seconds[part])
        )
        state = counter.partial_fit(state, left, right, seconds[part].sum(axis=0))
    exact = (1 * firsts.T @ seconds) / (firsts.sum(axis=0) + 2)[:, None] - seconds.mean(axis=0)
    assert (exact > 0.2).sum() == 9
    found = counter.gains(state).to_scipy(9).toarray()
    assert found == pytest.approx(exact * (exact > 0.2), abs=1e-5)


@pytest.mark.parametrize("recipe", ["default", "metalabeler", "mti"])
def test_a_recipe_learns_from_every_shard(toy, tmp_path, recipe):
    # Sorted, so that shards cut from the input as it comes would each lack most topics.
    articles = sorted(read(toy.train), key=lambda article: article.title)
    settings = {"corpus.shard": 100}
    manifest = train(
        articles, read_mesh(toy.mesh), tmp_path / "m", recipe=recipe, settings=settings
    )
    assert manifest.training["articles"] == 400 - manifest.training["validation_articles"]
    assert evaluate(read(toy.test), Indexer.load(tmp_path / "m")).measures()["micro_f1"] > 0.85
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize(
    ("shard", "sign"), [(100, "linear-*-2-7-of-8.npz"), (1000, "prior-*-0-of-1.npz")]
)
def test_a_killed_run_resumes_to_the_same_model(
    toy, started, meshmark, contents, tmp_path, shard, sign
):
    command = "train", toy.train, "--mesh", toy.mesh, "--set", f"corpus.shard={shard}"
    process = started(tmp_path, f"*/*/{sign}", *command, "-o", tmp_path / "model")
    process.kill()
    process.communicate()
    assert not (tmp_path / "model").exists()
    assert meshmark(*command, "-o", tmp_path / "model").returncode == 0
    train(
        read(toy.train), read_mesh(toy.mesh), tmp_path / "whole", settings={"corpus.shard": shard}
    )
    assert contents(tmp_path / "model") == contents(tmp_path / "whole")
    assert json.loads((tmp_path / "model/manifest.json").read_text())["training"]["articles"] > 350
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "whole"]


def test_finished_turns_are_not_taken_again(toy, tmp_path):
    totals = set()

    def progress(step, done, total):
        if step == "Fitting the evidence":
            totals.add(total)
            if len(totals) == 1 and done > 0.6 * total:
                raise KeyboardInterrupt

    def run():
        options = {"settings": {"corpus.shard": 100}, "workdir": tmp_path / "work"}
        train(read(toy.train), read_mesh(toy.mesh), tmp_path / "m", progress=progress, **options)

    with pytest.raises(KeyboardInterrupt):
        run()
    run()
    assert min(totals) < 0.7 * max(totals)
