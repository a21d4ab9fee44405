"""NLM's rules on subheadings, and the additions to a vocabulary that lacks recent tree numbers."""

import random

import numpy as np
from toy import _descriptor

from meshmark import Indexer, read, read_mesh, upgrade
from meshmark.arrays.sparse import Rows
from meshmark.formats.qualifiers import QUALIFIER_IDS
from meshmark.mesh.rules import are_related, compatible, narrower_qualifiers
from meshmark.ranking.rules import allowed_together

COMBINATION = (
    "<EntryCombinationList><EntryCombination><ECIN><DescriptorReferredTo>"
    "<DescriptorUI>D008288</DescriptorUI></DescriptorReferredTo><QualifierReferredTo>"
    "<QualifierName><String>diagnosis</String></QualifierName></QualifierReferredTo></ECIN>"
    "<ECOUT><DescriptorReferredTo><DescriptorUI>D012912</DescriptorUI></DescriptorReferredTo>"
    "</ECOUT></EntryCombination></EntryCombinationList>"
)


def test_the_tree_of_subheadings():
    assert {"drug therapy", "transplantation"} < narrower_qualifiers("therapy")
    assert are_related("diagnostic imaging", "diagnosis") and not are_related("blood", "urine")


def test_the_kernel_keeps_what_the_rules_allow():
    rng, names = random.Random(0), list(QUALIFIER_IDS)
    related = np.array([[are_related(a, b) for b in names] for a in names])
    rows = Rows.from_lists([rng.sample(range(len(names)), rng.randint(0, 9)) for _ in range(300)])
    rows.values[:] = [rng.random() for _ in rows.values]
    kept = rows.where(allowed_together(rows, related))
    for i in range(rows.height):
        best_first = rows.columns[rows.row(i)][np.argsort(-rows.values[rows.row(i)])]
        expected = compatible(names[n] for n in best_first)
        assert tuple(sorted(names[n] for n in kept.columns[kept.row(i)])) == expected


def test_an_entry_combination_replaces_its_pair(toy, trained, tmp_path):
    name = "<DescriptorName><String>Malaria</String></DescriptorName>"
    mesh = tmp_path / "desc2025.xml"
    mesh.write_text(toy.mesh.read_text().replace(name, name + COMBINATION))
    upgrade(trained, read_mesh(mesh), tmp_path / "model")
    before, after = (
        [list(map(str, r.headings)) for r in Indexer.load(model).index_all(read(toy.test))]
        for model in (trained, tmp_path / "model")
    )
    changed = [new for old, new in zip(before, after, strict=True) if "*Malaria/diagnosis" in old]
    assert changed and all("*Sneezing" in new for new in changed)
    assert not any("Malaria/diagnosis" in heading for new in after for heading in new)


def test_additions_fill_in_only_what_the_file_lacks(tmp_path):
    def semaglutide(place):
        records = _descriptor("D004763", "Glucagon-Like Peptides", "D06.1", [])
        records += _descriptor("D000099194", "Semaglutide", place, [])
        path = tmp_path / "desc2026.xml"
        path.write_text(f"<DescriptorRecordSet>{records}</DescriptorRecordSet>")
        vocabulary = read_mesh(path)
        return vocabulary.find("Ozempic"), vocabulary.parents[1]

    assert semaglutide("") == (1, [0])
    assert semaglutide("D12.5") == (None, [])


def test_the_bundled_model_breaks_no_rule(shared):
    indexer = Indexer.load()
    vocabulary, pairs = indexer.vocabulary, 0
    for result in indexer.index_all(read(shared / "corpus/valid")):
        for heading in result.headings:
            allowed = vocabulary.descriptors[vocabulary.numbers[heading.ui]].qualifiers
            assert set(heading.qualifiers) <= set(allowed)
            assert compatible(heading.qualifiers) == heading.qualifiers
            pairs += len(heading.qualifiers)
    assert pairs > 1000
