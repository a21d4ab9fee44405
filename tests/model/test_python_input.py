import datetime
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from meshmark import Article, Indexer, MeshmarkError, write

COLUMNS = {
    "Title": ["Asthma in children", "Malaria vaccines", None],
    "Abstract": ["Inhaled steroids helped.", None, None],
    "Year": [2019, None, 2001],
}
CLEAN = [
    Article(title="Asthma in children", abstract="Inhaled steroids helped.", year=2019),
    Article(title="Malaria vaccines"),
    Article(year=2001),
]
FRAME = pd.DataFrame(COLUMNS)


@pytest.fixture(scope="module")
def indexer():
    return Indexer.load()


@pytest.mark.parametrize(
    "given",
    [
        FRAME,
        FRAME.convert_dtypes(),
        COLUMNS,
        FRAME.to_dict(),
        FRAME.to_dict("series"),
        FRAME.to_dict("records"),
        list(FRAME.itertuples()),
        [row for _, row in FRAME.iterrows()],
        pa.table(COLUMNS),
        [Article(title=r.Title, abstract=r.Abstract, year=r.Year) for r in FRAME.itertuples()],
    ],
)
def test_tables_in_any_form(indexer, given):
    assert list(indexer.index_all(given)) == list(indexer.index_all(CLEAN))


def test_one_article_in_any_form(indexer):
    expected = indexer.index(CLEAN[0])
    assert expected
    for given in FRAME.iloc[0], FRAME[:1], FRAME.to_dict("records")[0]:
        assert indexer.index(given) == expected
    for year in "2019", "2019-05-17", 2019.0, np.int16(2019), datetime.date(2019, 1, 2):
        article = Article(title=CLEAN[0].title, abstract=CLEAN[0].abstract)
        article.year = year
        assert indexer.index(article) == expected


def test_a_column_of_texts_with_gaps(indexer):
    statuses = [result.status for result in indexer.index_all(FRAME["Title"])]
    assert statuses == ["title-only", "title-only", "no-text"]
    assert indexer.index(None) == indexer.index(float("nan")) == []


def test_a_data_frames_other_columns_are_written(indexer):
    stream = io.BytesIO()
    frame = FRAME.convert_dtypes().assign(seen=pd.Timestamp("2020-01-02"), cost=[1.5, pd.NA, 2])
    write(indexer.index_all(frame), stream, "jsonl", full=True)
    lines = [json.loads(line) for line in stream.getvalue().splitlines()]
    assert [(line["seen"][:10], line["cost"]) for line in lines[:2]] == [
        ("2020-01-02", 1.5),
        ("2020-01-02", None),
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.DataFrame({"Name": ["Gout"]}), "no title or abstract among 'Name'"),
        ({"a1": "Gout", "a2": "Acne"}, "no title or abstract among 'a1', 'a2'"),
        (["Gout", 7], "article 2: expected an Article, text or a dict, not int"),
        ([("Gout", "Pain.")], "not tuple"),
        (b"Gout", "not bytes"),
        (Path("search.ris"), r"pass it to read\(\)"),
    ],
)
def test_what_cannot_be_meant_is_refused(indexer, given, message):
    with pytest.raises(MeshmarkError, match=message):
        list(indexer.index_all(given))


@pytest.mark.parametrize("fields", [{"year": 20190}, {"year": float("inf")}, {"title": ["Gout"]}])
def test_an_impossible_field_is_refused(fields):
    with pytest.raises(MeshmarkError, match="must be"):
        Article(**fields)


def test_index_takes_only_one_article(indexer):
    with pytest.raises(MeshmarkError, match="index_all"):
        indexer.index(FRAME)
