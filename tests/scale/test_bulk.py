import json
import os
import resource
import shutil

import pytest

from meshmark import MeshmarkError
from meshmark.model.bulk import index_folder


@pytest.fixture(scope="module")
def unbroken(many_files, trained, contents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    index_folder([many_files], folder, model=trained)
    return contents(folder)


def test_each_file_gets_what_indexing_it_alone_gives(unbroken, many_files, trained, meshmark):
    outputs = {path.name: content for path, content in unbroken.items()}
    assert len(outputs) == 13
    alone = meshmark("index", many_files / "07.jsonl", "--model", trained, "--format", "jsonl")
    assert outputs["07.jsonl.jsonl"].decode() == alone.stdout


def test_a_killed_run_goes_on(unbroken, many_files, trained, started, meshmark, contents, tmp_path):
    command = "index", many_files, "--model", trained, "-o", tmp_path / "out"
    process = started(tmp_path, "out/.meshmark/*.json", *command)
    process.kill()
    process.communicate()
    first = next(tmp_path.glob("out/.meshmark/*.json")).stem
    written = (tmp_path / "out" / first).stat().st_mtime_ns
    assert len(contents(tmp_path / "out")) < len(unbroken)
    done = meshmark(*command)
    assert done.returncode == 0 and "4,800 articles" in done.stderr
    assert contents(tmp_path / "out") == unbroken
    assert (tmp_path / "out" / first).stat().st_mtime_ns == written
    assert not list(tmp_path.rglob("*.partial"))


def test_a_run_that_cannot_write_stops_and_goes_on_later(
    unbroken, many_files, trained, meshmark, contents, tmp_path
):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = "index", many_files, "--model", trained, "-o", tmp_path
    done = meshmark(*command, preexec_fn=small_disk)
    assert done.returncode == 1 and ".jsonl.jsonl: File too large" in done.stderr
    assert not list(tmp_path.glob("*.jsonl"))
    assert meshmark(*command).returncode == 0 and contents(tmp_path) == unbroken


def test_a_corrupt_file_is_reported_and_the_rest_go_on(pubmed_file, trained, meshmark, tmp_path):
    files, out = tmp_path / "in", tmp_path / "out"
    pubmed_file(files / "a.xml.gz", [(1, "Asthma")], deleted=[9])
    bad = pubmed_file(files / "sub/b.xml.gz", [(n, f"Malaria {n}") for n in range(2, 900)])
    whole = bad.read_bytes()
    bad.write_bytes(whole[:-200])
    (files / "paper.pdf").write_bytes(b"%PDF-1.7")
    done = meshmark("index", files, "--model", trained, "-o", out, "--format", "csv")
    assert done.returncode == 1
    for note in ("b.xml.gz: the compressed file is cut short", "skipped", "1 deleted PMIDs"):
        assert note in done.stderr
    assert [path.name for path in out.rglob("*.csv")] == ["a.xml.gz.csv"]
    bad.write_bytes(whole)
    again = index_folder([files], out, model=trained, format="csv")
    assert (again.indexed, again.earlier, again.statuses.total()) == (1, 1, 899)


def test_changed_inputs_and_lost_outputs_are_done_again(pubmed_file, trained, tmp_path):
    file, output = tmp_path / "in/a.xml.gz", tmp_path / "out/a.xml.gz.jsonl"
    for title in ("Asthma", "Anemia", "Anemia"):
        if output.exists() and title in output.read_text():
            output.unlink()
        index_folder([pubmed_file(file, [(1, title)])], output.parent, model=trained)
        assert json.loads(output.read_text())["title"] == title


@pytest.mark.parametrize("later_title", ["Asthma", "Anemia"])
def test_an_edited_output_is_never_replaced(pubmed_file, trained, tmp_path, later_title):
    file, output = tmp_path / "in/a.xml.gz", tmp_path / "out/a.xml.gz.jsonl"
    index_folder([pubmed_file(file, [(1, "Asthma")])], output.parent, model=trained)
    output.write_text(edited := output.read_text().replace('"1"', '"2"'))  # of the same size
    if later_title != "Asthma":
        pubmed_file(file, [(1, later_title)])
    [failure] = index_folder([file], output.parent, model=trained).failures
    assert "a.xml.gz.jsonl: it is not as meshmark wrote it" in failure
    assert ("input has changed" in failure) == (later_title != "Asthma")
    assert output.read_text() == edited


def test_a_stale_output_does_not_pass_for_current(pubmed_file, trained, tmp_path, caplog):
    files, out = tmp_path / "in", tmp_path / "out"
    broken, emptied, gone = (pubmed_file(files / f"{n}.xml.gz", [(1, "Asthma")]) for n in "abc")
    index_folder([files], out, model=trained)
    before = (out / "a.xml.gz.jsonl").read_bytes()
    broken.write_bytes(broken.read_bytes()[:-20])
    emptied.write_bytes(b"")
    gone.unlink()
    failures = index_folder([files], out, model=trained).failures
    assert ["its earlier output is now" in failure for failure in failures] == [True, True]
    assert [path.name for path in out.glob("*.jsonl")] == ["c.xml.gz.jsonl"]
    assert (out / "a.xml.gz.jsonl.meshmark-stale").read_bytes() == before
    assert "not among these inputs, such as c.xml.gz.jsonl" in caplog.text


def test_a_folder_of_release_0_2_goes_on(pubmed_file, trained, tmp_path):
    file, out = pubmed_file(tmp_path / "a.xml.gz", [(1, "Asthma")]), tmp_path / "out"
    index_folder([file], out, model=trained)
    receipt, output = out / ".meshmark/a.xml.gz.jsonl.json", out / "a.xml.gz.jsonl"
    stamp = [json.loads(receipt.read_text())["input"], output.stat().st_size]
    receipt.write_text(json.dumps({"stamp": stamp, "statuses": {"ok": 1}, "deleted": 0}))
    assert index_folder([file], out, model=trained).earlier == 1
    os.utime(output, (receipt.stat().st_mtime + 5,) * 2)
    assert index_folder([file], out, model=trained).failures


def test_one_branch_may_be_given_as_a_string(pubmed_file, trained, tmp_path):
    file = pubmed_file(tmp_path / "a.xml.gz", [(1, "A study of asthma in patients")])
    index_folder([file], tmp_path / "out", model=trained, keep="C08.127")
    result = json.loads((tmp_path / "out/a.xml.gz.jsonl").read_text())
    assert [heading["name"] for heading in result["headings"]] == ["Asthma"]


def test_outputs_are_never_mixed(pubmed_file, trained, contents, tmp_path):
    files, out = pubmed_file(tmp_path / "in/a.xml.gz", [(1, "Asthma")]).parent, tmp_path / "out"
    index_folder([files], out, model=trained)
    before = contents(out)
    assert index_folder([files], out, model=shutil.copytree(trained, tmp_path / "copy")).earlier
    other = pubmed_file(tmp_path / "other/a.xml.gz", [(2, "Anemia")]).parent
    for paths, folder, options, message in (
        ([files], out, {"model": None}, "another model"),
        ([files], out, {"threshold": 0.0}, "another setting of threshold"),
        ([files], out, {"format": "ris"}, "another setting of format"),
        ([files], files / "out", {}, "overlaps"),
        ([files], other, {}, "not an empty folder"),
        ([files, other], out, {}, "would both be written"),
    ):
        with pytest.raises(MeshmarkError, match=message):
            index_folder(paths, folder, **{"model": trained} | options)
    assert contents(out) == before


def test_two_runs_cannot_share_a_folder(many_files, trained, tmp_path):
    def second_run(step, done, total):
        index_folder([many_files], tmp_path, model=trained)

    with pytest.raises(MeshmarkError, match="another run"):
        index_folder([many_files / "00.jsonl"], tmp_path, model=trained, progress=second_run)
