"""PubMeSH, AttentionXML, AttentionMeSH and MeSHProbeNet: attention over a BiLSTM or BiGRU."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from meshmark.errors import MeshmarkError
from meshmark.evidence.base import TrainingSet
from meshmark.metrics.bands import band_masks
from meshmark.neural import checkpoints
from meshmark.neural.attention import Attention, Classification, Network, PreparedShard, Tokenizer
from meshmark.neural.heads import make_head
from meshmark.neural.loop import Trainer
from meshmark.neural.record import Record
from meshmark.neural.settings import LstmSettings
from meshmark.neural.tensors import full_precision
from meshmark.neural.words import Words


class BiLstm(nn.Module):
    """Two one-way LSTMs a layer, the second over each text reversed up to its own length.

    PyTorch's two-way LSTM would read padding first, unless packed, which is far slower on a CPU.
    """

    def __init__(self, vectors: Tensor, settings: LstmSettings) -> None:
        super().__init__()
        dimensions = vectors.shape[1]
        size = settings.lstm_size or -(-dimensions // 2)
        self.width, self.residual = 2 * size, settings.residual
        if self.residual and self.width != dimensions:
            raise MeshmarkError(
                f"residual needs lstm_size to be half of the {dimensions} dimensions"
            )
        self.words = nn.Embedding.from_pretrained(vectors.clone(), settings.freeze_embeddings)
        cell = nn.GRU if settings.cell == "gru" else nn.LSTM
        inputs = [dimensions] + [self.width] * (settings.lstm_layers - 1)
        self.forwards, self.backwards = (
            nn.ModuleList(cell(n, size, batch_first=True) for n in inputs) for _ in range(2)
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        count, length = tokens.shape
        places = torch.arange(length, device=tokens.device)
        mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - places, places)
        mirror = (mirror + length * torch.arange(count, device=tokens.device)[:, None]).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view(count, length, -1)

        states = words = self.words(tokens)
        with full_precision(states):
            for ahead, behind in zip(self.forwards, self.backwards, strict=True):
                states = self.dropout(states)
                states = torch.cat([ahead(states)[0], reverse(behind(reverse(states))[0])], dim=-1)
        return states + words if self.residual else states


class LstmAttention(Attention):
    Settings = LstmSettings

    @classmethod
    def fit(cls, data: TrainingSet, settings: LstmSettings) -> Self:
        trainer = Trainer(data, settings)
        words, tokens, vectors = Words.fit(data, settings)
        if settings.heading_vectors == "pretrained":
            queries = words.means(data.vocabulary.names, vectors)
        else:
            queries = torch.randn(len(data.vocabulary), vectors.shape[1]) * vectors.std()
        shard = PreparedShard.from_training_set(data, words, settings, tokens)
        groups = {"whole": np.ones(len(queries), bool)}
        if settings.bands:
            groups = band_masks(shard.counts / len(data.batch))
        networks: list[Network] = []
        for name, members in groups.items():
            if not shard.counts[members].any():  # a small corpus has no super rare heading
                continue
            headings = np.flatnonzero(members)
            reader = BiLstm(vectors, settings)
            prior = shard.prior()[headings]
            head = make_head(queries[headings], prior, reader.width, settings)
            head.vectors.requires_grad_(not settings.freeze_embeddings)
            if settings.warm_start and networks:
                earlier = networks[-1]
                reader.load_state_dict(earlier.reader.state_dict())
                layers = earlier.head.state_dict().items()
                shared = {k: v for k, v in layers if k.startswith(("dense", "fit_width", "probes"))}
                head.load_state_dict(shared, strict=False)
            networks.append(Network(reader, head, headings))
            label = f"{name.replace('_', ' ')} network" if settings.bands else "network"
            trainer.train(label, Classification(networks[-1], shard, settings))
        trainer.finish()
        return cls.from_networks(shard, networks, settings, Record(trainer.curves))

    @classmethod
    def _load_readers(
        cls, folder: Path, settings: LstmSettings, count: int
    ) -> tuple[Tokenizer, list[nn.Module]]:
        vectors = checkpoints.load_tensors(folder / "network-0.safetensors")["reader.words.weight"]
        readers: list[nn.Module] = [BiLstm(vectors, settings) for _ in range(count)]
        return Words.load(folder, settings.max_tokens), readers
