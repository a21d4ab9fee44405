import bz2
import csv
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile

import pytest

from meshmark import Article, Indexed, read, write
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import OUTPUTS, check_destination

LINE = b'{"title": "Gout"}\n'
READABLE = [name for name in OUTPUTS if name not in ("table", "bioasq")]


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def test_real_exports(shared):
    with (shared / "exports/EXPECTED.tsv").open() as listing:
        for row in csv.DictReader(listing, delimiter="\t"):
            articles = list(read(shared / "exports" / row["file"]))
            assert len(articles) == int(row["records"]), row["file"]
            assert all(a.title and a.year and a.journal for a in articles), row["file"]
            with_abstract = sum(len(a.abstract) > 200 for a in articles)
            assert with_abstract >= 0.7 * len(articles) or row["file"] == "pubmed_export.csv"


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_compressed(parse, codec):
    packed = codec.compress(LINE * 3)
    assert [a.id for a in parse(packed)] == ["record-1", "record-2", "record-3"]
    with pytest.raises(InputError, match="cut short"):
        parse(packed[:-9])


@pytest.mark.parametrize("pack", [None, zipped, tarred])
def test_folders_and_archives(saved, caplog, pack):
    files = {
        "b/inner.zip": zipped({"x.gz": gzip.compress(LINE)}),
        "a.txt": b"Acne",
        "paper.pdf": b"%PDF-1.7\n\x81\x00",
        "README.md": b"About these files",
        ".hidden": b"x",
        "__MACOSX/a.txt": b"x",
        "a.txt.md5": b"MD5(a.txt)= 0",
    }
    if pack:
        path = saved(pack(files))
    else:
        path = [saved(content, f"in/{name}") for name, content in files.items()][1].parent
    assert [article.title for article in read(path)] == ["Acne", "Gout"]
    assert [("README" in m, "a PDF" in m) for m in caplog.messages] == [
        (True, False),
        (False, True),
    ]


def test_a_damaged_file_in_an_archive_stops_the_run(parse):
    with pytest.raises(InputError, match=r"export/b.jsonl, line 2: .*cut short"):
        parse(zipped({"a.jsonl": LINE, "b.jsonl": LINE + LINE[:12]}))


