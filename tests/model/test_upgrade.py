"""Moving a model to another year of MeSH."""

import random
import zipfile
from pathlib import Path

import pytest

from meshmark import Indexer, MeshmarkError, read
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.mesh.nlm import read_mesh
from meshmark.model.training import train
from meshmark.model.upgrade import upgrade


def scores(folder, articles):
    assigned = Indexer.load(folder).assign(articles)
    return [{(h.ui, h.major, h.qualifiers): h.score for h in all} for _, all in assigned]


@pytest.mark.parametrize("recipe", ["default", "mti"])
def test_headings_follow_their_ids_to_new_numbers(toy, tmp_path, recipe):
    vocabulary = read_mesh(toy.mesh)
    train(read(toy.train), vocabulary, tmp_path / "old", recipe=recipe)
    shuffled = random.Random(0).sample(vocabulary.descriptors, len(vocabulary))
    # Its words lengthen the lexicon, which shifts the numbers of other features.
    shuffled.insert(3, Descriptor("D900001", "Quokka Zoonoses", ["Z01.1"], qualifiers=()))
    upgrade(tmp_path / "old", Vocabulary.from_descriptors(shuffled, 2025), tmp_path / "new")
    articles = list(read(toy.test))
    before, after = (scores(tmp_path / name, articles) for name in ("old", "new"))
    for old, new in zip(before, after, strict=True):
        assert {k: new[k] for k in old if old[k] > 0.3} == pytest.approx(
            {k: score for k, score in old.items() if score > 0.3}, abs=0.02
        )


def test_renamed_deleted_and_added_headings(trained, toy, meshmark, tmp_path):
    xml = toy.mesh.read_text().replace("<String>Asthma<", "<String>Reactive Airways<", 1)
    xml = xml.replace("D008288", "D900002").replace("Malaria", "Dengue").replace("Paludism", "DENV")
    (tmp_path / "desc2025.xml").write_text(xml)
    done = meshmark(
        "upgrade", "--model", trained, "--mesh", tmp_path / "desc2025.xml", "-o", tmp_path / "new"
    )
    assert done.stdout == "added\tDengue\ndeleted\tMalaria\nrenamed\tAsthma\tReactive Airways\n"
    indexer = Indexer.load(tmp_path / "new")
    assert indexer.manifest.mesh_year == 2025
    assert "Moved to MeSH 2025" in (tmp_path / "new/README.md").read_text()
    text = "A study of dengue in patients\nDengue and malaria, with wheeze and asthma."
    named = {h.ui: h.name for h in indexer.index(text, threshold=0, explain=True)}
    assert named["D001249"] == "Reactive Airways" and named["D900002"] == "Dengue"
    assert "D008288" not in named


def test_a_model_stored_in_format_1_can_move(toy, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(tmp_path)
    upgrade(tmp_path / "model", read_mesh(toy.mesh), tmp_path / "new")
    assert "Asthma" in [h.name for h in Indexer.load(tmp_path / "new").index("Asthma in patients")]


def test_what_would_lose_a_model_is_refused(trained, toy, tmp_path):
    vocabulary = read_mesh(toy.mesh)
    with pytest.raises(MeshmarkError, match="name a new folder"):
        upgrade(trained, vocabulary, trained)
    with pytest.raises(MeshmarkError, match="only 3 of the model's 18"):
        upgrade(trained, Vocabulary.from_descriptors(vocabulary.descriptors[:3]), tmp_path / "new")
