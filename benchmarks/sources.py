"""What each reranker adds to the default in `best`, and where the default's errors are.

    python benchmarks/sources.py CORPUS BEST [MODEL...]

CORPUS holds valid and test. The first source of each further MODEL is tried as one more reranker.
Every blend and threshold is tuned on valid and scored on test, without the final calibration.
"""

import sys
from pathlib import Path

import numpy as np

from meshmark import read
from meshmark.arrays.sparse import Rows
from meshmark.evidence.support.pairs import lookup
from meshmark.mesh import CHECK_TAGS
from meshmark.mesh.labels import label_matrix
from meshmark.model.folder import ModelLoader
from meshmark.model.model import Model
from meshmark.ranking.blend import Blend
from meshmark.ranking.cut import best_threshold
from meshmark.ranking.stages import run_stages


def reranked(
    path: Path, best: Model, others: list[Model]
) -> tuple[Rows, dict[str, np.ndarray], Rows]:
    """The default's candidates and their log odds, each reranker's scores, and the truth."""
    articles = list(read(path, keep_records=False))
    batch = best.analyzer.analyze(articles)
    found = run_stages(best.scorer.stages[:-1], batch)
    rerankers = [(batch, *named) for named in best.scorer.stages[-1].sources.items()]
    for other in others:
        source = next(iter(other.scorer.stages[0].sources.values()))
        rerankers.append((other.analyzer.analyze(articles), f"of {other.manifest.recipe}", source))
    scores = {
        n: lookup(source.score(own, found.scored), found.scored)[:, 0]
        for own, n, source in rerankers
    }
    labels = label_matrix((article.headings for article in articles), best.vocabulary)[0]
    return found.scored._replace(values=found.logits), scores, labels


def blends(corpus: Path, best: Model, others: list[Model]) -> None:
    parts = [reranked(corpus / part, best, others) for part in ("valid", "test")]
    own = list(best.scorer.stages[-1].sources)
    trials = [[], *([name] for name in own), own, *([*own, n] for n in parts[0][1] if n not in own)]
    print("| Rerankers | Micro-F1 on valid | On test |\n|---|---|---|")
    for names in trials:
        tables = [
            rows._replace(values=np.column_stack([rows.values, *map(scores.get, names)]))
            for rows, scores, _ in parts
        ]
        blend = Blend.fit(tables[0], parts[0][2], range(1 + len(names)), best.counts)
        ranked = [
            (blend.logits(table.values, table.columns), table.within(labels), len(labels.columns))
            for table, (_, _, labels) in zip(tables, parts, strict=True)
        ]
        cut = best_threshold(*ranked[0])
        f1 = (
            2 * is_true[s >= cut].sum() / ((s >= cut).sum() + true) for s, is_true, true in ranked
        )
        print(f"| {', '.join(names) or 'None'} |", *(f"{value:.3f} |" for value in f1))


def errors(path: Path, model: Model) -> None:
    articles, vocabulary = list(read(path, keep_records=False)), model.vocabulary
    truth = label_matrix((article.headings for article in articles), vocabulary)[0]
    batch = model.analyzer.analyze(articles)
    scored = model.scorer.score(batch).scored
    given = scored.where(model.cut.assigns(scored, batch.kinds))
    missed, wrong = truth.where(lookup(given, truth) == 0), given.where(~given.within(truth))
    tags = [vocabulary.numbers[ui] for ui in CHECK_TAGS.values()]
    parents = Rows.from_lists(vocabulary.parents).to_scipy(len(vocabulary))
    parents += parents @ parents

    def related(rows: Rows, other: Rows, matrix: np.ndarray) -> np.ndarray:
        return lookup(Rows.from_scipy(other.to_scipy(len(vocabulary)) @ matrix), rows) > 0

    print(f"\n| Errors | Of {len(missed.columns):,} missed | Of {len(wrong.columns):,} wrong |")
    print("|---|---|---|")
    for label, test in {
        "Check tags": lambda rows, other: np.isin(rows.columns, tags),
        "Never mentioned in the text": lambda rows, other: ~rows.within(batch.matched),
        "Not among the candidates": lambda rows, other: lookup(scored, rows) == 0,
        "Above one of the other kind": lambda rows, other: related(rows, other, parents),
        "Below one of the other kind": lambda rows, other: related(rows, other, parents.T),
        "Under ten training articles": lambda rows, other: model.counts[rows.columns] < 10,
    }.items():
        print(f"| {label} | {test(missed, wrong).mean():.0%} | {test(wrong, missed).mean():.0%} |")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    first, *more = (Model.load(ModelLoader(folder)) for folder in sys.argv[2:])
    blends(Path(sys.argv[1]), first, more)
    errors(Path(sys.argv[1], "valid"), Model.load(ModelLoader(None)))
