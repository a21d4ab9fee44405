"""Train and score the recipes, and print the tables in docs/recipes.md and scale.md.

    python benchmarks/recipes.py                               # the tables, from recipes.json
    python benchmarks/recipes.py DATA MODELS [RUN...] [--again]

DATA holds corpus/train, corpus/valid, corpus/test and mesh/desc2024.xml.gz. MODELS is a folder
for models and checkpoints. A RUN is a name from recipe_runs.py, or the start of several, such as
`curve/`; the default is all. Runs that have a result are skipped, and a killed one resumes.
"""

import argparse
import json
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from recipe_runs import GRAPH_STUDY, PUBLISHED, RUNS, Run, corpus

from meshmark import Article, Indexer
from meshmark.corpus import sampling
from meshmark.files.atomic import atomic_file
from meshmark.mesh import Vocabulary
from meshmark.mesh.counts import read_counts
from meshmark.mesh.nlm import read_mesh
from meshmark.metrics.answers import Answer, Answers
from meshmark.metrics.evaluation import Evaluation

RESULTS = Path(__file__).with_suffix(".json")
BANDS = ("common_f1", "moderate_f1", "rare_f1", "super_rare_f1")
KEPT = ("micro_f1", "lca_f1", *BANDS, "true_positives", "false_positives", "false_negatives")

Row = dict[str, Any]


def results() -> dict[str, Row]:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def keep(name: str, row: Row) -> None:
    rows = results() | {name: json.loads(json.dumps(row), parse_float=lambda x: round(float(x), 4))}
    lines = (f"{json.dumps(key)}: {json.dumps(rows[key])}" for key in sorted(rows))
    with atomic_file(RESULTS) as stream:
        stream.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())
    print(name, json.dumps(rows[name]), flush=True)


class Clock:
    """A progress callback that adds up processor time over the attempts at a run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.start = time.process_time() - (float(path.read_text()) if path.exists() else 0)
        self.written = 0.0

    def seconds(self) -> float:
        return time.process_time() - self.start

    def __call__(self, step: str, done: int, total: int | None) -> None:
        if self.seconds() > self.written + 30:
            self.written = self.seconds()
            self.path.write_text(str(self.written))
            print(f"  {self.written:.0f} s: {step}, {done} of {total}", flush=True)


def training_articles(run: Run, data: Path, vocabulary: Vocabulary) -> Iterable[Article]:
    articles = corpus(data, "train")
    if run.articles is None:
        return articles
    if not run.by_ontology:
        return sampling.random_sample(articles, run.articles)
    groups = sampling.ontology_groups(articles, vocabulary)
    return sampling.selected(articles, sampling.choose_by_group(groups, run.articles))


def measure(run: Run, data: Path, vocabulary: Vocabulary, folder: Path) -> Row:
    from meshmark.model.training import train

    workdir = folder.with_name(f"{folder.name}.checkpoints")
    workdir.mkdir(parents=True, exist_ok=True)
    articles = training_articles(run, data, vocabulary)
    clock = Clock(workdir / "seconds")
    manifest = train(
        articles, vocabulary, folder, recipe=run.recipe, settings=run.settings,
        valid=corpus(data, "valid"), workdir=workdir, progress=clock,
        counts=read_counts(data / "mesh/pubmed-counts.tsv") if run.weighted else None,
    )  # fmt: skip
    seconds = clock.seconds()

    indexer, test = Indexer.load(folder), corpus(data, "test")
    indexer.index(test[0])
    start = time.process_time()
    answers = [Answer(r.article, r.headings, scored) for r, scored in indexer.assign(test)]
    speed = len(test) / (time.process_time() - start)
    scores = Evaluation(Answers.collect(answers, vocabulary), indexer.training_frequency).scores()
    shutil.rmtree(workdir)
    return {key: scores[key] for key in KEPT} | {
        "valid_f1": manifest.validation["micro_f1"],
        "articles": manifest.training["articles"],
        "epochs": manifest.settings[run.part].get("epochs"),
        "minutes": seconds / 60,
        "speed": speed,
        "settings": run.settings,
    }


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, int):
            return f"{value:,}"
        return f"{value:.3f}" if isinstance(value, float) else str(value or "")

    lines = ["| " + " | ".join(map(cell, row)) + " |" for row in (head, *rows)]
    print(lines[0], "|---" * (lines[0].count("|") - 1) + "|", *lines[1:], "", sep="\n")


def report(rows: dict[str, Row]) -> None:
    def of(*groups: str) -> list[tuple[str, Row]]:
        return [(n, rows[n]) for n in RUNS if n in rows and n.rpartition("/")[0] in groups]

    table(
        ("Run", "Epochs", "Micro-F1", "LCA-F", "Common", "Moderate", "Rare", "Super rare",
         "Training, core-min", "Articles/s a core", "Paper, on other data"),
        (
            (f"`{name}`", row["epochs"] and f"{row['epochs']:g}", row["micro_f1"], row["lca_f1"],
             *(row[band] for band in BANDS), f"{row['minutes']:.0f}", round(row["speed"]),
             PUBLISHED.get(name.removesuffix("-tuned")))
            for name, row in of("", "hints")
        ),
    )  # fmt: skip
    table(
        ("Run", "Articles", "Micro-F1", "LCA-F", "Training, core-min"),
        (
            (f"`{name}`", row["articles"], row["micro_f1"], row["lca_f1"], f"{row['minutes']:.1f}")
            for name, row in of("curve") + of("")[:1]
        ),
    )
    table(
        ("Run", "Change", "Recall at 0.5", "False headings an article at 0.5", "Micro-F1 at 0.5",
         "Micro-F1, tuned cut", "Mean cosine of headings"),
        (
            (f"`{name}`", step.change, row["recall"], f"{row['false_per_article']:,.1f}",
             row["f1_at_half"], row["micro_f1"], f"{row['mean_cosine']['headings']:.2f}")
            for name, step in GRAPH_STUDY.items()
            if (row := rows.get(name))
        ),
    )  # fmt: skip
    table(
        ("Run", "Micro-F1", "Common", "Moderate", "Rare", "Training, core-min"),
        (
            (f"`{name}`", row["micro_f1"], *(row[b] for b in BANDS[:3]), f"{row['minutes']:.1f}")
            for name, row in of("ablation")
        ),
    )
    if waiting := [f"`{name}`" for name in (*RUNS, *GRAPH_STUDY) if name not in rows]:
        print(f"Not run: {', '.join(waiting)}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("models", type=Path, nargs="?")
    parser.add_argument("runs", nargs="*", default=[""])
    parser.add_argument("--again", action="store_true", help="repeat runs that have a result")
    arguments = parser.parse_args()
    if arguments.data:
        if not arguments.models:
            parser.error("name a folder for the models")
        known, names = (*RUNS, *GRAPH_STUDY), []
        for start in arguments.runs:
            matching = [start] if start in known else [n for n in known if n.startswith(start)]
            names += matching or parser.error(f"no run starts with {start!r}")
        vocabulary, study = read_mesh(arguments.data / "mesh/desc2024.xml.gz"), None
        for name in dict.fromkeys(names):
            if name in results() and not arguments.again:
                continue
            if name in RUNS:
                keep(name, measure(RUNS[name], arguments.data, vocabulary, arguments.models / name))
            else:
                from graph_study import Study

                study = study or Study(arguments.data, vocabulary)
                keep(name, study.measure(GRAPH_STUDY[name].settings))
    report(results())


if __name__ == "__main__":
    main()
