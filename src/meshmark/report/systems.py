"""Getting answers from a model or from a file of predictions, to be scored."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from meshmark.article import LABEL_FIELDS, Article, Heading, Label
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import read
from meshmark.mesh import Vocabulary
from meshmark.metrics.answers import Answer, Answers
from meshmark.metrics.evaluation import Evaluation

if TYPE_CHECKING:
    from meshmark.model.indexer import Indexer

Key = tuple[str, str]  # the kind of identifier, and its value


class _Predicted(NamedTuple):
    headings: Sequence[Heading]
    publication_types: Sequence[Label]
    concepts: Sequence[Label]


def evaluate(
    articles: Iterable[Article],
    indexer: "Indexer | None" = None,
    *,
    threshold: float | None = None,
    top: int | None = None,
    title_only: bool = False,
    text_only: bool = False,
    vocabulary: Vocabulary | None = None,
    frequency: np.ndarray | None = None,
) -> Evaluation:
    """Index articles, and return the evaluation of that against their real indexing.

    The indexer is by default the bundled model's, and `threshold` and `top` replace its cut.
    `title_only` hides abstracts from the model, and `text_only` hides journals, years and
    keywords.
    `vocabulary` is the MeSH to score in, and `frequency` its headings' shares of the training
    articles, if not the model's own.
    """
    from meshmark.model.indexer import Indexer

    indexer = indexer or Indexer.load()
    if title_only:
        articles = (replace(article, abstract="") for article in articles)
    if text_only:
        articles = (replace(article, journal="", year=None, keywords=()) for article in articles)
    answers = (
        Answer(
            r.article,
            r.headings if r.status in ("ok", "title-only") else None,
            candidates,
            r.publication_types,
            r.concepts,
        )
        for r, candidates in indexer.assign(articles, threshold=threshold, top=top)
    )
    vocabulary = vocabulary or indexer.vocabulary
    if frequency is None:
        frequency = _renumbered(indexer.training_frequency, indexer.vocabulary, vocabulary)
    collected = Answers.collect(answers, vocabulary)
    return Evaluation(collected, frequency, seen=int(indexer.trained_on(collected.pmids).sum()))


def evaluate_predictions(
    articles: Iterable[Article],
    predictions: str | Path,
    *,
    threshold: float | None = None,
    top: int | None = None,
    vocabulary: Vocabulary | None = None,
    frequency: np.ndarray | None = None,
) -> Evaluation:
    """Return the evaluation of the headings in a file, such as a submission, matched by id.

    `vocabulary` and `frequency` are as for `evaluate`, and by default the bundled model's.
    """
    from meshmark.model.folder import load_training_frequency, load_vocabulary

    waiting = _by_key(predictions)
    scored = any(h.score != 1 for found in waiting.values() for h in found.headings)
    if not scored and (threshold is not None or top is not None):
        raise InputError(predictions, "its headings have no scores to apply a threshold or top to")

    def answers() -> Iterator[Answer]:
        for article, found in _matches(articles, waiting):
            if found is None:
                yield Answer(article, None)
            else:
                ranked = sorted(found.headings, key=lambda heading: -heading.score)
                passed = [h for h in ranked if threshold is None or h.score >= threshold]
                yield Answer(article, passed[:top], ranked, found.publication_types, found.concepts)

    if vocabulary is None or frequency is None:
        bundled = load_vocabulary()
        vocabulary = vocabulary or bundled
        if frequency is None:
            frequency = _renumbered(load_training_frequency(), bundled, vocabulary)
    collected = Answers.collect(answers(), vocabulary, scored=scored)
    evaluation = Evaluation(collected, frequency, extra=len(waiting))
    if collected.missing == len(collected):
        raise InputError(
            predictions, f"none of its ids is an article's, such as {collected.ids[0]}"
        )
    if collected.unknown_assigned and not len(collected.assigned.columns):
        example = next(iter(collected.unknown_assigned))
        raise InputError(predictions, f"its headings, such as {example!r}, are not in MeSH")
    return evaluation


def _key(article: Article) -> Key:
    return ("PMID", article.pmid) if article.pmid else ("id", article.id)


def _by_key(predictions: str | Path) -> dict[Key, _Predicted]:
    found: dict[Key, _Predicted] = {}
    for article in read(predictions, keep_records=False):
        if (key := _key(article)) in found:
            raise InputError(predictions, f"{' '.join(key)} appears more than once")
        found[key] = _Predicted(article.predictions, *map(article.predicted_labels, LABEL_FIELDS))
    if not any(predicted.headings for predicted in found.values()):
        raise InputError(predictions, "there are no headings in it to score")
    return found


def _matches(
    articles: Iterable[Article], waiting: dict[Key, _Predicted]
) -> Iterator[tuple[Article, _Predicted | None]]:
    """Each article with its prediction, which is taken out of `waiting`."""
    seen = set()
    for article in articles:
        if (key := _key(article)) in seen:
            raise MeshmarkError(f"{' '.join(key)} appears more than once among the articles")
        seen.add(key)
        # An id is taken for a PMID only in a record that has no PMID of its own.
        keys = ("PMID", article.pmid or article.id), ("id", article.id)
        yield article, next((waiting.pop(key) for key in keys if key in waiting), None)


def _renumbered(frequency: np.ndarray, own: Vocabulary, other: Vocabulary) -> np.ndarray:
    """A model's heading frequencies in the order of another vocabulary; 0 for new headings."""
    return np.append(frequency, 0)[[own.numbers.get(ui, -1) for ui in other.ids]]
