"""The settings of the networks with attention per heading."""

from dataclasses import replace

import numpy as np
import pytest

from meshmark import Indexer, read
from meshmark.article import Heading
from meshmark.errors import MeshmarkError


def weights(folder, name):
    from safetensors.numpy import load_file

    return load_file(next(folder.glob(f"*/{name}.safetensors")))


@pytest.fixture
def two_bands(toy):
    """Training articles in which Sneezing is of moderate frequency."""
    articles = list(read(toy.train))
    for i in range(3):
        articles[i] = replace(
            articles[i], headings=(*articles[i].headings, Heading("", "Sneezing"))
        )
    return {"articles": articles}


@pytest.mark.parametrize(
    "changes",
    [
        {"loss": "dice", "compare": True, "residual": True, "learning_rate": 0.002},
        {"shortlist": None},
        {"shortlist": None, "negatives": 8},
        {"hints": True, "compare": True, "residual": True, "dropout": 0.1, "epochs": 3},
        {"lstm_layers": 2, "lstm_size": 12, "dense": "32,16"},
    ],
    ids=str,
)
def test_variants_learn(fit, changes):
    assert Indexer.load(fit("pubmesh", **changes)).manifest.validation["micro_f1"] > 0.6


def test_each_band_learns_from_the_articles_that_have_its_headings(fit, facts, two_bands):
    folder = fit("pubmesh", two_bands, epochs=1)
    steps = {name: len(curve) for name, curve in facts(folder)["losses"].items()}
    assert steps == {"common network": 25, "moderate network": 1}
    assert len(weights(folder, "network-1")["head.vectors.weight"]) == 1
    _, scored = next(Indexer.load(folder).assign(["Sneezing in patients with asthma"]))
    assert {"Sneezing", "Asthma"} <= {heading.name for heading in scored}


@pytest.mark.parametrize("warm", [False, True])
def test_a_band_can_start_from_the_one_before(fit, two_bands, warm):
    folder = fit("pubmesh", two_bands, epochs=1, warm_start=warm)
    first, second = (weights(folder, f"network-{n}")["head.dense.0.weight"] for n in (0, 1))
    assert (np.abs(first - second).max() < 0.011) == warm  # one step of Adam apart


def test_headings_start_as_the_mean_of_their_words_from_a_file(fit, tmp_path):
    import json

    words = ["myocardial", "infarction", "asthma", "cardiac", "mosquito"]
    vectors = np.random.default_rng(0).normal(size=(5, 6))
    vectors[4] = vectors[2]
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True)]
    (tmp_path / "words.txt").write_text("\n".join(["5 6", *lines]))
    folder = fit("pubmesh", epochs=0.2, word_vectors=tmp_path / "words.txt", freeze_embeddings=True)
    saved = weights(folder, "network-0")
    known = json.loads((folder / "lstm" / "words.json").read_text())
    vector = dict(zip(known, saved["reader.words.weight"], strict=True))
    assert vector["asthma"].shape == (6,)
    assert vector["asthma"] == pytest.approx(vector["mosquito"])
    mean = (vector["myocardial"] + vector["infarction"]) / 2
    assert saved["head.vectors.weight"][0] == pytest.approx(mean, abs=1e-6)


def test_frozen_layers_stay_as_they_were(fit, encoder):
    from safetensors.numpy import load_file

    before = load_file(encoder / "model.safetensors")
    after = weights(fit("bertmesh", epochs=0.2, frozen_layers=1), "encoder/model")
    changed = {name for name in before if not np.array_equal(before[name], after[name])}
    assert changed and all(name.startswith("encoder.layer.1.") for name in changed)


@pytest.mark.parametrize(
    ("recipe", "changes", "message"),
    [
        ("pubmesh", {"epochs": 0}, "greater than 0"),
        ("pubmesh", {"hints": True, "shortlist": None}, "needs a shortlist"),
        ("pubmesh", {"negatives": 5}, "only when shortlist"),
        ("pubmesh", {"residual": True, "lstm_size": 3}, "half of the 32"),
        ("pubmesh", {"word_vectors": "no-such-file.bin"}, "no-such-file.bin"),
        ("pubmesh", {"word_vectors": __file__}, "word2vec"),
        ("pubmesh", {"learning_rate": 1e30}, "diverged"),
        ("bertmesh", {"max_tokens": 65}, "reads 3 to 64"),
        ("bertmesh", {"frozen_layers": 3}, "has 2"),
        ("bertmesh", {"encoder": "/no/such/folder"}, "cannot load the encoder"),
    ],
)
def test_bad_settings_are_explained(fit, recipe, changes, message):
    with pytest.raises(MeshmarkError, match=message):
        fit(recipe, **changes)
