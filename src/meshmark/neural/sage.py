"""GraphSAGE over articles and headings, and the decoder that scores a link between the two."""

import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import SAGEConv

from meshmark.arrays.kernels import strongest
from meshmark.arrays.sparse import Rows
from meshmark.evidence.support.shortlist import HINTS, MENTIONS, VOTE, hints
from meshmark.neural.settings import GraphSettings
from meshmark.neural.tensors import full_precision

# For each kind of edge, the states of its senders and a matrix of receivers by senders.
Messages = dict[str, tuple[Tensor, Tensor]]

NEIGHBOUR_HEADINGS = 100  # that the decoder may know to be linked to an article
_NEIGHBOUR_EDGES = 32  # those of them that send it messages


class Articles(NamedTuple):
    """Article nodes, with their edges to headings."""

    vectors: Tensor
    edges: dict[str, Rows]
    shortlist: Rows | None

    @classmethod
    def link(cls, vectors: np.ndarray, lists: Rows | None, settings: GraphSettings) -> "Articles":
        edges = {}
        if lists is not None:
            votes, mentions = (
                lists._replace(values=lists.values[:, at]).where(lists.values[:, at] > 0)
                for at in (VOTE, MENTIONS)
            )
            if settings.neighbour_edges:
                edges["neighbours"] = votes.where(strongest(votes, _NEIGHBOUR_EDGES))
            if settings.term_edges:
                edges["terms"] = mentions
        return cls(torch.from_numpy(vectors), edges, lists if settings.decoder == "edges" else None)

    def take(self, which: np.ndarray) -> "Articles":
        edges = {kind: rows.take(which) for kind, rows in self.edges.items()}
        return Articles(self.vectors[which], edges, self.shortlist and self.shortlist.take(which))

    def messages(self, headings: Tensor) -> Messages:
        return {kind: (headings, averaging(rows, headings)) for kind, rows in self.edges.items()}

    def renumbered(self, places: np.ndarray) -> "Articles":
        """With heading `h` called `places[h]`."""
        edges = {k: rows._replace(columns=places[rows.columns]) for k, rows in self.edges.items()}
        lists = self.shortlist and self.shortlist._replace(columns=places[self.shortlist.columns])
        return Articles(self.vectors, edges, lists)


def averaging(edges: Rows, senders: Tensor) -> Tensor:
    """The sparse matrix that gives each row the mean of its senders, weighted by edge values."""
    row_of = edges.row_indices()
    shares = (edges.values / np.bincount(row_of, edges.values)[row_of]).astype(np.float32)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return torch.sparse_csr_tensor(
            torch.from_numpy(edges.indptr),
            torch.from_numpy(edges.columns).long(),
            torch.from_numpy(shares),
            size=(edges.height, len(senders)),
            device=senders.device,
            check_invariants=False,
        )


class Layer(nn.Module):
    """A node's next state: its own, plus the mean of its neighbours' along each kind of edge."""

    def __init__(self, kinds: list[str], before: int, after: int, last: bool) -> None:
        super().__init__()
        self.own = nn.Linear(before, after)
        # Summing with `averaging`'s weights is a mean that also allows for weighted edges.
        self.convolutions = nn.ModuleDict(
            {k: SAGEConv(before, after, aggr="sum", root_weight=False, bias=False) for k in kinds}
        )
        self.activation = nn.Identity() if last else nn.ReLU()

    def forward(self, states: Tensor, messages: Messages) -> Tensor:
        total = self.own(states)
        with full_precision(states):
            for kind, (senders, matrix) in messages.items():
                total = total + self.convolutions[kind]((senders.float(), None), matrix)
        return self.activation(total)


class GraphNetwork(nn.Module):
    def __init__(self, width: int, settings: GraphSettings) -> None:
        super().__init__()
        wanted = {
            "labels": True,
            "neighbours": settings.neighbour_edges,
            "terms": settings.term_edges,
            "parents": settings.parent_edges,
        }
        kinds = [kind for kind, used in wanted.items() if used]
        self.sizes = (width, *settings.layers)
        self.layers = nn.ModuleList(
            Layer(kinds, before, after, last=depth == len(settings.layers))
            for depth, (before, after) in enumerate(pairwise(self.sizes), 1)
        )
        self.with_prior = settings.decoder != "inner"
        self.of_edge = nn.Sequential()
        if settings.decoder == "edges":
            self.of_edge.extend([nn.Linear(HINTS + 2, 32), nn.ReLU(), nn.Linear(32, 1)])

    def embed(self, articles: Articles, headings: list[Tensor]) -> Tensor:
        """The articles' last states, given the headings' states before each layer."""
        states = articles.vectors.to(headings[0].device)
        for layer, senders in zip(self.layers, headings, strict=False):
            states = layer(states, articles.messages(senders))
        return states

    def decode(self, states: Tensor, headings: Tensor, prior: Tensor, lists: Rows | None) -> Tensor:
        """The logit of a link from each article to each heading."""
        logits = (states @ headings.T).float()
        if self.with_prior:
            logits = logits + prior
        if lists is not None:
            rows, columns, known = (
                torch.from_numpy(part).to(logits.device)
                for part in (
                    lists.row_indices(),
                    lists.columns.astype(np.int64),
                    hints(lists.values),
                )
            )
            so_far = torch.stack([logits[rows, columns], prior[columns]], dim=1) / 4
            change = self.of_edge(torch.cat([known, so_far], dim=1))[:, 0].float()
            logits = logits.index_put((rows, columns), change, accumulate=True)
        return logits
