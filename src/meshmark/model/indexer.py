"""The Indexer: a loaded model that assigns headings to articles."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, compress, islice, repeat
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from meshmark.arrays.bitmap import Bitmap, pmid_numbers
from meshmark.arrays.sparse import Rows
from meshmark.article import (
    HIGHEST_SCORE,
    LABEL_FIELDS,
    Article,
    Explanation,
    Heading,
    Indexed,
    Label,
)
from meshmark.errors import MeshmarkError, ModelError
from meshmark.formats.objects import as_articles
from meshmark.jobs.local import cores, map_in_order, single_threaded_blas
from meshmark.mesh.concepts import ConceptTable
from meshmark.mesh.rules import combined
from meshmark.model.choice import Choice
from meshmark.model.explanations import explain
from meshmark.model.folder import BUNDLED, ModelLoader, identity, read_pmids
from meshmark.model.labels import assign_concepts, assign_types
from meshmark.model.model import Model
from meshmark.model.scorer import Scores
from meshmark.ranking.details import CONSIDERED, kinds_of
from meshmark.recipes.parts import SOURCES
from meshmark.text.analyzer import OUT_OF_SCOPE, STATUSES, Batch
from meshmark.text.phrases import phrase_hashes

MAX_CHARACTERS = 2_000_000  # in one article: a long book
_BATCH_ARTICLES, _BATCH_CHARACTERS = 384, 500_000
_FEW = 32  # articles, which are not worth starting a thread for
_NETWORK_BATCH = 64
_MAX_WORKERS = 8  # more would only queue for the GIL

_receiving = Lock()


class IndexOptions(TypedDict, total=False):
    threshold: float | None  # assign from this score up, instead of by the model's own cut
    top: int | None  # at most this many; alone, the best this many
    precision: float | None  # the threshold at which this share was right in validation
    keep: Iterable[str]  # only these branches: category letters, tree numbers, ids or names
    exclude: Iterable[str]
    explain: bool
    any_scope: bool  # also index text that does not look biomedical


class Indexer:
    """Assigns MeSH headings. One Indexer can serve several threads, or be sent to a process."""

    def __init__(self, loader: ModelLoader, threads: int | None = None) -> None:
        model = self._model = Model.load(loader)
        self._folder = loader.folder.absolute()
        self.identity = identity(self._folder)
        names = (name for stage in model.scorer.stages for name in stage.sources)
        # A network takes seconds over a large batch, and the last would leave other cores idle.
        has_network = any(SOURCES[name].is_network for name in names)
        self._batch = _NETWORK_BATCH if has_network else _BATCH_ARTICLES
        self._threads = threads or min(cores(), _MAX_WORKERS)
        self.manifest, self.vocabulary = model.manifest, model.vocabulary
        rules = model.details and model.details.rules
        self._combinations = rules.entry_combinations() if rules else {}
        self._ids, self._names = (
            np.array(v, object) for v in (self.vocabulary.ids, self.vocabulary.names)
        )

    @classmethod
    def load(cls, folder: str | Path | None = None, *, threads: int | None = None) -> Self:
        """Return the bundled model's indexer, or that of the model which `train` wrote to `folder`.

        It uses one thread a core unless `threads` says otherwise.
        """
        return cls(ModelLoader(folder), threads)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process is sent the model's place, and loads it from there once."""
        folder = None if self._folder == BUNDLED else self._folder
        return _received, (folder, self.identity, self._threads)

    @property
    def threshold(self) -> float:
        """The model's own cut for an article with an abstract."""
        return round(float(self._model.cut.thresholds[0]), 4)

    @property
    def training_frequency(self) -> np.ndarray:
        """Each heading's share of the training articles."""
        return self._model.counts / self.manifest.training["articles"]

    @property
    def concepts(self) -> ConceptTable | None:
        """The supplementary concepts that the model knows, if it was trained with any."""
        terms = self._model.analyzer.concepts
        return terms.table if terms else None

    @property
    def label_fields(self) -> tuple[str, ...]:
        """Those of "publication_types" and "concepts" that the model assigns."""
        parts = self._model.types, self._model.concepts
        return tuple(field for field, part in zip(LABEL_FIELDS, parts, strict=True) if part)

    def find_concepts(self, text: str, limit: int = 10) -> list[Label]:
        """Return the concepts that have this term, and then those whose name starts with it."""
        if not (table := self.concepts) or not (text := " ".join(text.split())):
            return []
        found = self._model.analyzer.analyze([Article(title=text)]).concepts
        whole = found.columns[(found.values["start"] == 0) & (found.values["end"] == len(text))]
        numbers = dict.fromkeys([*whole.tolist(), *table.starting_with(text, limit)])
        return list(map(table.label, numbers))[:limit]

    def trained_on(self, pmids: Sequence[str]) -> np.ndarray:
        """Return, for each PMID, whether the model lists it among its training articles."""
        return self._pmids.has(pmid_numbers(pmids))

    @cached_property
    def _pmids(self) -> Bitmap:
        return read_pmids(self._folder) or Bitmap()

    def index(self, article: Any, **options: Unpack[IndexOptions]) -> list[Heading]:
        """Return the headings of one article, best first.

        It may be an Article, a dict, a data frame's row, or a string whose first line is its title.
        """
        given = [article] if isinstance(article, str) else list(islice(as_articles(article), 2))
        if len(given) != 1:
            raise MeshmarkError("index() takes one article; for any other number, use index_all()")
        return next(self.index_all(given, **options)).headings

    def index_all(self, articles: Any, **options: Unpack[IndexOptions]) -> Iterator[Indexed]:
        """Yield one result for each of the articles, in order, reading only a few batches ahead.

        They may be any iterable of what `index` takes, or a data frame.
        """
        return (result for result, _ in self._run(articles, False, **options))

    def assign(
        self, articles: Any, **options: Unpack[IndexOptions]
    ) -> Iterator[tuple[Indexed, list[Heading]]]:
        """Yield the results of `index_all`, each with all its scored candidates, best first."""
        return self._run(articles, True, **options)

    def _run(
        self,
        articles: Any,
        everything: bool,
        explain: bool = False,
        any_scope: bool = False,
        **options: Any,
    ) -> Iterator[tuple[Indexed, list[Heading]]]:
        choice = Choice.from_options(self._model.cut, self.vocabulary, **options)
        work = partial(
            self._index_batch,
            choice=choice,
            everything=everything,
            explained=explain,
            any_scope=any_scope,
        )
        batches = _batches(as_articles(articles), self._batch)
        if isinstance(articles, list) and len(articles) <= _FEW:
            return chain.from_iterable(map(single_threaded_blas()(work), batches))
        return chain.from_iterable(map_in_order(work, batches, self._threads))

    def _index_batch(
        self,
        articles: list[Article],
        choice: Choice,
        everything: bool,
        explained: bool,
        any_scope: bool,
    ) -> Iterator[tuple[Indexed, list[Heading]]]:
        batch = self._model.analyzer.analyze(articles)
        scores = self._model.scorer.score(batch)
        phrases = phrase_hashes(batch.articles, self._model.analyzer.tokens(batch))
        if self._model.scope and not any_scope:
            is_out = self._model.scope.excludes(batch, phrases, scores.scored)
            scores = scores.without(is_out)
            batch.status[is_out] = OUT_OF_SCOPE
        assigned = choice.assigns(scores.scored, batch.kinds, self._model.scorer.consistency)
        shown = assigned | everything
        rows = scores.scored.where(shown)
        fields = (
            self._ids[rows.columns].tolist(),
            self._names[rows.columns].tolist(),
            np.minimum(rows.values.astype(np.float64).round(6), HIGHEST_SCORE).tolist(),
            *self._details(batch, scores, shown),
            [*self._explanations(articles, batch, scores, shown)] if explained else repeat(None),
        )
        types = assign_types(self._model, batch, phrases, scores.scored)
        concepts = assign_concepts(
            self._model, batch, scores.scored, choice.wanted, articles if explained else ()
        )
        rest = zip(articles, batch.status.tolist(), types, concepts, strict=True)
        results = _results(rest, rows, fields, assigned[shown] if everything else None)
        return map(partial(self._combined, choice), results) if self._combinations else results

    def _combined(
        self, choice: Choice, found: tuple[Indexed, list[Heading]]
    ) -> tuple[Indexed, list[Heading]]:
        """Apply the vocabulary's entry combinations to a result's headings."""
        result, pairs = found[0], self._combinations
        if any((h.ui, qualifier) in pairs for h in result.headings for qualifier in h.qualifiers):
            numbers, wanted = self.vocabulary.numbers, choice.wanted
            headings = combined(result.headings, pairs)
            kept = [h for h in headings if wanted is None or wanted[numbers[h.ui]]]
            result.headings = kept[: choice.top]
        return found

    def _details(
        self, batch: Batch, scores: Scores, shown: np.ndarray
    ) -> tuple[Iterable[bool | None], Iterable[tuple[str, ...]]]:
        """For each shown candidate, whether it is a major topic, and its subheadings."""
        details = self._model.details
        if details is None:
            return repeat(None), repeat(())
        considered = scores.scored.values >= CONSIDERED
        likely = scores.scored.where(considered)
        probabilities = details.score(batch, likely, scores.features[scores.origins[considered]])
        major, qualifiers = np.zeros(len(shown), np.bool_), np.empty(len(shown), object)
        qualifiers.fill(())
        major[considered], qualifiers[considered] = details.choose(
            probabilities, kinds_of(batch)[likely.row_indices()]
        )
        return major[shown].tolist(), qualifiers[shown].tolist()

    def _explanations(
        self, articles: list[Article], batch: Batch, scores: Scores, shown: np.ndarray
    ) -> Iterator[Explanation]:
        for i, article in enumerate(articles):
            row = scores.scored.row(i)
            if shown[row].any():
                peers, alone = scores.features[scores.origins[row]], batch.take(np.array([i]))
                headings = scores.scored.columns[row][shown[row]]
                yield from explain(self._model, article, alone, headings, peers[shown[row]], peers)


