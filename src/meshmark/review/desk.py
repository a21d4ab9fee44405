"""Starting reviews, and deciding about headings within MeSH's rules."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import IO

from meshmark.article import Article, Indexed, Label
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats.qualifiers import QUALIFIER_IDS
from meshmark.mesh import Descriptor
from meshmark.mesh.publication_types import TYPES
from meshmark.model.indexer import Indexer
from meshmark.ranking.qualifiers import BARE
from meshmark.review.entry import Entry, Judged, JudgedLabel, NotFoundError, Verdict
from meshmark.review.store import CHUNK, Store, StoreError
from meshmark.review.uploads import read_upload

MOST_ARTICLES = 100_000

_BATCH = 500
_BATCH_CHARACTERS = 2_000_000
_LONGEST_NAME = 120


def allowable_qualifiers(descriptor: Descriptor) -> Sequence[str]:
    """Those that the vocabulary lists for the heading, or all if it has no such lists."""
    if descriptor.qualifiers is not None:
        return descriptor.qualifiers
    return () if descriptor.ui in BARE else list(QUALIFIER_IDS)


def _batches(name: str, articles: Iterator[Article]) -> Iterator[list[Article]]:
    """On a fault in the file, the articles before it come out first."""
    batch: list[Article] = []
    characters = 0
    try:
        for number, article in enumerate(articles, 1):
            characters += len(article.title) + len(article.abstract)
            if number > MOST_ARTICLES:
                raise InputError(name, f"a review holds {MOST_ARTICLES:,} articles; split the file")
            batch.append(article)
            if len(batch) == _BATCH or characters > _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except InputError:
        yield batch
        raise
    yield batch


class Desk:
    """A store and a model, put to work together."""

    def __init__(self, store: Store, indexer: Indexer) -> None:
        self.store, self.indexer, self.vocabulary = store, indexer, indexer.vocabulary

    def add_text(self, text: str) -> int:
        """Start a review of one pasted article."""
        if not text.strip():
            raise MeshmarkError("there is no text to index")
        article = Article.from_text(text, id="text")
        results = list(self.indexer.index_all([article]))
        name = (article.title or article.abstract)[:_LONGEST_NAME]
        with self.store.transaction():
            review = self.store.create(name, self.vocabulary.year)
            self.store.append(review, 0, results, self.indexer.label_fields)
            self.store.finish(review)
        return review

    def add_file(self, name: str, file: IO[bytes]) -> int:
        """Start a review of a file, unless not even one article can be read. Then call `index`."""
        file.seek(0)
        with closing(read_upload(name, iter(partial(file.read, CHUNK), b""))) as articles:
            next(articles, None)
        file.seek(0)
        return self.store.create(name, self.vocabulary.year, file)

    def index(self, review: int) -> Iterator[int]:
        """Index what is left of a review's file, yielding the count after each stored batch.

        It may be dropped at any point and called again. A fault in the file fails the review.
        """
        begun, count = self.store.review(review), 0
        if begun.state != "indexing":
            return
        warnings: list[str] = []
        articles = read_upload(begun.name, self.store.file(review), warn=warnings.append)
        try:
            with closing(articles):
                for batch in _batches(begun.name, articles):
                    start = max(count, begun.articles)
                    results = self.indexer.index_all(islice(batch, start - count, None))
                    self.store.append(review, start, results, self.indexer.label_fields)
                    count += len(batch)
                    yield count
        except (NotFoundError, StoreError):
            raise
        except MeshmarkError as error:
            self.store.finish(review, str(error), warnings)
        else:
            self.store.finish(review, "", warnings)

    def candidates(self, review: int, position: int) -> Indexed:
        """An article with every heading that the model scores for it, and their evidence."""
        article = self.store.entry(review, position).article
        return next(self.indexer.index_all([article], threshold=0, explain=True, any_scope=True))

    def explained_concepts(self, review: int, position: int) -> Indexed:
        """An article with its concepts and their evidence, and only its first heading."""
        article = self.store.entry(review, position).article
        return next(self.indexer.index_all([article], top=1, explain=True))

    def decide(
        self,
        review: int,
        position: int,
        ui: str,
        verdict: Verdict | None = None,
        major: bool | None = None,
        qualifiers: Sequence[str] | None = None,
    ) -> Entry:
        """Change what is given and keep the rest. A heading that the article lacks is added."""
        with self.store.transaction():
            heading = self._heading(self.store.entry(review, position), ui)
            if major and ui in BARE:
                raise MeshmarkError(f"{heading.name} is never a major topic")
            if qualifiers is not None:
                new = [q for q in qualifiers if q not in heading.qualifiers]
                if refused := [q for q in new if q not in allowable_qualifiers(self._find(ui))]:
                    raise MeshmarkError(f"{heading.name} does not take /{refused[0]}")
                heading.qualifiers = tuple(dict.fromkeys(qualifiers))
            heading.verdict = verdict or heading.verdict
            heading.major = heading.major if major is None else major
            self.store.record(review, position, heading)
            return self.store.entry(review, position)

    def decide_label(
        self, review: int, position: int, field: str, ui: str, verdict: Verdict
    ) -> Entry:
        """Judge one of an article's "publication_types" or "concepts", adding it if need be."""
        with self.store.transaction():
            own = getattr(self.store.entry(review, position), field)
            label = next((judged for judged in own if judged.ui == ui), None)
            label = label or self._new_label(field, ui)
            label.verdict = verdict
            self.store.record_label(review, position, field, label)
            return self.store.entry(review, position)

    def _new_label(self, field: str, ui: str) -> JudgedLabel:
        if field == "publication_types":
            if ui not in TYPES and self._find(ui).indexable:
                raise MeshmarkError(f"{self._find(ui).name} is a heading, not a publication type")
            return JudgedLabel(ui, TYPES.get(ui) or self._find(ui).name)
        table = self.indexer.concepts
        if not table or (number := table.resolve(Label(ui, ""))) is None:
            raise NotFoundError(f"the model has no supplementary concept {ui!r}")
        found = table.label(number)
        return JudgedLabel(found.ui, found.name, kind=found.kind)

    def swap(self, review: int, position: int, ui: str, to: str) -> Entry:
        """Reject a heading for another, which gets its star and subheadings where it may."""
        with self.store.transaction():
            entry = self.store.entry(review, position)
            old, new = self._heading(entry, ui), self._heading(entry, to)
            allowed = allowable_qualifiers(self._find(to))
            qualifiers = [*new.qualifiers, *(q for q in old.qualifiers if q in allowed)]
            major = True if old.major and to not in BARE else None
            self.decide(review, position, ui, "rejected")
            return self.decide(review, position, to, "accepted", major, qualifiers)

    def _find(self, ui: str) -> Descriptor:
        if ui not in self.vocabulary.numbers:
            raise NotFoundError(f"the model's vocabulary has no heading {ui!r}")
        return self.vocabulary.descriptors[self.vocabulary.numbers[ui]]

    def _heading(self, entry: Entry, ui: str) -> Judged:
        # The article's own come first: an earlier model's vocabulary may have had others.
        if heading := next((h for h in entry.headings if h.ui == ui), None):
            return heading
        descriptor = self._find(ui)
        if not descriptor.indexable:
            raise MeshmarkError(f"{descriptor.name} is a publication type, not a heading")
        return Judged(ui, descriptor.name, verdict="accepted")
