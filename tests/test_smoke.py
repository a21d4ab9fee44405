"""The main paths with the plain install alone. CI also runs this on the oldest dependencies."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
import pytest

import meshmark
from meshmark import Indexer, MeshmarkError, build_corpus, evaluate, index_folder, read, read_mesh

TITLE = "Aspirin after myocardial infarction in older women"


def test_from_files_to_a_model_and_its_results(toy, tmp_path):
    build_corpus([toy.train], tmp_path / "corpus")
    meshmark.train(read(tmp_path / "corpus"), read_mesh(toy.mesh), tmp_path / "model")
    meshmark.upgrade(tmp_path / "model", read_mesh(toy.mesh), tmp_path / "later")
    assert evaluate(read(toy.test), Indexer.load(tmp_path / "later")).scores()["micro_f1"] > 0.9
    done = index_folder([toy.train, toy.test], tmp_path / "out", model=tmp_path / "later")
    assert done.statuses == {"ok": 460}


def test_a_report_and_a_plot(toy, trained, meshmark, tmp_path):
    done = meshmark("evaluate", toy.test, "--model", trained, "--report", tmp_path / "report.html")
    assert done.returncode == 0 and "Asthma" in (tmp_path / "report.html").read_text("utf-8")
    done = meshmark("corpus", "stats", toy.test, "--plot", tmp_path / "plot.png")
    assert done.returncode == 0 and (tmp_path / "plot.png").stat().st_size


def test_the_server_indexes_and_takes_an_upload(tmp_path):
    command = [
        sys.executable,
        "-m",
        "meshmark",
        "serve",
        "--port",
        "0",
        "--reviews",
        tmp_path / "r",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if "Review page" in line).split()[-1]
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                found = client.post("api/index", json={"title": TITLE}).json()["headings"]
                assert "Aspirin" in [heading["name"] for heading in found]
                assert client.get("openapi.json").is_success
                form = {"text": TITLE, "limit": 2}
                assert client.post("v1/projects/mesh/suggest", data=form).json()["results"]
        finally:
            server.terminate()


def test_an_indexer_can_be_sent_to_another_process(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    bundled, own = Indexer.load(), Indexer.load(folder)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for indexer in own, bundled:
            assert pool.submit(indexer.index, TITLE).result() == indexer.index(TITLE) != []
    rebuild, arguments = own.__reduce__()
    shutil.rmtree(folder)
    meshmark.upgrade(trained, own.vocabulary, folder)
    with pytest.raises(MeshmarkError, match="not the model"):
        rebuild(*arguments)


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="needs POSIX permissions")
@pytest.mark.parametrize("mode", [0o700, 0o777])
def test_kernels_work_where_neither_the_install_nor_home_can_be_written(tmp_path, mode):
    # A file in a folder's place stops root too, as a read-only mount would.
    package = Path(meshmark.__file__).parent
    copy = tmp_path / "site/meshmark"
    shutil.copytree(package, copy, ignore=shutil.ignore_patterns("__pycache__", "bundled"))
    for blocked in tmp_path / "home", copy / "arrays/__pycache__":
        blocked.touch()
    cache = tmp_path / f"meshmark-kernels-{os.getuid()}"
    cache.mkdir()
    cache.chmod(mode)
    environment = {"PYTHONPATH": copy.parent, "HOME": tmp_path / "home", "TMPDIR": tmp_path}
    script = "from meshmark.arrays.kernels import mix; print(mix(1, 2))"
    runs = [
        subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, check=True
        )
        for _ in range(2)
    ]
    assert json.loads(runs[0].stdout) == json.loads(runs[1].stdout) > 0
    is_private = mode == 0o700
    assert (b"Compiling" not in runs[1].stderr, any(cache.iterdir())) == (is_private, is_private)
