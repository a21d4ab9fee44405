"""Reading a batch of articles once, into the arrays that every source of evidence shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.article import Article, Status
from meshmark.mesh import Vocabulary
from meshmark.mesh.concepts import Concept
from meshmark.mesh.renumbering import Renumbering
from meshmark.text.cleaning import clean
from meshmark.text.concepts import ConceptTerms, no_mentions
from meshmark.text.features import Features, FeatureSettings
from meshmark.text.language import is_foreign
from meshmark.text.lexicon import UNKNOWN, Lexicon
from meshmark.text.senses import Senses
from meshmark.text.terms import Terms, all_spellings
from meshmark.text.tokens import NEW_SENTENCE

STATUSES: tuple[Status, ...] = ("ok", "title-only", "no-text", "not-english", "out-of-scope")
OK, TITLE_ONLY, NO_TEXT, NOT_ENGLISH, OUT_OF_SCOPE = range(5)
WHOLE, TITLE, ABSTRACT = range(SHAPES := 3)  # the shapes of input: what text an article has
AUTOMATED_SINCE = 2022  # NLM's program has indexed most articles, and has habits of its own
_MOST_KEYWORDS = 50
_RARE = 0.02  # the share of training articles under which a model learns nothing of a field
_PART = 1024  # articles tokenized at once


@dataclass
class Batch:
    articles: list[Article]  # cleaned, and without the headings they came with
    status: np.ndarray  # positions in STATUSES
    lengths: np.ndarray  # tokens in the title and in the abstract
    features: Rows  # TF-IDF
    mentions: Rows  # of headings, as `terms.MENTION`
    words: Rows  # distinct stems, with a bit for each sentence that has them; bit 0 is the title
    concepts: Rows  # mentions of supplementary concepts, as `concepts.CONCEPT_MENTION`
    keywords: Rows  # mentions of headings in the authors' keywords
    tokens: Rows | None = None  # of titles and abstracts in turn; too large to keep for a shard

    def __len__(self) -> int:
        return len(self.articles)

    def take(self, which: np.ndarray) -> "Batch":
        parts = self.features, self.mentions, self.words, self.concepts, self.keywords
        features, mentions, words, concepts, keywords = (part.take(which) for part in parts)
        articles = [self.articles[i] for i in which]
        return Batch(
            articles,
            self.status[which],
            self.lengths[which],
            features,
            mentions,
            words,
            concepts,
            keywords,
        )

    @classmethod
    def join(cls, parts: Sequence["Batch"]) -> "Batch":
        return cls(
            [article for part in parts for article in part.articles],
            np.concatenate([part.status for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            Rows.stack([part.features for part in parts]),
            Rows.stack([part.mentions for part in parts]),
            Rows.stack([part.words for part in parts]),
            Rows.stack([part.concepts for part in parts]),
            Rows.stack([part.keywords for part in parts]),
        )

    @cached_property
    def shapes(self) -> np.ndarray:
        titles, abstracts = self.lengths.T
        return np.where(abstracts == 0, TITLE, np.where(titles == 0, ABSTRACT, WHOLE))

    @cached_property
    def kinds(self) -> np.ndarray:
        """What is calibrated apart: the shape, plus SHAPES for an article of a recent year."""
        years = np.array([article.year or 0 for article in self.articles], np.int64)
        return self.shapes + SHAPES * (years >= AUTOMATED_SINCE)

    @cached_property
    def matched(self) -> Rows:
        """How often each article mentions each heading."""
        pairs = self.mentions.row_indices() << 16 | self.mentions.columns
        distinct, counts = np.unique(pairs, return_counts=True)
        lengths = np.bincount(distinct >> 16, minlength=len(self))
        return Rows.from_lengths(
            lengths, (distinct & 0xFFFF).astype(np.int32), counts.astype(np.float32)
        )


@dataclass
class Analyzer(Stored):
    lexicon: Lexicon
    terms: Terms
    features: Features
    concepts: ConceptTerms | None
    senses: Senses | None  # which models before format 3 lack
    shape: int  # WHOLE, or the only one that training showed, to which every article is then cut

    @classmethod
    def fit(
        cls,
        shards: Callable[[], Iterable[Sequence[Article]]],
        vocabulary: Vocabulary,
        concepts: Sequence[Concept],
        settings: FeatureSettings,
    ) -> "Analyzer":
        """Learn the words and their weights, in several passes. No heading is looked at."""

        def parts() -> Iterator[list[Article]]:
            for articles in shards():
                for start in range(0, len(articles), _PART):
                    yield [clean(article) for article in articles[start : start + _PART]]

        def tokenized() -> Iterator[tuple[list[Article], Rows, Rows]]:
            for part in parts():
                fields[:] += np.array([(bool(a.title), bool(a.abstract)) for a in part]).sum(axis=0)
                yield part, *_meant(lexicon.tokenize(_texts(part)), lexicon, terms, senses)

        texts = (text for part in parts() for text in _texts(part))
        lexicon = Lexicon.fit(texts, all_spellings(vocabulary)[1])
        senses, lexicon = Senses.fit(map(_texts, parts()), vocabulary, lexicon)
        terms, fields = Terms.build(vocabulary, lexicon), np.zeros(2, np.int64)
        features = Features.fit(tokenized(), lexicon.roles, vocabulary, settings)
        found = ConceptTerms.build(concepts, vocabulary) if concepts else None
        has_titles, has_abstracts = fields >= _RARE * fields.max()
        shape = WHOLE if has_titles and has_abstracts else TITLE if has_titles else ABSTRACT
        return cls(lexicon, terms, features, found, senses, shape)

    def remap(self, numbers: Renumbering) -> "Analyzer":
        """With another year's terms, and the same features."""
        lexicon = self.lexicon.extended(all_spellings(numbers.new)[1])
        features = self.features.remap(numbers, len(self.lexicon), len(lexicon))
        concepts = self.concepts and self.concepts.remap(numbers)
        senses = self.senses and self.senses.remap(numbers.new, len(lexicon))
        terms = Terms.build(numbers.new, lexicon)
        return Analyzer(lexicon, terms, features, concepts, senses, self.shape)

    @property
    def width(self) -> int:
        return self.features.width

    def analyze(self, articles: Sequence[Article]) -> Batch:
        if len(articles) > _PART:
            starts = range(0, len(articles), _PART)
            parts = (self.analyze(articles[i : i + _PART]) for i in starts)
            return Batch.join([replace(part, tokens=None) for part in parts])
        articles = [clean(article) for article in articles]
        if self.shape != WHOLE:
            articles = [_cut_to(article, self.shape) for article in articles]
        tokens = self.lexicon.tokenize(_texts(articles))
        roles = self.lexicon.roles
        # Title and abstract are judged apart: databases often translate only one of them.
        foreign = is_foreign(tokens, roles)
        if foreign.any():
            tokens = tokens.where(~np.repeat(foreign, np.diff(tokens.indptr)))
            for text in np.flatnonzero(foreign):
                setattr(articles[text // 2], "abstract" if text % 2 else "title", "")
        lengths = np.diff(tokens.indptr).reshape(-1, 2)
        unread = np.where(foreign.reshape(-1, 2).any(axis=1), NOT_ENGLISH, NO_TEXT)
        status = np.where(lengths[:, 1], OK, np.where(lengths[:, 0], TITLE_ONLY, unread))
        meant, mentions = _meant(tokens, self.lexicon, self.terms, self.senses)
        features = self.features.vectors(articles, meant, mentions, roles)
        words = Rows(*_words(meant, len(self.lexicon)))
        concepts = no_mentions(len(articles))
        if self.concepts:
            concepts = self.concepts.find(tokens, mentions, roles)
        keywords = Rows(np.zeros_like(mentions.indptr), mentions.columns[:0], mentions.values[:0])
        if any(article.keywords for article in articles):
            listed = [text for article in articles for text in (_sentences(article.keywords), "")]
            own = self.lexicon.tokenize(listed)
            _, keywords = _meant(own, self.lexicon, self.terms, self.senses)
        found = features, mentions, words, concepts, keywords
        return Batch(articles, status, lengths, *found, tokens)

    def tokens(self, batch: Batch) -> Rows:
        """Return the tokens of a batch, read again if it has not kept them."""
        return batch.tokens or self.lexicon.tokenize(_texts(batch.articles))

    def spellings(self, batch: Batch) -> dict[int, str]:
        """For a batch of one article, the words behind each of its features."""
        meant, _ = _meant(self.tokens(batch), self.lexicon, self.terms, self.senses)
        return self.features.spellings(batch.articles[0], meant, batch.mentions)


def in_shape(article: Article, shape: int) -> Article:
    """Return an article with only its title or only its abstract, if it has that, or whole."""
    if shape == WHOLE or not (article.title and article.abstract):
        return article
    return replace(article, abstract="") if shape == TITLE else replace(article, title="")


def _cut_to(article: Article, shape: int) -> Article:
    """As `in_shape`, but an article that lacks the field has the other in its place."""
    title, abstract = article.title, article.abstract
    if shape == TITLE:
        return replace(article, title=title or abstract.partition(". ")[0], abstract="")
    return replace(article, title="", abstract=abstract or title)


def _meant(
    tokens: Rows, lexicon: Lexicon, terms: Terms, senses: Senses | None
) -> tuple[Rows, Rows]:
    """The tokens as the sources are to read them, and their mentions of headings."""
    if senses is None:
        return tokens, terms.find(tokens, lexicon.roles)
    tokens = senses.read(tokens, lexicon.roles)
    return senses.sift(tokens, terms.find(tokens, lexicon.roles), terms.ending)


def _sentences(keywords: Sequence[str]) -> str:
    return ". ".join([word[:1].upper() + word[1:200] for word in keywords[:_MOST_KEYWORDS]])


def _texts(articles: Sequence[Article]) -> list[str]:
    return [text for article in articles for text in (article.title, article.abstract)]


@kernel
def _words(tokens: Rows, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    indptr = np.zeros(len(tokens.indptr) // 2 + 1, np.int64)
    stems = np.empty(len(tokens.columns) + 1, np.int32)
    sentences = np.empty(len(stems), np.uint32)
    seen = np.zeros(size, np.uint32)
    end = 0
    for article in range(len(indptr) - 1):
        for text in range(2 * article, 2 * article + 2):
            sentence = text % 2
            for at in range(U(tokens.indptr[text]), U(tokens.indptr[text + 1])):
                if sentence and tokens.values[at]["flags"] & NEW_SENTENCE:
                    sentence = sentence % 31 + 1
                stem = tokens.columns[at]
                stems[U(end)] = stem
                end += (seen[U(stem)] == 0) & (stem != UNKNOWN)
                seen[U(stem)] |= 1 << sentence
        for i in range(U(indptr[article]), U(end)):
            sentences[i] = seen[U(stems[i])]
            seen[U(stems[i])] = 0
        indptr[article + 1] = end
    return indptr, stems[:end], sentences[:end]
