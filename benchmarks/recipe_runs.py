"""The runs that recipes.py knows, with every setting in which they differ from their recipe."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from meshmark import Article, read
from meshmark.recipes import find_recipe

PUBLISHED = {  # micro-F1
    "mesh-now": 0.612,
    "deepmesh": 0.632,
    "attentionmesh": 0.684,
    "pubmesh": 0.484,
    "bertmesh": 0.488,
    "gnn": 0.024,
}

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SHORT_ENCODER: dict[str, Any] = {"encoder": MINILM, "max_tokens": 48}


@cache
def corpus(data: Path, part: str) -> list[Article]:
    return list(read(data / "corpus" / part, keep_records=False))


class Run(NamedTuple):
    recipe: str
    changes: dict[str, Any]  # a name without a part is one of the recipe's first source
    articles: int | None = None  # a sample of the training articles
    by_ontology: bool = False
    weighted: bool = True  # to PubMed's counts

    @property
    def part(self) -> str:
        return find_recipe(self.recipe).stages[0].evidence[0]

    @property
    def settings(self) -> dict[str, Any]:
        return {n if "." in n else f"{self.part}.{n}": value for n, value in self.changes.items()}


class Step(NamedTuple):
    change: str
    settings: dict[str, Any]


FAST = {"batch_size": 32, "learning_rate": 0.003, "schedule": "cosine", "warmup": 0.05}
TUNED = FAST | {"bands": False, "loss": "cross-entropy", "compare": True, "residual": True}
SMALL_BERT = {"encoder": MINILM, "learning_rate": 1e-4, "head_learning_rate": 0.003}
SHORT_BERT = SMALL_BERT | {"max_tokens": 64, "frozen_layers": 4}
ABLATED = TUNED | {"max_tokens": 128}
UNREAD = {"max_tokens": 1, "dimensions": 2}  # leaves the network next to nothing but its hints
HINTED = TUNED | {"hints": True, "epochs": 0.2}
SUBSET = 4000

GRU = FAST | {"residual": True, "epochs": 0.5, "lstm_layers": 1}
LSTM_RUN = TUNED | {"epochs": 2}
BERT_RUN = SMALL_BERT | {"max_tokens": 128, "frozen_layers": 4, "epochs": 0.5}
BERT_RUN |= {"learning_rate": 3e-4}


def _ablation(by_ontology: bool = False, **changes: Any) -> Run:
    return Run("pubmesh", ABLATED | changes, SUBSET, by_ontology, weighted=False)


RUNS = {
    "default": Run("default", {}),
    "best": Run("best", {}),
    "metalabeler": Run("metalabeler", {}),
    "mti": Run("mti", {}),
    "mesh-now": Run("mesh-now", {}),
    "deepmesh": Run("deepmesh", {}),
    "attentionmesh": Run(
        "attentionmesh", GRU | {"shortlist": 100, "heading_vectors": "pretrained"}
    ),
    "meshprobenet": Run("meshprobenet", GRU | {"probes": 8, "dense": "512"}),
    "attention-xml": Run("attention-xml", FAST | {"epochs": 0.6}),
    "pubmesh": Run("pubmesh", {"epochs": 0.25}),
    "pubmesh-tuned": Run("pubmesh", LSTM_RUN),
    "bertmesh": Run("bertmesh", BERT_RUN),
    "gnn": Run("gnn", SHORT_ENCODER | {"epochs": 3}),
    "gnn-linked": Run("gnn-linked", SHORT_ENCODER | {"epochs": 1}, weighted=False),
    "hints/pubmesh": Run("pubmesh", HINTED, weighted=False),
    "hints/alone": Run("pubmesh", HINTED | UNREAD, weighted=False),
    "hints/bertmesh": Run("bertmesh", SHORT_BERT | {"hints": True, "epochs": 0.1}, weighted=False),
    **{f"curve/{n}k": Run("default", {}, 1000 * n) for n in (5, 10, 20, 40)},
    "curve/shards": Run("default", {"corpus.shard": 20_000}),
    "ablation/base": _ablation(),
    "ablation/weighted-loss": _ablation(loss="weighted"),
    "ablation/dice-loss": _ablation(loss="dice"),
    "ablation/random-headings": _ablation(heading_vectors="random"),
    "ablation/bands": _ablation(bands=True),
    "ablation/ontology-sample": _ablation(by_ontology=True),
}

_PAPER = SHORT_ENCODER | {"epochs": 0.5}
_FOCAL = _PAPER | {"loss": "focal"}
_BOTH = _PAPER | {"own_edges": False, "negatives": "all"}
_PRIOR = _BOTH | {"decoder": "prior"}
_WHOLE = _PRIOR | {"borrowed": None, "schedule": "cosine", "warmup": 0.05}
_NEIGHBOURS = _WHOLE | {"neighbour_edges": True}
_TERMS = _NEIGHBOURS | {"term_edges": True}
_PARENTS = _TERMS | {"parent_edges": True}

GRAPH_STUDY = {
    "graph/paper": Step("none", _PAPER),
    "graph/focal": Step("focal loss", _FOCAL),
    "graph/hard": Step(
        "focal loss, hard negatives", _FOCAL | {"negatives": "hard", "hard_after": 0}
    ),
    "graph/mixup": Step("focal loss, mixup", _FOCAL | {"negatives": "mixup", "hard_after": 0}),
    "graph/one-layer": Step("less smoothing: one layer", _PAPER | {"layers": "128"}),
    "graph/capped": Step("less squashing: 10 articles a heading", _PAPER | {"max_degree": 10}),
    "graph/wide": Step("less squashing: layers of 512, 256", _PAPER | {"layers": "512,256"}),
    "graph/no-own-edges": Step("trained without own edges", _PAPER | {"own_edges": False}),
    "graph/all-negatives": Step("every heading a negative", _PAPER | {"negatives": "all"}),
    "graph/both": Step("both of the last two", _BOTH),
    "graph/prior": Step("+ heading frequency in the decoder", _PRIOR),
    "graph/whole": Step("+ whole graph, cosine schedule", _WHOLE),
    "graph/neighbours": Step("+ edges to the nearest articles' headings", _NEIGHBOURS),
    "graph/terms": Step("+ edges to mentioned headings", _TERMS),
    "graph/parents": Step("+ edges from parents", _PARENTS),
    "graph/linked": Step("all of `gnn-linked`'s changes", _PARENTS | {"decoder": "edges"}),
    "graph/orphans": Step("the same without parent edges", _TERMS | {"decoder": "edges"}),
}
