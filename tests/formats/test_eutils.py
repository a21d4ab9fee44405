import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from urllib.parse import parse_qsl

import pytest

from meshmark.errors import MeshmarkError
from meshmark.formats import fetch, listed_pmids


class EFetch(BaseHTTPRequestHandler):
    """Has every PMID but 404, and answers in an order of its own."""

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.requests.append((time.monotonic(), self.path, form))
        records = "".join(
            f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><ArticleTitle>On {pmid}"
            "</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
            for pmid in sorted(set(form["id"].split(",")) - {"404"})
        )
        usual = 200, f"<PubmedArticleSet>{records}</PubmedArticleSet>"
        status, body = self.server.replies.pop(0) if self.server.replies else usual
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), EFetch) as server:
        server.requests, server.replies = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("MESHMARK_EUTILS_URL", f"http://127.0.0.1:{server.server_port}/eutils")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("NCBI_API_KEY", "s3cret")
        monkeypatch.setenv("NCBI_EMAIL", "user@example.org")
        yield server
        server.shutdown()


def test_articles_come_in_the_order_asked_for(server, caplog):
    found = [(article.id, article.title) for article in fetch([9, "404", 10, 9])]
    assert found == [("9", "On 9"), ("404", ""), ("10", "On 10"), ("9", "On 9")]
    assert "no record for 404" in caplog.text
    [(_, path, form)] = server.requests
    assert path == "/eutils/efetch.fcgi"
    assert form == {
        **{"db": "pubmed", "retmode": "xml", "id": "9,404,10"},
        **{"tool": "meshmark", "email": "user@example.org", "api_key": "s3cret"},
    }


@pytest.mark.parametrize(("key", "rate"), [("", 3), ("s3cret", 10)])
def test_batches_keep_to_the_rate(server, monkeypatch, key, rate):
    monkeypatch.setenv("NCBI_API_KEY", key)
    assert len(list(fetch(range(1, 451)))) == 450
    assert [form["id"].count(",") + 1 for *_, form in server.requests] == [200, 200, 50]
    assert all(b[0] - a[0] >= 1 / rate for a, b in pairwise(server.requests))


@pytest.mark.parametrize(
    "replies",
    [
        [(429, ""), (502, "")],
        [(400, "<eFetchResult><ERROR>Busy. Try again later.</ERROR></eFetchResult>")],
        [(200, ""), (200, "<PubmedArticleSet><PubmedArticle><Medl")],
    ],
)
def test_a_passing_outage_is_waited_out(server, replies):
    server.replies += replies
    assert [article.title for article in fetch([1])] == ["On 1"]


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([(503, "Down")] * 4, "HTTP 503 Down"),
        ([(400, '{"error":"API key invalid","api-key":"s3cret"}')], r'invalid","api-key":"\*\*\*'),
        ([(200, "<eFetchResult><ERROR>Empty id list</ERROR></eFetchResult>")], "Empty id list"),
        ([(200, "<html><body>Sign in</body></html>")], "web page"),
        ([(200, "<PubmedArticleSet><PubmedArticle>")] * 4, "cut short"),
        ([(200, "")] * 4, "reply is empty"),
    ],
)
def test_a_failure_names_its_cause(server, replies, message):
    server.replies += replies
    with pytest.raises(MeshmarkError, match=message):
        list(fetch([1]))
    assert len(server.requests) == len(replies)


def test_only_pmids_are_sent(server):
    with pytest.raises(MeshmarkError, match="not a PMID"):
        list(fetch(["1", "2&db=protein"]))
    assert not server.requests


def test_lists_and_files_of_pmids(saved):
    listing = saved("PMID\r\n3\r\n\r\n4\r\n".encode("utf-16"))
    assert listed_pmids(["1, 2", str(listing), "PMID: 5"]) == ["1", "2", "3", "4", "5"]
    with pytest.raises(MeshmarkError, match="'PMC7' is not a PMID"):
        listed_pmids(["PMC7"])


def test_the_command_fetches(server, meshmark):
    done = meshmark("index", "--pmid", "9,404", "--format", "medline")
    assert [line for line in done.stdout.splitlines() if line[:4] in ("PMID", "TI  ")] == [
        *("PMID- 9", "TI  - On 9", "PMID- 404")
    ]
    assert "no record for 404" in done.stderr
