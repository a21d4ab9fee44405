"""The runs that recipes.py knows, with every setting in which they differ from their recipe."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from meshmark import Article, read
from meshmark.model.registry import find_recipe

PUBLISHED = {"pubmesh": 0.484, "bertmesh": 0.488, "gnn": 0.024}  # micro-F1

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SHORT_ENCODER: dict[str, Any] = {"encoder": MINILM, "max_tokens": 48}


@cache
def corpus(data: Path, part: str) -> list[Article]:
    return list(read(data / "corpus" / part, keep_records=False))


class Run(NamedTuple):
    recipe: str
    changes: dict[str, Any]
    articles: int | None = None  # a sample of the training articles
    by_ontology: bool = False

    @property
    def part(self) -> str:
        return find_recipe(self.recipe).stages[0].evidence[0]

    @property
    def settings(self) -> dict[str, Any]:
        return {f"{self.part}.{name}": value for name, value in self.changes.items()}


class Step(NamedTuple):
    change: str
    settings: dict[str, Any]


FAST = {"batch_size": 32, "learning_rate": 0.003, "schedule": "cosine", "warmup": 0.05}
TUNED = FAST | {"bands": False, "loss": "cross-entropy", "compare": True, "residual": True}
SMALL_BERT = {"encoder": MINILM, "learning_rate": 1e-4, "head_learning_rate": 0.003}
SHORT_BERT = SMALL_BERT | {"max_tokens": 64, "frozen_layers": 4}
ABLATED = TUNED | {"max_tokens": 128}
UNREAD = {"max_tokens": 1, "dimensions": 2}  # leaves the network next to nothing but its hints
SUBSET = 4000

RUNS = {
    "short/gnn": Run("gnn", SHORT_ENCODER | {"epochs": 1}),
    "short/gnn-linked": Run("gnn-linked", SHORT_ENCODER | {"epochs": 1}),
    "short/pubmesh": Run("pubmesh", {"epochs": 0.5}, 2 * SUBSET),
    "short/attention-xml": Run("attention-xml", FAST, 2 * SUBSET),
    "short/pubmesh-tuned": Run("pubmesh", TUNED, 2 * SUBSET),
    "short/pubmesh-hints": Run("pubmesh", TUNED | {"hints": True, "epochs": 0.2}),
    "short/hints-alone": Run("pubmesh", TUNED | {"hints": True, "epochs": 0.2} | UNREAD),
    "short/bertmesh": Run("bertmesh", SHORT_BERT | {"epochs": 0.4}, 2 * SUBSET),
    "short/bertmesh-hints": Run("bertmesh", SHORT_BERT | {"hints": True, "epochs": 0.04}),
    "short/bertmesh-hints-longer": Run("bertmesh", SHORT_BERT | {"hints": True, "epochs": 0.1}),
    "ablation/base": Run("pubmesh", ABLATED, SUBSET),
    "ablation/weighted-loss": Run("pubmesh", ABLATED | {"loss": "weighted"}, SUBSET),
    "ablation/dice-loss": Run("pubmesh", ABLATED | {"loss": "dice"}, SUBSET),
    "ablation/random-headings": Run("pubmesh", ABLATED | {"heading_vectors": "random"}, SUBSET),
    "ablation/bands": Run("pubmesh", ABLATED | {"bands": True}, SUBSET),
    "ablation/ontology-sample": Run("pubmesh", ABLATED, SUBSET, by_ontology=True),
    "full/pubmesh-tuned": Run("pubmesh", TUNED | {"epochs": 2}),
    "full/pubmesh-hints": Run("pubmesh", TUNED | {"hints": True, "epochs": 3}),
    "full/pubmesh": Run("pubmesh", {"epochs": 2}),
    "full/attention-xml": Run("attention-xml", FAST | {"epochs": 6}),
    "full/bertmesh": Run(
        "bertmesh", SMALL_BERT | {"max_tokens": 128, "frozen_layers": 4, "epochs": 0.5, "learning_rate": 3e-4}
    ),
    "full/gnn-linked": Run("gnn-linked", {"epochs": 6}),
    "full/gnn": Run("gnn", {"encoder": MINILM, "epochs": 6}),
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
}
