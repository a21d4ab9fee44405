"""Major topics, subheadings and calibration, each beside a simple baseline.

    python benchmarks/detail.py CORPUS [--model DIR]

CORPUS has the folder train, and the files valid/medline.xml.gz and test/medline.xml.gz. The model
sees titles and abstracts only. The baselines are given the headings that it assigns, and add to
them what is usual for each heading in train, above a share chosen on valid.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from meshmark import Article, Heading, Indexed, Indexer, read
from meshmark.mesh import Vocabulary
from meshmark.mesh.rules import compatible
from meshmark.metrics.answers import Answer, Answers
from meshmark.metrics.evaluation import Evaluation

SHARES = [step / 20 for step in range(1, 20)]


class Habits:
    """How each heading was used in the training articles."""

    def __init__(self, articles: Iterable[Article], vocabulary: Vocabulary) -> None:
        self.articles = 0
        self.uses: Counter[str] = Counter()
        self.detailed: Counter[str] = Counter()
        self.major: Counter[str] = Counter()
        self.qualifiers: dict[str, Counter[str]] = defaultdict(Counter)
        for article in articles:
            self.articles += 1
            for heading in article.headings:
                if (number := vocabulary.resolve(heading)) is not None:
                    ui = vocabulary.ids[number]
                    self.uses[ui] += 1
                    self.detailed[ui] += heading.major is not None
                    self.major[ui] += bool(heading.major)
                    self.qualifiers[ui].update(heading.qualifiers)

    def usual(self, heading: Heading, share: float) -> Heading:
        """With the star and the subheadings that at least this share of its uses had."""
        least = share * self.detailed[heading.ui]
        qualifiers = tuple(q for q, n in self.qualifiers[heading.ui].items() if n >= least)
        return heading._replace(major=self.major[heading.ui] >= least, qualifiers=qualifiers)

    def prior(self, heading: Heading) -> Heading:
        return heading._replace(score=self.uses[heading.ui] / self.articles)


def report_rules(indexer: Indexer, articles: list[Article]) -> None:
    """How well the output keeps NLM's rules, with journals and years given."""
    vocabulary = indexer.vocabulary
    assigned = [result.headings for result in indexer.index_all(articles)]

    def stars_relatives(headings: Iterable[Heading]) -> bool:
        starred = {vocabulary.resolve(h) for h in headings if h.major} - {None}
        return any(starred.intersection(vocabulary.ancestors(number)) for number in starred)

    broken = sum(
        len(heading.qualifiers)
        for headings in assigned
        for heading in headings
        if compatible(heading.qualifiers) != heading.qualifiers
        or set(heading.qualifiers)
        - set(vocabulary.descriptors[vocabulary.numbers[heading.ui]].qualifiers or ())
    )
    print(f"\nPairs that break a rule: {broken}")
    print(
        f"Articles with a broader and a narrower heading both starred: "
        f"{sum(map(stars_relatives, assigned))}, "
        f"against NLM's {sum(stars_relatives(article.headings) for article in articles)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    indexer = Indexer.load(options.model)
    vocabulary = indexer.vocabulary
    habits = Habits(read(options.corpus / "train", keep_records=False), vocabulary)

    def index(part: str) -> list[Indexed]:
        articles = read(options.corpus / part / "medline.xml.gz", keep_records=False)
        return list(indexer.index_all(replace(a, journal="", year=None) for a in articles))

    def answers(results: list[Indexed], change: Callable[[Heading], Heading]) -> Answers:
        changed = (Answer(r.article, list(map(change, r.headings))) for r in results)
        return Answers.collect(changed, vocabulary)

    valid, test = index("valid"), index("test")
    tried = {share: answers(valid, partial(habits.usual, share=share)) for share in SHARES}
    major = max(SHARES, key=lambda share: tried[share].major.counts.total().f1)
    pairs = max(SHARES, key=lambda share: tried[share].pairs.counts.total().f1)
    precision = Evaluation(tried[major]).measures()["micro_precision"]
    rows = [
        (
            "Major-topic micro-F1",
            "major_f1",
            f"Starred if starred in {major:.0%} or more of its uses",
            partial(habits.usual, share=major),
        ),
        (
            "Heading/subheading micro-F1",
            "pair_f1",
            f"The subheadings on {pairs:.0%} or more of its uses",
            partial(habits.usual, share=pairs),
        ),
        (
            "Expected calibration error",
            "calibration_error",
            "Scored by its share of the training articles",
            habits.prior,
        ),
        (
            "Expected calibration error",
            "calibration_error",
            f"Always scored {precision:.2f}, the precision on valid; cannot rank",
            lambda heading: heading._replace(score=precision),
        ),
    ]
    estimates = Evaluation(answers(test, lambda heading: heading)).estimates
    print(f"{len(test):,} articles, from title and abstract alone\n")
    print(
        "| Measure | meshmark | 95% interval | Baseline | Each assigned heading in the baseline |"
    )
    print("|---|---|---|---|---|")
    for label, measure, rule, change in rows:
        own, baseline = estimates[measure], Evaluation(answers(test, change)).measures()[measure]
        interval = f"{max(own.interval[0], 0):.3f} to {own.interval[1]:.3f}"
        print(f"| {label} | {own.value:.3f} | {interval} | {baseline:.3f} | {rule} |")
    report_rules(indexer, list(read(options.corpus / "test/medline.xml.gz", keep_records=False)))


if __name__ == "__main__":
    main()
