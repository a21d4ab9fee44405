"""Words and their vectors: read from a word2vec file, or trained on the corpus."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.errors import InputError, MeshmarkError
from meshmark.evidence.base import TrainingSet
from meshmark.files import fastjson
from meshmark.neural import checkpoints
from meshmark.neural.cache import cache_file
from meshmark.neural.settings import LstmSettings

_WORD = re.compile(r"[^\W_]+")
_UNKNOWN = 0
_MIN_COUNT = 5  # for a word to be learnt from the corpus alone
# A word's vector meets itself with a logit of this squared: attention can single it out at once.
_LENGTH = 3.0


def _split(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _words_of(article: Article) -> list[str]:
    return _split(f"{article.journal} {article.title} {article.year or ''} {article.abstract}")


class Words:
    """Numbers the first `max_tokens` words of an article's journal, title, year and abstract."""

    def __init__(self, words: list[str], max_tokens: int) -> None:
        self.words, self.max_tokens = words, max_tokens
        self.numbers = {word: number for number, word in enumerate(words)}

    @classmethod
    def fit(cls, data: TrainingSet, settings: LstmSettings) -> tuple["Words", Rows, Tensor]:
        """The words worth a vector, the training articles as numbers, and the vectors."""
        given = _read(Path(settings.word_vectors)) if settings.word_vectors else None
        counts = Counter(word for article in data.batch.articles for word in _words_of(article))
        kept = {w for w, n in counts.items() if n >= _MIN_COUNT or (given and w in given)}
        kept.update(word for name in data.vocabulary.names for word in _split(name))
        words = cls(["", *sorted(kept)], settings.max_tokens)
        tokens = words.tokenize(data.batch.articles)
        if given:
            vectors = words._vectors(given)
            if not vectors.any():
                raise InputError(settings.word_vectors, "none of its words is in the corpus")
        else:
            vectors = words._trained(tokens, data, settings)
        missing = ~vectors.any(dim=1)
        vectors[~missing] -= vectors[~missing].mean(dim=0)
        vectors[missing] = torch.randn_like(vectors)[missing]
        return words, tokens, _LENGTH * normalize(vectors)

    def tokenize(self, articles: Sequence[Article]) -> Rows:
        number = self.numbers.get
        texts = (_words_of(article)[: self.max_tokens] or [""] for article in articles)
        return Rows.from_lists([[number(word, _UNKNOWN) for word in text] for text in texts])

    def means(self, names: Sequence[str], vectors: Tensor) -> Tensor:
        """The mean vector of each name's words."""
        rows = Rows.from_lists([[self.numbers[word] for word in _split(name)] for name in names])
        columns, starts = torch.from_numpy(rows.columns).long(), torch.from_numpy(rows.indptr[:-1])
        return torch.nn.functional.embedding_bag(columns, vectors, starts, mode="mean")

    def save(self, folder: Path) -> None:
        (folder / "words.json").write_bytes(fastjson.dumps(self.words))

    @classmethod
    def load(cls, folder: Path, max_tokens: int) -> "Words":
        return cls(fastjson.loads((folder / "words.json").read_bytes()), max_tokens)

    def _vectors(self, source: Any) -> Tensor:
        """Zero for a word that the source lacks."""
        absent = np.zeros(source.vector_size, np.float32)
        rows = [source[word] if word in source.key_to_index else absent for word in self.words]
        return torch.from_numpy(np.stack(rows))

    def _trained(self, tokens: Rows, data: TrainingSet, settings: LstmSettings) -> Tensor:
        def train() -> Tensor:
            data.progress("Training word vectors", 0, 1)
            model = _gensim().Word2Vec(
                _Sentences(tokens, np.array(self.words, object)),
                vector_size=settings.dimensions,
                min_count=1,
                seed=abs(data.seed),
                workers=min(torch.get_num_threads(), os.cpu_count() or 1),
            )
            data.progress("Training word vectors", 1, 1)
            return self._vectors(model.wv)

        if not settings.cache:
            return train()
        digest = hashlib.sha256(fastjson.dumps([self.words, settings.dimensions, data.seed]))
        digest.update(tokens.columns.tobytes())
        with cache_file(f"words-{digest.hexdigest()[:24]}.safetensors") as path:
            if not path.exists():
                checkpoints.save_tensors(path, {"vectors": train()})
            return checkpoints.load_tensors(path)["vectors"].clone()


@dataclass
class _Sentences:
    """A corpus that gensim can pass over several times without its words all being in memory."""

    tokens: Rows
    words: np.ndarray

    def __iter__(self) -> Iterator[list[str]]:
        for row in range(self.tokens.height):
            yield self.words[self.tokens.columns[self.tokens.row(row)]].tolist()


def _gensim() -> Any:
    """Only training word vectors, and reading a file of them, need it."""
    try:
        from gensim import models
    except ModuleNotFoundError:
        raise MeshmarkError(
            "training an lstm needs gensim, which the neural extra has only up to Python 3.13"
        ) from None
    return models


def _read(path: Path) -> Any:
    try:
        return _gensim().KeyedVectors.load_word2vec_format(
            path.resolve(), binary=".bin" in path.suffixes
        )
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None
    except (ValueError, EOFError) as error:
        raise InputError(
            path, f"not word2vec's text format, or its binary one in a .bin file ({error})"
        ) from None
