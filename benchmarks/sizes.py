"""Seconds for each command, output format, route and recipe, on inputs of five shapes.

    python benchmarks/sizes.py pubmed21n1298.xml.gz             # the bundled model, everywhere
    python benchmarks/sizes.py pubmed21n1298.xml.gz MODEL...    # other models, in the library

The articles are those of the file, repeated as needed. A cell is left empty where the limits of a
route, or a model's speed on a thousand articles, rule it out. Run it on a quiet machine.
"""

import logging
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from serving import client, serving

from meshmark import Article, Heading, Indexer, read
from meshmark.corpus.sampling import save_corpus
from meshmark.files import fastjson
from meshmark.formats import OUTPUTS

PATIENCE = 60  # seconds


def shapes(path: Path) -> dict[str, list[Article]]:
    real = [article for article in read(path, keep_records=False) if article.abstract]
    some = (Heading("D006801", "Humans"),)
    many = [
        replace(article, id=str(number), pmid=str(number), headings=article.headings or some)
        for number, article in enumerate(islice(cycle(real), 100_000), 1)
    ]
    words = " ".join(article.abstract for article in real[:2000]).split()
    long = (" ".join(words[n * 10_000 : (n + 1) * 10_000]) for n in range(20))
    return {
        "1": many[:1],
        "1,000": many[:1000],
        "100,000": many,
        "1,000 titles": [replace(article, abstract="") for article in many[:1000]],
        "20 × 10,000 words": [replace(a, abstract=t) for a, t in zip(many, long, strict=False)],
    }


def row(label: str, seconds: Callable[[str], float | None], names: list[str]) -> None:
    cells = (seconds(name) for name in names)
    print(
        f"| {label} |",
        *(f"{s:.2g} |" if s and s < 10 else f"{s:.1f} |" if s else "|" for s in cells),
    )
    sys.stdout.flush()


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def commands(inputs: dict[str, list[Article]], folder: Path) -> None:
    files = {name: folder / f"input-{number}.jsonl" for number, name in enumerate(inputs)}
    for name, path in files.items():
        save_corpus(inputs[name], path)

    def run(words: str, name: str) -> float:
        out = folder / f"{words.split()[0]}-{files[name].stem}"
        arguments = [word.format(file=files[name], out=out) for word in words.split()]
        command = [sys.executable, "-m", "meshmark", *arguments]
        return timed(partial(subprocess.run, command, check=True, capture_output=True))

    for label, words in {
        **{f"index --format {f}": f"index {{file}} --format {f} -o {{out}}" for f in OUTPUTS},
        "evaluate": "evaluate {file}",
        "corpus stats": "corpus stats {file}",
        "corpus sample": "corpus sample {file} -n 500",
        "corpus build": "corpus build {file} -o {out}",
    }.items():
        row(f"`{label}`", partial(run, words), list(inputs))
    explain = partial(run, "index {file} --explain --format jsonl -o {out}")
    row("`index --explain`", lambda n: None if n == "100,000" else explain(n), list(inputs))


def routes(inputs: dict[str, list[Article]], folder: Path) -> None:
    def seconds(
        path: str, size: int, body: Callable[[list[Article]], object], name: str
    ) -> float | None:
        articles, post = inputs[name], client(port)
        if len(articles) > 1000 * size:
            return None
        parts = (articles[start : start + size] for start in range(0, len(articles), size))
        return sum(post(path, fastjson.dumps(body(part))) for part in parts)

    def own(article: Article) -> dict[str, str]:
        return {"title": article.title, "abstract": article.abstract}

    def annif(part: list[Article]) -> object:
        return {"documents": [{"text": f"{a.title}\n{a.abstract}"} for a in part]}

    with serving(folder) as (port, _):
        client(port)("/api/index", b'{"title": "Asthma"}')
        for path, size, body in (
            ("/api/index", 1, lambda part: own(part[0])),
            ("/api/index-batch", 1000, lambda part: {"articles": list(map(own, part))}),
            ("/v1/projects/mesh/suggest-batch", 32, annif),
        ):
            row(f"`{path}`", partial(seconds, path, size, body), list(inputs))


def library(inputs: dict[str, list[Article]], model: str | None) -> None:
    indexer, taken = Indexer.load(model), {}
    indexer.index(inputs["1"][0])

    def seconds(name: str) -> float | None:
        if name == "100,000" and 100 * taken["1,000"] > PATIENCE:
            return None
        taken[name] = timed(lambda: deque(indexer.index_all(inputs[name]), maxlen=0))
        return taken[name]

    row(f"Library, `{indexer.manifest.recipe}`", seconds, list(inputs))


def main() -> None:
    logging.disable(logging.WARNING)
    inputs = shapes(Path(sys.argv[1]))
    print("| Articles |", *(f"{name} |" for name in inputs))
    print("|---" + "|--:" * len(inputs) + "|")
    for model in sys.argv[2:] or [None]:
        library(inputs, model)
    if not sys.argv[2:]:
        with TemporaryDirectory() as folder:
            commands(inputs, Path(folder))
            routes(inputs, Path(folder))


if __name__ == "__main__":
    main()
