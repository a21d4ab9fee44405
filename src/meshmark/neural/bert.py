"""BERTMeSH: attention per heading over a transformer that is fine-tuned with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.evidence.base import TrainingSet
from meshmark.neural.attention import Attention, Classification, Network, PreparedShard, Tokenizer
from meshmark.neural.heads import make_head
from meshmark.neural.loop import Trainer
from meshmark.neural.quantised import Quantised
from meshmark.neural.record import Record
from meshmark.neural.sentences import SentenceEncoder, article_texts, heading_texts
from meshmark.neural.settings import BertSettings
from meshmark.neural.transformer import Transformer

_NOTE_TOKENS = 48  # a heading's name and the opening of its scope note


@dataclass
class _Encoder:
    """Saves the transformer's weights with its tokenizer."""

    transformer: Transformer | Quantised

    def tokenize(self, articles: Sequence[Article]) -> Rows:
        return self.transformer.tokens.tokenize(article_texts(articles))

    def save(self, folder: Path) -> None:
        self.transformer.save(folder / "encoder")


class BertAttention(Attention):
    Settings = BertSettings

    @classmethod
    def fit(cls, data: TrainingSet, settings: BertSettings) -> Self:
        trainer = Trainer(data, settings)
        transformer = Transformer(settings.encoder, settings.max_tokens)
        transformer.freeze(settings.frozen_layers)
        encoder = _Encoder(transformer)
        shard = PreparedShard.from_training_set(data, encoder, settings)
        queries = _heading_vectors(data, settings, transformer.width)
        head = make_head(queries, shard.prior(), transformer.width, settings)
        network = Network(transformer, head, np.arange(len(queries)))
        trainer.train("network", Classification(network, shard, settings))
        trainer.finish()
        if settings.quantised:
            network.reader = encoder.transformer = Quantised.from_transformer(transformer)
        return cls.from_networks(shard, [network], settings, Record(trainer.curves))

    @classmethod
    def _load_readers(
        cls, folder: Path, settings: BertSettings, count: int
    ) -> tuple[Tokenizer, list[nn.Module]]:
        load = Quantised.load if settings.quantised else Transformer
        transformer = load(folder / "encoder", settings.max_tokens)
        return _Encoder(transformer), [transformer]

    @staticmethod
    def _weights(network: Network) -> nn.Module:
        return network.head


def _heading_vectors(data: TrainingSet, settings: BertSettings, width: int) -> Tensor:
    if settings.heading_vectors == "random":
        vectors = torch.randn(len(data.vocabulary), width)
    else:
        encoder = SentenceEncoder(settings.encoder, min(_NOTE_TOKENS, settings.max_tokens), "mean")
        texts, step = heading_texts(data.vocabulary), "Encoding scope notes"
        vectors = torch.from_numpy(encoder.encode_all(texts, step, settings.cache, data.progress))
    # Centred, since what all scope notes have in common would steer every heading's attention.
    return 2 * normalize(vectors - vectors.mean(dim=0))