def _received(folder: Path | None, sent: str, threads: int) -> Indexer:
    with _receiving:
        return _last_received(folder, sent, threads)


@lru_cache(maxsize=1)
def _last_received(folder: Path | None, sent: str, threads: int) -> Indexer:
    indexer = Indexer.load(folder, threads=threads)
    if indexer.identity != sent:
        raise ModelError(f"{folder or BUNDLED} is not the model that this run started with")
    return indexer


def _results(
    articles: Iterable[tuple[Article, int, list[Label], list[Label]]],
    rows: Rows,
    fields: Iterable[Iterable[Any]],
    assigned: np.ndarray | None,
) -> Iterator[tuple[Indexed, list[Heading]]]:
    """Made only as they are asked for: objects that wait in a queue set off full collections."""
    # Heading(...) runs Python code for each; this does not, and is three times as fast.
    headings = map(partial(tuple.__new__, Heading), zip(*fields, strict=False))
    chosen = iter(() if assigned is None else assigned.tolist())
    sizes = np.diff(rows.indptr).tolist()
    for (article, status, types, concepts), size in zip(articles, sizes, strict=True):
        listed = list(islice(headings, size))
        own = listed if assigned is None else list(compress(listed, islice(chosen, size)))
        yield Indexed(article, STATUSES[status], own, types, concepts), listed


def _batches(articles: Iterable[Article], most: int) -> Iterator[list[Article]]:
    batch: list[Article] = []
    size = 0
    try:
        for article in articles:
            length = len(article.title) + len(article.abstract)
            if length > MAX_CHARACTERS:
                raise MeshmarkError(
                    f"article {article.id or article.title[:40]!r} has {length:,} characters; "
                    f"the limit is {MAX_CHARACTERS:,}"
                )
            batch.append(article)
            size += length
            if len(batch) == most or size >= _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except Exception:
        if batch:
            yield batch  # the articles before a faulty one are still indexed
        raise
    if batch:
        yield batch
