"""Publication types and supplementary concepts in each format, and whose they are."""

import io

import pytest
from lxml import etree

from meshmark import Heading, Indexed, Label, read, write

HEADINGS = [Heading("D001249", "Asthma", 0.9, True)]
TYPES = [Label("D016454", "Review", 0.8), Label("D002363", "Case Reports", 0.5)]
CONCEPTS = [
    Label("C900001", "zorbamab & <co>", 0.7, "chemical"),
    Label("C900005", "Pale Marsh syndrome", 0.6, "disease"),
]
FORMATS = ["jsonl", "medline", "xml", "ris", "csv", "xlsx"]

NEW = "PMID- 7\nTI  - Wheeze.\nPT  - Journal Article\nPT  - Review\n"
INDEXED = (
    "PMID- 8\nTI  - Cough.\nPT  - Letter\nRN  - 0 (quellastat)\nRN  - R16CO5Y76E (Aspirin)\n"
    "RN  - Grey Fen disease\nMH  - Aspirin\n"
)


@pytest.fixture
def through(tmp_path):
    """Give the one article of some content a result, and return that as written."""

    def run(content, format, types=TYPES, concepts=CONCEPTS, score=None):
        (path := tmp_path / "input").write_bytes(content)
        (article,) = read(path)
        parts = [
            [x._replace(score=score or x.score) for x in p] for p in (HEADINGS, types, concepts)
        ]
        write([Indexed(article, "ok", *parts)], stream := io.BytesIO(), format, full=True)
        return stream.getvalue()

    return run


def names(labels):
    return [label.name for label in labels or ()]


def test_a_records_own(parse):
    (article,) = parse(INDEXED.encode())
    assert names(article.publication_types) == ["Letter"]
    assert [c[1::2] for c in article.concepts] == [
        ("quellastat", "chemical"),
        ("Grey Fen disease", ""),
    ]
    (article,) = parse(b"PMID- 9\nTI  - Sneeze.\n")
    assert article.publication_types is article.concepts is None


def test_medline_text_has_them_in_pt_and_rn(through):
    lines = through(NEW.encode(), "medline").decode().splitlines()
    assert [line for line in lines if line.startswith(("PT", "RN"))] == [
        "PT  - Journal Article",
        "PT  - Review",
        "PT  - Case Reports",
        "RN  - 0 (zorbamab & <co>)",
        "RN  - Pale Marsh syndrome",
    ]


def test_xml_has_them_in_the_lists_and_order_of_the_dtd(through):
    citation = etree.XML(through(NEW.encode(), "xml")).find("*/MedlineCitation")
    lists = ["MedlineJournalInfo", "ChemicalList", "SupplMeshList", "MeshHeadingList"]
    assert [part.tag for part in citation][2:6] == lists
    assert citation.xpath(".//PublicationType/text()") == ["Journal Article", *names(TYPES)]
    assert citation.xpath(".//NameOfSubstance/@UI | .//SupplMeshName/@*") == [
        "C900001",
        "Disease",
        "C900005",
    ]


@pytest.mark.parametrize("format", ["jsonl", "medline", "xml"])
def test_an_indexed_records_own_are_unchanged(through, parse, format):
    output = through(through(INDEXED.encode(), format), format)
    (article,) = parse(output)
    assert names(article.publication_types) == ["Letter"]
    assert names(article.concepts) == ["quellastat", "Grey Fen disease"]
    assert b"PT  - Review" not in output and b">Review<" not in output


@pytest.mark.parametrize("format", FORMATS)
def test_ours_never_pass_for_the_records_and_are_replaced(through, parse, format):
    once = through(NEW.encode(), format)
    (article,) = parse(once)
    assert names(article.predicted_labels("publication_types")) == names(TYPES)
    assert names(article.predicted_labels("concepts")) == names(CONCEPTS)
    assert [h.name for h in article.predictions] == ["Asthma"]
    assert "Case Reports" not in names(article.publication_types) and not article.concepts
    again = through(once, format, types=[], concepts=CONCEPTS[1:])
    assert names(parse(again)[0].predicted_labels("concepts")) == ["Pale Marsh syndrome"]
    assert b"zorbamab" not in again and b"Case Reports" not in again
    if format in ("jsonl", "medline", "xml"):
        assert names(parse(again)[0].publication_types) == ["Journal Article", "Review"]


@pytest.mark.parametrize("format", FORMATS)
def test_those_that_a_person_reviewed_count(through, parse, format):
    reviewed = through(NEW.encode(), format, score=1.0)
    for content in (reviewed, through(reviewed, format, types=[], concepts=[])):
        (article,) = parse(content)
        assert set(names(TYPES)) <= set(names(article.publication_types))
        assert names(article.concepts) == names(CONCEPTS)


def test_other_tools_concepts_are_not_taken_for_mesh(parse):
    lines = b'{"title": "Gout", "concepts": [{"id": "C71", "display_name": "Medicine"}]}\n'
    lines += b'{"title": "Acne", "concepts": ["skin"]}\n'
    assert [article.concepts for article in parse(lines)] == [None, None]


def test_only_keywords_that_are_surely_the_authors_reach_the_model(parse, through):
    medline = f"{NEW}OTO - NOTNLM\nOT  - wheeze\nOT  - inhalers\n".encode()
    table = b"title,Author Keywords,Index Keywords\nWheeze.,wheeze; inhalers,Asthma\n"
    written = [through(through(medline, format), format) for format in ("medline", "xml", "jsonl")]
    for content in (medline, table, *written):
        assert parse(content)[0].keywords == ("wheeze", "inhalers")
    ris = b"TY  - JOUR\nTI  - Wheeze.\nKW  - Asthma\nER  - \n"
    for content in (ris, b"title,keywords\nWheeze.,Asthma\n"):
        assert parse(content)[0].keywords == ()
