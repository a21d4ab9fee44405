"""Accuracy and speed of the bundled model, side by side with PECOS. Run it on a quiet machine.

    python benchmarks/peers.py --data DATA --update pubmed21n1298.xml.gz --pecos PYTHON --work DIR

DATA holds corpus/train, corpus/valid and corpus/test. PYTHON is an interpreter that has libpecos.
DIR keeps PECOS's model between runs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from meshmark import Indexer, read
from meshmark.arrays.sparse import Rows
from meshmark.mesh.labels import label_matrix
from meshmark.ranking.cut import best_threshold

ROUNDS = 5
MESHMARK = [str(Path(sys.executable).with_name("meshmark"))]
BARE_PASS = """import gzip, sys
from lxml import etree
for _, e in etree.iterparse(gzip.open(sys.argv[1]), tag="PubmedArticle"): e.clear()"""
# A fresh, small parent: a child's peak memory starts from that of the process that forked it.
MEASURE = """import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)"""


class Pecos:
    def __init__(self, python, work, train, vocabulary):
        self.work, self.vocabulary = work, vocabulary
        if not (work / "train.jsonl").exists():
            self.put("train", list(read(train, keep_records=False)))
        command = [python, str(Path(__file__).with_name("pecos_peer.py")), str(work)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def put(self, name, articles):
        labels = label_matrix((a.headings for a in articles), self.vocabulary)[0]
        with (self.work / f"{name}.jsonl").open("w") as stream:
            for i, a in enumerate(articles):
                own = labels.columns[labels.row(i)].tolist()
                print(
                    json.dumps({"title": a.title, "abstract": a.abstract, "labels": own}),
                    file=stream,
                )
        return labels

    def run(self, name):
        print(f"{name}.jsonl", file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def scored(self, name, articles):
        labels = self.put(name, articles)
        self.run(name)
        return Rows(**np.load(self.work / f"{name}.npz")), labels


def micro_f1(assigned, labels):
    return 2 * assigned.within(labels).sum() / (len(assigned.columns) + len(labels.columns))


def accuracy(indexer, pecos, corpus):
    scored, labels = pecos.scored("valid", list(read(corpus / "valid")))
    threshold = best_threshold(scored.values, scored.within(labels), len(labels.columns))
    test = list(read(corpus / "test"))
    scored, labels = pecos.scored("test", test)
    ours = label_matrix((r.headings for r in indexer.index_all(test)), indexer.vocabulary)[0]
    theirs = scored.where(scored.values >= threshold)
    print(f"Micro-F1 on test: {micro_f1(ours, labels):.4f}; PECOS {micro_f1(theirs, labels):.4f}")


def seconds_to_index(indexer, articles):
    start = time.perf_counter()
    deque(indexer.index_all(articles), maxlen=0)
    return time.perf_counter() - start


def throughput(indexer, pecos, articles):
    pecos.put("speed", articles)
    rounds = [(seconds_to_index(indexer, articles), pecos.run("speed")) for _ in range(ROUNDS + 1)]
    ours = np.array([seconds for seconds, _ in rounds[1:]])
    print(f"Library, {len(articles):,} abstracts: {len(articles) / median(ours):,.0f} articles/s")
    for key, label in (("seconds", "PECOS"), ("prepared", "PECOS, text cleaned beforehand")):
        theirs = np.array([times[key] for _, times in rounds[1:]])
        print(
            f"  {label}: {len(articles) / median(theirs):,.0f}; ratio {median(theirs / ours):.2f}"
        )
    titles = [replace(a, abstract="") for a in articles]
    starts = range(0, 5000, 50)
    joined = (" ".join(a.abstract for a in articles[i : i + 50]) for i in starts)
    for label, sample in (("Titles alone", titles), ("Texts of 50 abstracts", list(joined))):
        seconds = median(seconds_to_index(indexer, sample) for _ in range(3))
        print(f"{label}: {len(sample) / seconds:,.0f} articles/s")
    single = median(seconds_to_index(indexer, [article]) for article in articles[:500])
    print(f"One abstract, model loaded: {1000 * single:.2f} ms")


def process(command, **environment):
    """Wall seconds and peak megabytes."""
    measured = [sys.executable, "-c", MEASURE, *map(str, command)]
    return [
        float(n) for n in subprocess.check_output(measured, env=os.environ | environment).split()
    ]


def command_line(update, article):
    with tempfile.TemporaryDirectory() as scratch:
        whole = [*MESHMARK, "index", update, "-o", Path(scratch) / "out.jsonl"]
        bare = [sys.executable, "-c", BARE_PASS, update]
        runs = np.array([process(whole) + process(bare) for _ in range(ROUNDS)])
        seconds, memory, bare_seconds, _ = np.median(runs, axis=0)
        print(
            f"Command, whole file: {seconds:.2f} s in {memory:.0f} MB; bare lxml pass "
            f"{bare_seconds:.2f} s; ratio {median(runs[:, 0] / runs[:, 2]):.2f}"
        )
        one = [*MESHMARK, "index", "--text", f"{article.title}\n{article.abstract}"]
        for label, command in (("One abstract", one), ("--help", [*MESHMARK, "--help"])):
            seconds = median(process(command)[0] for _ in range(ROUNDS))
            print(f"{label} from the shell: {seconds:.2f} s")
        print(f"First run, compiling: {process(one, NUMBA_CACHE_DIR=scratch)[0]:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--data", "--update", "--pecos", "--work"):
        parser.add_argument(option, type=Path, required=True)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    indexer = Indexer.load()
    pecos = Pecos(args.pecos, args.work, args.data / "corpus/train", indexer.vocabulary)
    with pecos.process:
        accuracy(indexer, pecos, args.data / "corpus")
        articles = [a for a in read(args.update, keep_records=False) if a.abstract]
        throughput(indexer, pecos, articles)
    command_line(args.update, articles[0])


if __name__ == "__main__":
    main()
