"""Learning to tell text that is not biomedical, from examples of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.errors import MeshmarkError
from meshmark.model.training.rankers import Folds
from meshmark.ranking.network import Examples, Network, NetworkSettings, compact
from meshmark.ranking.scope import ScopeModel, categories_of, scope_features
from meshmark.ranking.stages import run_stages
from meshmark.ranking.wording import Wording
from meshmark.text.analyzer import SHAPES, Batch, in_shape
from meshmark.text.phrases import phrase_hashes

MIN_EXAMPLES, MOST_EXAMPLES = 20, 20_000
_PHRASES = 25_000
_PART = 1024
_NETWORK = NetworkSettings(first=24, second=8, epochs=4, batch=256, decay=0.5)
# The share of validation articles that may be called out of scope, for each shape of input. MEDLINE
# holds some physics and chemistry, so it cannot be 0.
_MISTAKEN = 0.005, 0.004, 0.005


def check_examples(examples: Sequence[Article]) -> None:
    if 0 < len(examples) < MIN_EXAMPLES:
        raise MeshmarkError(
            f"learning the scope needs {MIN_EXAMPLES} texts that are not biomedical, "
            f"and has {len(examples)}"
        )


def fit_scope(folds: Folds, examples: Sequence[Article]) -> ScopeModel | None:
    """Return the model that tells these examples from the training articles, if there are any."""
    if not examples:
        return None
    data, rng = folds.data, np.random.default_rng(folds.data.seed)
    # Drawn by their weights, so that they have as much physics as MEDLINE at large.
    size, shares = min(MOST_EXAMPLES, len(data.batch)), data.weights.astype(float)
    drawn = rng.choice(len(shares), size, replace=False, p=shares / shares.sum())
    # The examples have no journal or year, which would otherwise give them away.
    given = [*(data.batch.articles[i] for i in drawn), *examples]
    articles = [replace(article, journal="", year=None, keywords=()) for article in given]
    is_out = np.arange(len(articles)) >= size
    members = np.append(
        folds.members[drawn], rng.integers(folds.settings.count, size=len(examples))
    )

    def analysed(chosen: np.ndarray, shape: int = 0) -> tuple[Batch, Rows]:
        batch = data.analyzer.analyze([in_shape(articles[i], shape) for i in chosen])
        return batch, phrase_hashes(batch.articles, data.analyzer.tokens(batch))

    def in_parts(chosen: np.ndarray) -> list[np.ndarray]:
        return [chosen[start : start + _PART] for start in range(0, len(chosen), _PART)]

    phrases = Rows.stack([analysed(part)[1] for part in in_parts(np.arange(len(articles)))])

    def fit_without(fold: int | None) -> Wording:
        others = np.flatnonzero(members != fold)
        return Wording.fit(phrases.take(others), is_out[others, None], [""], _PHRASES)

    categories, parts = categories_of(data.vocabulary), []
    for fold, stages in enumerate(folds.stages):
        wording = fit_without(fold)
        for part in in_parts(np.flatnonzero(members == fold)):
            for shape in range(SHAPES):
                batch, own = analysed(part, shape)
                headings = run_stages(stages, batch).scored
                features = compact(scope_features(wording, categories, batch, own, headings))
                keys, weights = np.zeros(len(part), np.int32), np.ones(len(part), np.float32)
                parts.append(Examples(features, keys, is_out[part], weights))
    network = Network.fit(Examples.join(parts), 1, _NETWORK, data.seed)
    return ScopeModel(fit_without(None), categories, network, np.zeros(SHAPES, np.float32))


def tuned_scope(model: ScopeModel, batch: Batch, phrases: Rows, headings: Rows) -> ScopeModel:
    """Return the model with thresholds that call few of these validation articles out of scope."""
    odds, thresholds = model.log_odds(batch, phrases, headings), model.thresholds.copy()
    for shape, share in enumerate(_MISTAKEN):
        if len(own := odds[batch.shapes == shape]):
            thresholds[shape] = max(np.quantile(own, 1 - share), -1)
    return replace(model, thresholds=thresholds)
