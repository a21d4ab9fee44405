"""`meshmark download`, against a local server laid out as NLM's that can be made to misbehave."""

import gzip
import hashlib
import random
import threading
from collections import defaultdict
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from meshmark import MeshmarkError
from meshmark.corpus.download import download

YEAR = date.today().year
NAMES = [f"pubmed26n{n:04}.xml.gz" for n in range(1, 5)]
FIRST = f"/pubmed/baseline/{NAMES[0]}"
MESH = f"/mesh/MESH_FILES/xmlmesh/desc{YEAR}.gz"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers.get("Range")))
        fault = server.faults[self.path].pop(0) if server.faults[self.path] else None
        body = server.files.get(self.path)
        if self.path.endswith("/"):
            names = [p.rpartition("/")[2] for p in server.files if p.startswith(self.path)]
            self.reply(200, "".join(f'<a href="{n}">{n}</a>' for n in names).encode(), "text/html")
        elif isinstance(fault, int):
            self.reply(fault, b"busy")
        elif body is None or fault == "page":
            self.reply(200, b"<html>Not here</html>", "text/html")
        else:
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * (fault != "whole")
            status = 416 if start >= len(body) else 206 if start else 200
            body = body[start:]
            self.reply(status, body[::-1] if fault == "garble" else body, cut=fault == "cut")

    def reply(self, status, body, kind="application/x-gzip", cut=False):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:1000] if cut else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def nlm():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.faults, server.requests = {}, defaultdict(list), []
    rng = random.Random(0)
    for name in NAMES:
        path = f"/pubmed/{'updatefiles' if name == NAMES[-1] else 'baseline'}/{name}"
        body = server.files[path] = gzip.compress(rng.randbytes(9000))
        server.files[f"{path}.md5"] = f"MD5({name})= {hashlib.md5(body).hexdigest()}\n".encode()
    server.files[MESH] = gzip.compress(rng.randbytes(5000))
    server.files["/mesh/2020/xmlmesh/desc2020.gz"] = gzip.compress(b"older")
    root = f"http://127.0.0.1:{server.server_port}"
    server.urls = {"pubmed_url": f"{root}/pubmed", "mesh_url": f"{root}/mesh"}
    server.options = ["--pubmed-url", f"{root}/pubmed/", "--mesh-url", f"{root}/mesh"]
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def names(folder):
    return sorted(path.name for path in (folder / "pubmed").iterdir())


def test_everything_once_and_then_only_what_is_new_or_damaged(nlm, meshmark, tmp_path):
    done = meshmark("download", tmp_path, "--no-updates", *nlm.options)
    assert done.returncode == 0 and names(tmp_path) == NAMES[:3]
    assert (tmp_path / f"desc{YEAR}.gz").read_bytes() == nlm.files[MESH]
    (tmp_path / "pubmed" / NAMES[0]).write_bytes(b"damaged")
    done = meshmark("download", tmp_path, *nlm.options)
    assert "2 fetched, 2 already there" in done.stderr and names(tmp_path) == NAMES
    assert (tmp_path / "pubmed" / NAMES[0]).read_bytes() == nlm.files[FIRST]


@pytest.mark.parametrize(("year", "place"), [(None, "MESH_FILES"), (2005, "1999-2010")])
def test_the_concepts_of_the_same_year_come_too(nlm, tmp_path, year, place):
    for kind in ("desc", "supp"):
        nlm.files[f"/mesh/{place}/xmlmesh/{kind}{year or YEAR}.gz"] = gzip.compress(kind.encode())
    done = download(tmp_path, newest=0, mesh_year=year, **nlm.urls)
    assert done.concepts == tmp_path / f"supp{year or YEAR}.gz"
    assert gzip.decompress(done.concepts.read_bytes()) == b"supp"
    assert download(tmp_path, newest=0, mesh_year=2020, **nlm.urls).concepts is None


def test_the_newest_files_and_an_earlier_mesh(nlm, tmp_path):
    done = download(tmp_path, newest=2, mesh_year=2020, **nlm.urls)
    assert names(tmp_path) == NAMES[2:]
    assert gzip.decompress(done.mesh.read_bytes()) == b"older"
    with pytest.raises(MeshmarkError, match="no MeSH for 2001"):
        download(tmp_path, newest=0, mesh_year=2001, **nlm.urls)
    assert not list(tmp_path.glob("*2001*"))


@pytest.mark.parametrize("path", [FIRST, MESH, f"{FIRST}.md5"])
@pytest.mark.parametrize(
    "faults", [[503, 429], ["garble"], ["cut", "whole"], ["cut", "garble"], ["cut"] * 8]
)
def test_passing_faults_are_overcome(nlm, hurried, tmp_path, path, faults):
    nlm.faults[path] = list(faults)
    done = download(tmp_path, **nlm.urls)
    assert not done.failures
    assert done.fetched[0].read_bytes() == nlm.files[FIRST]
    assert done.mesh.read_bytes() == nlm.files[MESH]


@pytest.mark.parametrize("faults", [["garble"] * 9, ["page"], [403], [500] * 9])
def test_a_lasting_fault_costs_only_its_file(nlm, hurried, tmp_path, faults):
    nlm.faults[FIRST] = list(faults)
    (failure,) = download(tmp_path, **nlm.urls).failures
    assert NAMES[0] in failure and names(tmp_path) == NAMES[1:]


def test_a_later_run_resumes_a_broken_transfer(nlm, meshmark, tmp_path):
    nlm.faults[FIRST] = ["cut", 403]
    done = meshmark("download", tmp_path, *nlm.options)
    assert done.returncode == 1 and f"{NAMES[0]}: HTTP 403" in done.stderr
    nlm.requests.clear()
    assert meshmark("download", tmp_path, *nlm.options).returncode == 0
    assert [span for path, span in nlm.requests if path == FIRST] == ["bytes=1000-"]
    assert (tmp_path / "pubmed" / NAMES[0]).read_bytes() == nlm.files[FIRST]


def test_two_years_baselines_are_not_mixed(nlm, tmp_path):
    (tmp_path / "pubmed").mkdir()
    (tmp_path / "pubmed/pubmed25n0001.xml.gz").touch()
    with pytest.raises(MeshmarkError, match="another year's baseline"):
        download(tmp_path, **nlm.urls)
