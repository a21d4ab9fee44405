import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from meshmark import read

EXAMPLE = Path(__file__).parents[1] / "examples/articles.ris"
TITLE = "Aspirin after myocardial infarction in older women"


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_example_as_a_table(meshmark):
    done = meshmark("index", EXAMPLE, "--explain")
    assert done.stdout.startswith("example-1  Low-dose aspirin")
    assert "D001241" in done.stdout
    assert 'matched: "aspirin" (title 9-16)' in done.stdout
    assert "(title-only: " in done.stdout
    assert done.stderr == "3 articles: 2 ok, 1 title-only\n"


def test_standard_input_keeps_its_order_and_every_article(meshmark):
    french = "Les patients ont été suivis pendant trois ans et nous avons observé une baisse."
    records = [{"id": "b", "title": TITLE}, {"id": "a"}, {"id": "c", "abstract": french * 2}]
    stdin = gzip.compress("\n".join(map(json.dumps, records)).encode())
    done = meshmark("index", "--format", "jsonl", "--top", 4, stdin=stdin)
    assert [(line["id"], line["status"], len(line["headings"])) for line in lines(done)] == [
        ("b", "title-only", 4),
        ("a", "no-text", 0),
        ("c", "not-english", 0),
    ]
    assert done.stderr == "3 articles: 1 title-only, 1 no-text, 1 not-english\n"


def test_text_with_a_threshold_and_branches(meshmark):
    options = "--threshold", 0.3, "--keep", "C", "--keep", "D", "--exclude", "Aspirin"
    [line] = lines(meshmark("index", "--text", TITLE, "--format", "jsonl", *options))
    scores = {heading["name"]: heading["score"] for heading in line["headings"]}
    assert "Myocardial Infarction" in scores
    assert not scores.keys() & {"Humans", "Aspirin"}
    assert min(scores.values()) >= 0.3


def test_a_table_comes_back_with_its_columns(meshmark, tmp_path):
    given, output = tmp_path / "in.csv", tmp_path / "out.xlsx"
    given.write_text(f"Nr;Name;Verdict\n7;{TITLE};include\n")
    done = meshmark("index", given, "--title-column", "name", "-o", output)
    assert (done.returncode, done.stdout) == (0, "")
    [article] = read(output, columns={"id": "Verdict", "title": "Name", "mesh": "meshmark_ids"})
    assert (article.id, article.title) == ("include", TITLE)
    assert "D001241" in [heading.ui for heading in article.headings]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in.jsonl", "-o", "in.jsonl"], "also an input"),
        ([".", "-o", "out.jsonl"], "also an input"),
        (["in.jsonl", "-o", "out.jsonl"], "in.jsonl, line 2: the JSON is cut short"),
        (["absent.ris"], "absent.ris: No such file"),
        (["-"], "standard input: the file is empty"),
        (["--text", "x", "-o", "absent/out.jsonl"], "absent/out.jsonl: No such file"),
        (["--text", "x", "--format", "doc"], "not an output format"),
        (["--text", "x", "-o", "out.ris", "--explain"], "--explain needs"),
        (["--text", "x", "--model", "absent"], "absent"),
        (["--pmid", "PMC7"], "not a PMID"),
    ],
)
def test_a_failure_is_named_and_changes_no_file(meshmark, tmp_path, arguments, message):
    files = {"in.jsonl": '{"title": "Gout"}\n{"title": "Ac', "out.jsonl": "earlier"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = meshmark("index", *arguments, cwd=tmp_path)
    assert done.returncode != 0
    assert message in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_plain_text_loads_no_other_format_library(tmp_path):
    (path := tmp_path / "a.txt").write_text(TITLE)
    script = "import sys, meshmark; list(meshmark.read(sys.argv[1])); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "meshmark.formats" in loaded
    assert not {"lxml", "openpyxl", "xlrd", "bibtexparser", "httpx", "numpy"} & {*loaded}


def test_repeated_pmids_are_counted(meshmark):
    done = meshmark("index", stdin=f"pmid,title\n1,{TITLE}\n513,{TITLE}\n1,{TITLE}\n".encode())
    assert done.stderr.endswith("3 title-only; 1 with the repeated PMID of an earlier one\n")


def test_several_columns_make_an_abstract(meshmark):
    columns = "--title-column", "a.b", "--abstract-column", "aim", "--abstract-column", "plan"
    stdin = b'{"a": {"b": "Gout"}, "aim": "One.", "plan": "Two."}'
    [line] = lines(meshmark("index", *columns, "--format", "jsonl", "--full", stdin=stdin))
    assert (line["title"], line["abstract"]) == ("Gout", "One. Two.")


def test_a_later_run_clears_only_what_a_killed_one_left(meshmark, tmp_path):
    command = [sys.executable, "-m", "meshmark", "index", "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as waiting:
        while not (partials := list(tmp_path.glob(".*.partial"))):
            assert waiting.poll() is None
            time.sleep(0.05)
        assert not meshmark("index", EXAMPLE, "-o", tmp_path / "out.jsonl").returncode
        assert partials[0].exists()
        waiting.kill()
    assert not meshmark("index", EXAMPLE, "-o", tmp_path / "out.jsonl").returncode
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_name_in_an_older_encoding(meshmark, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / f"{name}.txt").write_text(TITLE)
    assert not meshmark("index", "in", "-o", "out/", cwd=tmp_path).returncode
    for count, added in enumerate(["in", EXAMPLE], 1):
        done = meshmark("corpus", "build", "in", added, "-o", name, cwd=tmp_path)
        assert f"revision {count}" in done.stderr
    assert len(list(read(tmp_path / name))) == 4
