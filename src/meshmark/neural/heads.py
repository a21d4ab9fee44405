"""From a text's token states to the logits of headings."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from meshmark.evidence.support.shortlist import HINTS
from meshmark.neural.settings import AttentionSettings

_HEADINGS = 1024  # attended to at once, which bounds memory when there is no shortlist


class Head(nn.Module):
    prior: Tensor

    def __init__(self, vectors: Tensor, prior: Tensor) -> None:
        super().__init__()
        self.vectors = nn.Embedding.from_pretrained(vectors.clone(), freeze=False)
        self.register_buffer("prior", prior.clone())

    def forward(self, states: Tensor, mask: Tensor, headings: Tensor, hints: Tensor) -> Tensor:
        """Logits, articles by headings, from states that are articles by tokens by width."""
        parts = zip(headings.split(_HEADINGS, 1), hints.split(_HEADINGS, 1), strict=True)
        return torch.cat([self._score(states, mask, *part) for part in parts], dim=1).float()

    def _score(self, states: Tensor, mask: Tensor, headings: Tensor, hints: Tensor) -> Tensor:
        raise NotImplementedError


def make_head(vectors: Tensor, prior: Tensor, width: int, settings: AttentionSettings) -> Head:
    """`vectors` and `prior` have a row for each heading; token states are `width` wide."""
    kinds = {"shared": SharedOutput, "own": OwnOutput, "probes": Probes}
    return kinds[settings.head](vectors, prior, width, settings)


class SharedOutput(Head):
    """Each heading reads its own summary of a text, which the same dense layers score."""

    def __init__(self, vectors: Tensor, prior: Tensor, width: int, settings: AttentionSettings):
        super().__init__(vectors, prior)
        self.compare, self.hints = settings.compare, settings.hints
        self.fit_width = _resized(vectors.shape[1], width)
        sizes = (width + self.compare * (width + 2) + self.hints * HINTS, *settings.dense)
        self.dense = nn.Sequential(*_hidden(sizes), nn.Linear(sizes[-1], 1))
        if self.compare or self.hints:
            # Among hundreds of other inputs, these few would take long to be noticed.
            few = self.compare * 2 + self.hints * HINTS
            nn.init.normal_(self.dense[0].weight[:, -few:], std=0.3)  # type: ignore[index]

    def _score(self, states: Tensor, mask: Tensor, headings: Tensor, hints: Tensor) -> Tensor:
        queries = self.fit_width(self.vectors(headings))
        summaries = _attend(queries, states, mask)
        inputs = [summaries]
        if self.compare:
            products = summaries * queries
            inputs += [products, products.sum(-1, keepdim=True) / 4, self.prior[headings, None]]
        if self.hints:
            inputs.append(hints)
        return self.dense(torch.cat(inputs, dim=-1))[..., 0]


class OwnOutput(Head):
    """AttentionMeSH (Jin and others): each heading scores its summary with weights of its own."""

    def __init__(self, vectors: Tensor, prior: Tensor, width: int, settings: AttentionSettings):
        super().__init__(vectors, prior)
        self.fit_width = _resized(vectors.shape[1], width)
        self.outputs = nn.Embedding.from_pretrained(self.fit_width(vectors).detach() / 4, False)
        self.bias = nn.Parameter(prior / 2 - 4)

    def _score(self, states: Tensor, mask: Tensor, headings: Tensor, hints: Tensor) -> Tensor:
        summaries = _attend(self.fit_width(self.vectors(headings)), states, mask)
        return (summaries * self.outputs(headings)).sum(dim=-1) + self.bias[headings]


class Probes(Head):
    """MeSHProbeNet (Xun and others): a few summaries of the text, and one classifier over all."""

    def __init__(self, vectors: Tensor, prior: Tensor, width: int, settings: AttentionSettings):
        super().__init__(vectors, prior)
        self.probes = nn.Parameter(torch.randn(settings.probes, width) / width**0.5)
        sizes = (settings.probes * width, *settings.dense)
        self.dense = nn.Sequential(*_hidden(sizes), _resized(sizes[-1], vectors.shape[1]))
        self.bias = nn.Parameter(2 * prior - 9)  # about the log odds in a corpus of one shard

    def forward(self, states: Tensor, mask: Tensor, headings: Tensor, hints: Tensor) -> Tensor:
        text = self.dense(_attend(self.probes[None], states, mask).flatten(1))
        return (text @ self.vectors.weight.T + self.bias).gather(1, headings).float()


def _attend(queries: Tensor, states: Tensor, mask: Tensor) -> Tensor:
    affinity = (queries @ states.mT).masked_fill(~mask[:, None], -1e4)
    return affinity.softmax(dim=-1) @ states


def _hidden(sizes: tuple[int, ...]) -> list[nn.Module]:
    return [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]


def _resized(size: int, wanted: int) -> nn.Module:
    return nn.Identity() if size == wanted else nn.Linear(size, wanted, bias=False)
