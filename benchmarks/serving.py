"""Measure `meshmark serve`, and print the table in docs/api.md.

    python benchmarks/serving.py FILE [--seconds 60]

FILE is any file of articles with abstracts. Needs the dev extra, and chromium on PATH.
"""

import argparse
import http.client
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import sync_playwright

from meshmark import Article, Indexer, read
from meshmark.files import fastjson

ARTICLES = 10_000
BATCH = 1000
CLIENTS = 64
CHROMIUM_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)

# Runs in the page: presses a key whenever the last one is answered, until the file is indexed.
REVIEW_WHILE_INDEXING = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const waits = [];
    let longestFrame = 0;
    for (let i = 0; !document.getElementById("review-notice").hidden; i++) {
        const start = performance.now();
        const press = new KeyboardEvent("keydown", { key: "an"[i % 2], bubbles: true });
        document.body.dispatchEvent(press);
        do {
            const before = performance.now();
            await frame();
            longestFrame = Math.max(longestFrame, performance.now() - before);
        } while (document.body.ariaBusy === "true");
        waits.push(performance.now() - start);
        await new Promise((resolve) => setTimeout(resolve, 100));
    }
    return [waits, longestFrame];
}"""

Row = tuple[str, str]


@contextmanager
def serving(folder: Path) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-m", "meshmark", "serve", "--port=0", f"--reviews={folder}/reviews"]
    environment = os.environ | {"MESHMARK_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stderr
            address = server.stderr.readline()
            yield int(address.rsplit(":", 1)[1].strip("/\n")), psutil.Process(server.pid)
        finally:
            server.terminate()


def client(port: int) -> Callable[[str, bytes], float]:
    """A function that posts over one connection and returns the seconds taken."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def post(path: str, body: bytes) -> float:
        start = time.perf_counter()
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        answer = connection.getresponse()
        answer.read()
        if answer.status != 200:
            raise http.client.HTTPException(f"status {answer.status}")
        return time.perf_counter() - start

    return post


def spread(seconds: list[float]) -> str:
    slow = quantiles(seconds, n=100)[98]
    return (
        f"{median(seconds) * 1000:.1f} ms at the median, {slow * 1000:.1f} ms at the 99th centile"
    )


def one_abstract(port: int, bodies: list[bytes]) -> Row:
    post = client(port)
    return "One abstract", spread([post("/api/index", body) for body in bodies[:1100]][100:])


def batches(port: int, records: list[dict[str, str]]) -> Row:
    indexer = Indexer.load()
    articles = [Article(title=r["title"], abstract=r["abstract"]) for r in records]
    bodies = [
        fastjson.dumps({"articles": records[i : i + BATCH]}) for i in range(0, ARTICLES, BATCH)
    ]
    library, served = [], []
    for _ in range(5):  # in turns, so that both meet the same conditions
        start = time.perf_counter()
        library.append(sum(1 for _ in indexer.index_all(articles)) / (time.perf_counter() - start))
        post = client(port)
        served.append(ARTICLES / sum(post("/api/index-batch", body) for body in bodies))
    ours, theirs = median(served), median(library)
    figure = f"{ours:,.0f} articles/s, {ours / theirs:.0%} of the library's {theirs:,.0f}"
    return f"Batches of {BATCH:,} from one client", figure


def crowd(port: int, server: psutil.Process, bodies: list[bytes], seconds: int) -> list[Row]:
    end = time.monotonic() + seconds
    times: list[float] = []
    errors: list[Exception] = []

    def keep_asking(number: int) -> None:
        post = client(port)
        for body in cycle(bodies[number::CLIENTS]):
            if time.monotonic() > end:
                return
            try:
                times.append(post("/api/index", body))
            except (OSError, http.client.HTTPException) as error:
                errors.append(error)
                post = client(port)

    with ThreadPoolExecutor(CLIENTS) as pool:
        running = pool.map(keep_asking, range(CLIENTS))
        memory = []
        for _ in range(4):
            time.sleep(seconds / 4)
            memory.append(f"{server.memory_info().rss / 1e6:.0f}")
        list(running)
    load = f"{len(times) / seconds:,.0f} requests/s, {len(errors)} errors; {spread(times)}"
    return [
        (f"{CLIENTS} clients for {seconds} s", load),
        ("The server's memory after each quarter of that", f"{', '.join(memory)} MB"),
    ]


def upload(port: int, file: Path) -> list[Row]:
    with sync_playwright() as playwright:
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS.split())
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{port}/")
        page.wait_for_selector("#home")
        start = time.perf_counter()
        page.set_input_files("#file", file)
        page.wait_for_selector("#text h2")
        first = time.perf_counter() - start
        waits, frame = page.evaluate(REVIEW_WHILE_INDEXING)
        whole = time.perf_counter() - start
        assert page.inner_text("#review-count") == f"0 of {ARTICLES:,} reviewed"
    keys = "indexing ended before a key could be pressed"
    if waits:
        keys = f"{median(waits):.0f} ms at the median, {max(waits):.0f} ms at worst"
        keys += f" ({len(waits)} keys); longest frame {frame:.0f} ms"
    return [
        (
            f"Upload of {ARTICLES:,} records",
            f"first on screen in {first:.1f} s, all in {whole:.1f} s",
        ),
        ("Accepting and paging in the browser meanwhile", keys),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seconds", type=int, default=60, help="how long the crowd keeps asking")
    arguments = parser.parse_args()
    found = islice(cycle(a for a in read(arguments.file) if a.abstract), ARTICLES)
    records = [{"title": article.title, "abstract": article.abstract} for article in found]
    bodies = [fastjson.dumps(record) for record in records]
    with TemporaryDirectory() as folder, serving(Path(folder)) as (port, server):
        file = Path(folder) / "articles.jsonl"
        file.write_bytes(b"\n".join(bodies))
        rows = [one_abstract(port, bodies), batches(port, records)]
        rows += crowd(port, server, bodies, arguments.seconds)
        rows += upload(port, file)
    print("| Measure | Result |\n|---|---|")
    for measure, result in rows:
        print(f"| {measure} | {result} |")


if __name__ == "__main__":
    main()
