"""Sentence-BERT vectors, and a cache that spares training runs from computing them twice."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from meshmark.article import Article
from meshmark.jobs.progress import Progress, silent
from meshmark.mesh import Vocabulary
from meshmark.neural.cache import cache_file
from meshmark.neural.tensors import best_device, padded
from meshmark.neural.transformer import Transformer

Pooling = Literal["mean", "first"]

_BATCH = 16
_CHUNK = 512  # texts between writes to the cache: all that a killed run loses


def article_texts(articles: Sequence[Article]) -> list[str]:
    return [f"{article.title} {article.abstract}" for article in articles]


def heading_texts(vocabulary: Vocabulary) -> list[str]:
    """With the name first, since some headings have no scope note."""
    return [f"{d.name}. {d.scope_note}" for d in vocabulary.descriptors]


class SentenceEncoder:
    """One vector of length 1 for each text, from a frozen transformer."""

    def __init__(self, source: str | Path, max_tokens: int, pooling: Pooling) -> None:
        self.device = best_device()
        self.transformer = Transformer(source, max_tokens).to(self.device).eval()
        self.pooling = pooling

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> np.ndarray:
        tokens = self.transformer.tokens.tokenize(texts)
        vectors = np.empty((len(texts), self.transformer.width), np.float32)
        by_length = np.argsort(np.diff(tokens.indptr), kind="stable")
        for start in range(0, len(texts), _BATCH):
            rows = by_length[start : start + _BATCH]
            ids, mask = padded(tokens.take(rows), self.device)
            states = self.transformer(ids, mask)
            pooled = states[:, 0] if self.pooling == "first" else (states * mask[..., None]).sum(1)
            vectors[rows] = torch.nn.functional.normalize(pooled).cpu().numpy()
        return vectors

    def encode_all(
        self, texts: Sequence[str], step: str, cache: bool, progress: Progress = silent
    ) -> np.ndarray:
        """Encode many texts, reading and filling the cache on disk if asked to."""
        vectors = np.empty((len(texts), self.transformer.width), np.float32)
        place = cache_file(f"{self._fingerprint()}.sqlite") if cache else nullcontext(":memory:")
        with place as path, closing(sqlite3.connect(path, timeout=600)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector)")
            for start in range(0, len(texts), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                vectors[chunk] = self._through(store, texts[chunk])
                progress(step, min(chunk.stop, len(texts)), len(texts))
        return vectors

    def _through(self, store: sqlite3.Connection, texts: Sequence[str]) -> np.ndarray:
        short = [self.transformer.tokens.shorten(text) for text in texts]
        keys = [hashlib.sha256(text.encode(errors="replace")).digest()[:16] for text in short]
        query = f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
        found = dict(store.execute(query, keys))
        missing = {key: text for key, text in zip(keys, short, strict=True) if key not in found}
        fresh = dict(zip(missing, map(bytes, self.encode(list(missing.values()))), strict=True))
        with store:
            store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items())
        found |= fresh
        return np.stack([np.frombuffer(found[key], np.float32) for key in keys])

    def _fingerprint(self) -> str:
        """Of the weights, since a name or a folder may come to hold another encoder."""
        digest = hashlib.sha256(f"{self.transformer.tokens.max_tokens} {self.pooling}".encode())
        for name, weights in sorted(self.transformer.model.named_parameters()):
            if not name.startswith("pooler."):  # unused, and random if the checkpoint has none
                digest.update(weights.detach().cpu().contiguous().numpy())
        return digest.hexdigest()[:24]
