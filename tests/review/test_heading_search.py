import pytest

from meshmark import Heading
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.mesh.search import HeadingSearch
from meshmark.review import pubmed_query

SEARCH = HeadingSearch(
    Vocabulary.from_descriptors(
        [
            Descriptor("D1", "Myocardial Infarction", terms=["Heart Attack", "Heart Attacks"]),
            Descriptor("D2", "Heart Failure"),
            Descriptor("D3", "Heart"),
            Descriptor("D4", "Sjogren's Syndrome"),
            Descriptor("D5", "Review", indexable=False),
            Descriptor("D6", "Rheumatic Heart Disease"),
            Descriptor("D7", "Neoplasms", terms=["Cancer"]),
            Descriptor("D8", "Cancer Pain"),
        ]
    )
)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("heart", ["D3", "D2", "D1", "D6"]),
        ("HEART att", ["D1"]),
        ("infarc, myo", ["D1"]),
        ("cancer", ["D7", "D8"]),
        ("Sjögren’s", ["D4"]),
        (" d2 ", ["D2"]),
        ("eart", []),
        ("heart pain", []),
        ("review", []),
        ("D5", []),
        (".*", []),
    ],
)
def test_matches_come_best_first(query, found):
    assert [match.ui for match in SEARCH.find(query)] == found


def test_a_match_names_the_entry_term_that_led_to_it():
    assert SEARCH.find("attack") == [("D1", "Myocardial Infarction", "Heart Attack")]


def test_the_limit_keeps_the_best():
    assert [match.name for match in SEARCH.find("hea", limit=2)] == ["Heart", "Heart Failure"]


def test_pubmed_query_keeps_stars_and_takes_one_subheading_a_term():
    headings = [
        Heading("", "Stroke", major=True, qualifiers=("etiology", "prevention & control")),
        Heading("", 'Aged, "80" and over'),
    ]
    assert pubmed_query(headings) == (
        '("Stroke/etiology"[majr] OR "Stroke/prevention and control"[majr])'
        ' AND "Aged, 80 and over"[mh]'
    )
    assert pubmed_query([Heading("", "Mice"), Heading("", "Rats")], "OR") == (
        '"Mice"[mh] OR "Rats"[mh]'
    )
