"""The errors that micro-F1 hides: wrong senses, text that is not biomedical, and missing fields.

    python benchmarks/trust.py DATA [--model DIR] [--split valid]

DATA holds corpus/ and scope/. The traps are model-labelled: DATA's own, and those in traps.jsonl.
With --split valid it reads only what a model may be tuned on, and none of the traps.
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from meshmark import Article, Indexer, evaluate, read
from meshmark.mesh import CHECK_TAGS
from meshmark.text.analyzer import ABSTRACT, TITLE, WHOLE, in_shape

SHAPES = {"as given": WHOLE, "title alone": TITLE, "abstract alone": ABSTRACT}


def share(name: str, cases: Iterable[bool]) -> None:
    cases = list(cases)
    print(f"| {name} | {sum(cases):,} of {len(cases):,} ({sum(cases) / len(cases):.1%}) |")


def report_traps(indexer: Indexer, path: Path) -> None:
    traps = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    results = indexer.index_all(Article(title=t["title"], abstract=t["abstract"]) for t in traps)
    find = indexer.vocabulary.find
    found = [{find(heading.ui) for heading in result.headings} for result in results]
    pairs = list(zip(traps, found, strict=True))
    wrong = (not own.isdisjoint(map(find, trap["must_not_have"])) for trap, own in pairs)
    share(f"Traps in {path.name} that get a wrong heading", wrong)
    kept = (own.issuperset(map(find, t["must_have"])) for t, own in pairs if t["must_have"])
    share("Those of them that keep the headings that they must have", kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    options = parser.parse_args()
    indexer, data, split = Indexer.load(options.model), options.data, options.split
    corpora = {name: list(read(data / "corpus" / name)) for name in (split, f"recent-{split}")}

    print("| Articles | Text | Micro-F1 | Precision | Recall | Calibration error |")
    print("|---|---|---|---|---|---|")
    for name, articles in corpora.items():
        for label, shape in SHAPES.items():
            scores = evaluate([in_shape(a, shape) for a in articles], indexer).measures()
            keys = "micro_f1", "micro_precision", "micro_recall", "calibration_error"
            print(f"| `{name}` | {label} | " + " | ".join(f"{scores[k]:.3f}" for k in keys) + " |")

    print("\n| Measure | Result |\n|---|---|")
    results, humans = list(indexer.index_all(corpora[split])), CHECK_TAGS["Humans"]
    share(
        f"Articles of `{split}` called out of scope", (r.status == "out-of-scope" for r in results)
    )
    number = indexer.vocabulary.numbers[humans]
    others = (
        r for r in results if number not in map(indexer.vocabulary.resolve, r.article.headings)
    )
    share(
        "Those without Humans that are given it",
        (any(heading.ui == humans for heading in result.headings) for result in others),
    )
    if split == "test":
        unindexed = indexer.index_all(read(data / "scope/test.jsonl.gz"))
        share(
            "Texts that are not biomedical and get no heading", (not r.headings for r in unindexed)
        )
        report_traps(indexer, data / "scope/senses.jsonl")
        report_traps(indexer, Path(__file__).with_name("traps.jsonl"))


if __name__ == "__main__":
    main()
