"""Why a heading got its score, read from the computation that gave it."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from meshmark.article import Article, Explanation, Passage
from meshmark.evidence.base import Evidence
from meshmark.model.model import Model
from meshmark.ranking.stages import FittedStage, stage_score
from meshmark.text.analyzer import Batch
from meshmark.text.terms import IN_TITLE

_WORDS = 8


def explain(
    model: Model,
    article: Article,
    batch: Batch,
    headings: np.ndarray,
    own: np.ndarray,
    peers: np.ndarray,
) -> list[Explanation]:
    """Explain some headings of a batch of one article.

    `own` has the ranker's features for each of them, and `peers` for all the article's candidates.
    """
    stages = model.scorer.stages
    sources = {name: source for stage in stages for name, source in stage.sources.items()}
    weights = _source_weights(stages, headings, own, peers.mean(axis=0))
    words, shares = _words(model, batch, headings, list(sources.values()), weights)
    explanations = []
    for heading, by_word, by_source in zip(headings.tolist(), shares, weights.T, strict=True):
        explanations.append(
            Explanation(
                _passages(article, *_mentions(batch, heading, sources.values())),
                _largest(words, by_word, min(_WORDS, int(np.count_nonzero(by_word)))),
                _largest(list(sources), by_source, len(sources)),
            )
        )
    return explanations


def explain_concept(
    model: Model, article: Article, batch: Batch, concept: int, features: np.ndarray
) -> Explanation:
    """Explain a concept of a batch of one article, given the features that it was weighed by.

    One that the text does not mention has the passages of the headings that imply it.
    """
    assert model.concepts and model.analyzer.concepts
    table = model.analyzer.concepts.table
    mentions = batch.concepts.values[batch.concepts.columns == concept]
    if not len(mentions):
        mapped = table.mapped_to.columns[table.mapped_to.row(concept)]
        mentions = batch.mentions.values[np.isin(batch.mentions.columns, mapped)]
    weights = model.concepts.source_weights(table, concept, features)
    sources = _largest(list(weights), np.array(list(weights.values())), len(weights))
    return Explanation(_passages(article, mentions), (), sources)


def _source_weights(
    stages: Sequence[FittedStage], headings: np.ndarray, own: np.ndarray, average: np.ndarray
) -> np.ndarray:
    """Sources by headings: the log odds lost if a source had said what it says on average."""
    spans = [span for stage in stages for span in stage.spans.values()]
    variants = np.repeat(own[None], len(spans) + 1, axis=0)
    for variant, span in zip(variants[1:], spans, strict=True):
        variant[:, span] = average[span]
    table, keys = variants.reshape(-1, own.shape[1]), np.tile(headings, len(variants))
    for number, stage in enumerate(stages, 1):
        scores = stage.rank(np.ascontiguousarray(table[:, : len(stage.columns)]), keys)
        if number < len(stages):
            table[:, stages[-1].columns.index(stage_score(number))] = scores
    scores = scores.reshape(len(variants), -1)
    return scores[0] - scores[1:]


def _words(
    model: Model,
    batch: Batch,
    headings: np.ndarray,
    sources: Sequence[Evidence],
    weights: np.ndarray,
) -> tuple[list[str], np.ndarray]:
    """Share out each source's weight among the words that raised its score: headings by words."""
    shares = np.zeros((len(headings), len(batch.features.columns)))
    for source, weight in zip(sources, weights.clip(0), strict=True):
        if (contributions := source.contributions(batch, headings)) is not None:
            raised = contributions.clip(0)
            shares += raised * (weight / np.maximum(raised.sum(axis=1), 1e-12))[:, None]
    spellings = model.analyzer.spellings(batch)
    numbers: dict[str, int] = {}  # one word may be behind several features
    found = (spellings[feature] for feature in batch.features.columns.tolist())
    owners = np.array([numbers.setdefault(word, len(numbers)) for word in found], np.int64)
    return list(numbers), np.array([np.bincount(owners, row, len(numbers)) for row in shares])


def _mentions(batch: Batch, heading: int, sources: Iterable[Evidence]) -> list[np.ndarray]:
    """The heading's own mentions or, if it has none, those that led a source to it."""
    if len(own := batch.mentions.values[batch.mentions.columns == heading]):
        return [own]
    found = (source.passages(batch, heading) for source in sources)
    return [mentions for mentions in found if mentions is not None]


def _passages(article: Article, *mentions: np.ndarray) -> tuple[Passage, ...]:
    passages = []
    for mention in chain(*mentions):
        start, end = int(mention["start"]), int(mention["end"])
        # A model that knows only one of the two fields may have read the other in its place.
        if article.title and (mention["flags"] & IN_TITLE or not article.abstract):
            passages.append(Passage("title", start, end, article.title[start:end]))
        else:
            passages.append(Passage("abstract", start, end, article.abstract[start:end]))
    return tuple(dict.fromkeys(passages))


def _largest(names: list[str], weights: np.ndarray, count: int) -> tuple[tuple[str, float], ...]:
    best = np.argsort(-weights, kind="stable")[:count].tolist()
    return tuple((names[n], round(float(weights[n]), 3)) for n in best)