def test_reading_is_lazy(saved):
    articles = read(saved(LINE * 200_000 + b"{broken"))
    assert next(articles).title == "Gout"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\x81", "not text"),
        (b"<!DOCTYPE html><html><body>Sign in<br></body></html>", "web page"),
        (b"<DescriptorRecordSet/>", "<DescriptorRecordSet> at its root"),
        (b"<PubmedArticleSet/>", "no articles"),
        (b"<PubmedArticleSet>\n<PubmedArticle>", "line 2: the XML is cut short"),
        (b"<PubmedArticleSet>" + b"<a>" * 5000, "depth"),
        (b"123\n456\n", "--pmid"),
        (b"1: Gout Study Group. Gout. J Test. 2020;1:2. PMID: 12.\n", "Summary"),
        (zipped({"a": LINE})[:30], "archive is cut short"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "kind of document"),
        (zipped({"xl/workbook.xml": ""}), "workbook is damaged"),
        (zipped({"a": zipped({"b": zipped({"c": zipped({"d": LINE})})})}), "nested more than 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(parse, content, message):
    with pytest.raises(InputError, match=f"export.*{message}"):
        parse(content)


def test_prose_is_not_taken_for_what_its_extension_promises(parse):
    with pytest.raises(InputError, match=r"not a known format of \.ris"):
        parse("Your session has expired.", "search.ris")


def test_a_missing_path_fails_before_anything_is_read(saved):
    with pytest.raises(InputError, match="nowhere: No such file"):
        read(saved(LINE), "nowhere")


def test_encoding(parse):
    assert parse("Подагра".encode("koi8-r"), encoding="koi8-r")[0].title == "Подагра"
    late = LINE + b" " * 2_000_000 + '{"title": "Café"}'.encode("cp1252")
    with pytest.raises(InputError, match="--encoding"):
        parse(late)
    with pytest.raises(MeshmarkError, match="not a known text encoding"):
        parse(LINE, encoding="zip")


@pytest.mark.parametrize(
    "start", [b'{"title": "', b"TY  - JOUR\nAB  - ", b"title,id\n", b"<PubmedArticleSet>"]
)
def test_an_endless_record_is_refused(parse, start):
    filling = b"<a>" + b"x" * 1000 + b"</a>"
    with pytest.raises(InputError, match="limit of 32 MB"):
        parse(start + filling * 36_000)


def test_max_bytes_counts_what_is_unpacked(parse):
    with pytest.raises(InputError, match="over 10,000 bytes"):
        parse(zipped({"a": LINE * 400, "b": LINE * 400}), max_bytes=10_000)


@pytest.mark.parametrize("name", READABLE)
@pytest.mark.parametrize("ending", ["", ".gz"])
def test_the_extension_picks_a_format_that_reads_back(tmp_path, assigned, name, ending):
    values = {"id": "12", "pmid": "12", "doi": "10.1000/a", "journal": "J Test", "year": 2020}
    article = Article(title="TNF-α & <b>", abstract="long words " * 40 + "end", **values)
    path = tmp_path / f"out{OUTPUTS[name].extension.upper()}{ending}"
    write([Indexed(article, "ok", assigned)] * 2, path, full=True)
    found = list(read(path, keep_records=False))
    for each in found:
        assert each.method == ("automated" if name == "xml" else "")
        each.headings, each.method = (), ""
    assert found == [article] * 2


@pytest.mark.parametrize("name", ["ris", "medline", "xml", "table"])
def test_text_cannot_forge_a_field(parse, written, name):
    title = "a\nER  - \n\nTY  - JOUR\rPMID- 2\u2028MH  - Forged</ArticleTitle>\x1b[2J\x00z"
    output = written([Article(id="1\n2", title=title)], name)
    assert b"\x1b" not in output
    if name != "table":
        [article] = parse(output)
        assert article.title.endswith("MH - Forged</ArticleTitle> [2J z")


@pytest.mark.parametrize("name", READABLE)
def test_damage_anywhere_gives_articles_or_a_message(parse, written, name):
    rng = random.Random(2)
    whole = written([Article(pmid="1", title="Gout", abstract="Café.", year=2001)] * 2, name)
    refused = 0
    for _ in range(100):
        start = rng.randrange(len(whole))
        damaged = (
            whole[:start]
            + rng.randbytes(rng.randrange(3))
            + whole[start + rng.choice([1, 9, 9999]) :]
        )
        try:
            assert all(article.id for article in parse(damaged))
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_failure_leaves_the_earlier_output(saved, assigned, name):
    def results():
        yield Indexed(Article(pmid="1", title="Gout"), "ok", assigned)
        raise InputError("input", "cut short")

    path = saved("earlier", "out/results")
    with pytest.raises(InputError):
        write(results(), path, name)
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [("results", "earlier")]


def test_replacing_a_file_keeps_its_permissions_and_links(saved, tmp_path):
    path, link = saved("earlier"), tmp_path / "link.json"
    path.chmod(0o600)
    link.symlink_to(path)
    write([], link)
    assert link.is_symlink()
    assert (path.read_text()[:12], path.stat().st_mode & 0o777) == ('{"documents"', 0o600)


def test_an_input_is_no_destination(saved, tmp_path):
    path, alias = saved(LINE, "in/a.jsonl"), tmp_path / "alias.jsonl"
    os.link(path, alias)
    for given in path, path.parent:
        with pytest.raises(MeshmarkError, match="also an input"):
            check_destination(alias, [given])


def test_an_unknown_extension_lists_the_formats(tmp_path):
    with pytest.raises(MeshmarkError, match=r"'out.doc'.*ris \(\.ris\)"):
        write([], tmp_path / "out.doc")
