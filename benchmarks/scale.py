"""Time and memory on large inputs, and accuracy on headings that training never saw.

    python benchmarks/scale.py train DATA WORK [ARTICLES]    # synthetic ones; else corpus/train
    python benchmarks/scale.py bulk FILE WORK COPIES         # index and build from copies of a file
    python benchmarks/scale.py withheld DATA WORK [ARTICLES]

DATA holds corpus/ and mesh/. Memory is that of the command and its workers together.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import synthetic

from meshmark import Indexer, read
from meshmark.corpus.sampling import random_sample
from meshmark.mesh import CHECK_TAGS, Vocabulary
from meshmark.mesh.counts import read_counts
from meshmark.mesh.labels import label_matrix
from meshmark.mesh.nlm import read_mesh
from meshmark.model import training, upgrading

WITHHELD = 500


def measure(*arguments: object) -> None:
    start, before, samples = time.perf_counter(), os.times(), []
    process = psutil.Popen([sys.executable, "-m", "meshmark", *map(str, arguments)])
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            samples.append(sum(member.memory_info().rss for member in family) / 1e9)
        time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    busy = sum(os.times()[2:4]) - sum(before[2:4])
    peaks = ", ".join(f"{part.max():.2f}" for part in np.array_split(np.array(samples), 4))
    print(
        f"{time.perf_counter() - start:.0f} s, {busy:.0f} s of processor time, "
        f"{max(samples):.2f} GB (by quarter of the run: {peaks})"
    )


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def train(data: Path, work: Path, articles: int = 0) -> None:
    corpus = work / f"synthetic-{articles}" if articles else data / "corpus/train"
    if not corpus.exists():
        synthetic.write(data, articles, corpus)
    model = work / f"model-{articles or 'real'}"
    measure(
        "train", corpus, "--valid", data / "corpus/valid", "--mesh", data / "mesh/desc2024.xml.gz",
        "--counts", data / "mesh/pubmed-counts.tsv", "-o", model,
    )  # fmt: skip
    print(f"The model has {megabytes(model):.1f} MB")


def bulk(file: Path, work: Path, copies: int) -> None:
    for folder in ("copies", "indexed", "corpus"):
        shutil.rmtree(work / folder, ignore_errors=True)
    (work / "copies").mkdir(parents=True)
    for number in range(copies):
        (work / f"copies/{number:04}-{file.name}").symlink_to(file.resolve())
    measure("index", work / "copies", "-o", work / "indexed")
    print(f"The output has {megabytes(work / 'indexed'):.0f} MB")
    measure("corpus", "build", file, "-o", work / "corpus")
    print(f"The corpus of one copy has {megabytes(work / 'corpus'):.1f} MB")


def withheld(data: Path, work: Path, articles: int = 0) -> None:
    vocabulary = read_mesh(data / "mesh/desc2024.xml.gz")
    train, valid, test = (list(read(data / "corpus" / p)) for p in ("train", "valid", "test"))
    truth = label_matrix((article.headings for article in test), vocabulary)[0]
    # Drawn from those that the test has, or most would have nothing to be scored on.
    tags = [vocabulary.numbers[ui] for ui in CHECK_TAGS.values()]
    gone = np.random.default_rng(0).choice(np.setdiff1d(truth.columns, tags), WITHHELD, False)
    earlier = [d for number, d in enumerate(vocabulary.descriptors) if number not in gone]
    counts = read_counts(data / "mesh/pubmed-counts.tsv")
    train = random_sample(train, articles) if articles else train
    for name, known in (("earlier", Vocabulary.from_descriptors(earlier)), ("knowing", vocabulary)):
        if not (work / name).exists():
            training.train(train, known, work / name, valid=valid, counts=counts)
    upgrading.upgrade(work / "earlier", vocabulary, work / "moved")
    upgrading.upgrade(work / "earlier", vocabulary, work / "moved-with-counts", counts=counts)
    for name in ("moved", "moved-with-counts", "knowing"):
        results = Indexer.load(work / name).index_all(test)
        given = label_matrix((result.headings for result in results), vocabulary)[0]
        for label, invert in (("withheld", False), ("others", True)):
            own, true = (r.where(np.isin(r.columns, gone, invert=invert)) for r in (given, truth))
            hits, sizes = own.within(true).sum(), (len(own.columns), len(true.columns))
            print(
                f"{name}, {label}: F1 {2 * hits / sum(sizes):.3f}, precision {hits / sizes[0]:.3f},"
                f" recall {hits / sizes[1]:.3f} of {sizes[1]:,}"
            )


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (train, bulk, withheld)}
    if len(sys.argv) < 4 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    jobs[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), *map(int, sys.argv[4:]))
