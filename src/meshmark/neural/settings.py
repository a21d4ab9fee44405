"""What users can change with `--set`. Defaults are the papers' unless docs/recipes.md says not."""

from dataclasses import dataclass, field
from typing import Literal

from meshmark.errors import MeshmarkError
from meshmark.jobs.settings import Count, Positive, Share


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise MeshmarkError(message)


@dataclass(frozen=True)
class LoopSettings:
    epochs: Positive = 1.0
    batch_size: Count = 64  # articles in a step, over all devices
    learning_rate: Positive = 5e-4
    schedule: Literal["constant", "cosine"] = "constant"
    warmup: Share = 0.0  # share of the steps
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    # These two are left out of the repr, which tells whose a checkpoint is.
    checkpoint_minutes: float = field(default=5.0, repr=False)
    cache: bool = field(default=True, repr=False)  # keep word and sentence vectors between runs


@dataclass(frozen=True)
class AttentionSettings(LoopSettings):
    max_tokens: Count = 330
    shortlist: Count | None = 100  # neighbours' headings to score, besides mentions; None for all
    negatives: Count | None = None  # without a shortlist: headings drawn for a batch; None for all
    # Whether to offer headings of its own, or only to rerank those of an earlier stage.
    propose: bool = field(default=True, repr=False)
    head: Literal["shared", "own", "probes"] = "shared"
    probes: Count = 25
    hints: bool = False  # show the dense layers why a heading is on the shortlist
    compare: bool = False  # show them the heading too, not only what it attended to
    heading_vectors: Literal["pretrained", "random"] = "pretrained"
    dense: tuple[Count, ...] = (256,)  # hidden layers, before the one that gives the score
    head_learning_rate: Positive | None = None  # of heading vectors and dense layers, if another
    loss: Literal["weighted", "cross-entropy", "dice"] = "weighted"

    def __post_init__(self) -> None:
        _require(
            self.head == "shared" or not (self.hints or self.compare),
            "hints and compare need the shared head",
        )
        _require(not self.hints or self.shortlist is not None, "hints needs a shortlist")
        _require(
            self.negatives is None or self.shortlist is None,
            "negatives are drawn only when shortlist is none",
        )


@dataclass(frozen=True)
class LstmSettings(AttentionSettings):
    word_vectors: str | None = None  # a word2vec file; without one they are trained on the corpus
    dimensions: Count = 200  # of word vectors trained here
    cell: Literal["lstm", "gru"] = "lstm"
    lstm_size: Count | None = None  # in each direction; half the word vectors' size if None
    lstm_layers: Count = 1
    residual: bool = False  # add each word's vector to its LSTM state
    dropout: Share = 0.0
    freeze_embeddings: bool = False  # of words and of headings
    bands: bool = True  # a network for each frequency band, or one for all
    warm_start: bool = False  # start each band's network from the one before


@dataclass(frozen=True)
class BertSettings(AttentionSettings):
    encoder: str = "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext"
    max_tokens: Count = 512
    epochs: Positive = 5.0
    batch_size: Count = 16
    learning_rate: Positive = 1e-5
    head_learning_rate: Positive | None = 1e-3
    schedule: Literal["constant", "cosine"] = "cosine"
    warmup: Share = 0.1
    frozen_layers: int = 0  # from the bottom, with the embeddings
    quantised: bool = field(default=False, repr=False)  # once trained, for speed on a CPU
    compare: bool = True
    loss: Literal["weighted", "cross-entropy", "dice"] = "cross-entropy"


@dataclass(frozen=True)
class GraphSettings(LoopSettings):
    encoder: str = "sentence-transformers/all-mpnet-base-v2"
    pooling: Literal["mean", "first"] = "mean"
    max_tokens: Count = 256
    layers: tuple[Count, ...] = (256, 128)
    epochs: Positive = 3.0
    batch_size: Count = 256
    learning_rate: Positive = 0.005

    own_edges: bool = True  # a training article hears from some of its true headings
    message_share: Share = 0.6  # those; the rest are predicted
    borrowed: Count | None = 40_000  # training articles in the graph when indexing; None for all
    neighbour_edges: bool = False  # articles hear from the headings of their nearest articles
    term_edges: bool = False  # and from the headings that they mention
    parent_edges: bool = False  # headings hear from their parents
    max_degree: Count | None = None  # articles that a heading hears from
    decoder: Literal["inner", "prior", "edges"] = "inner"

    loss: Literal["cross-entropy", "focal"] = "cross-entropy"
    focal_alpha: Share = 0.2
    focal_gamma: float = 0.2
    negatives: Literal["random", "hard", "mixup", "all"] = "random"
    negative_count: Count = 15  # an article; two thirds are the hard or mixed ones
    hard_after: int = 2  # epochs
    mixup: Share = 0.9  # the article's share in a mixed negative

    def __post_init__(self) -> None:
        _require(bool(self.layers), "layers needs at least one size")
        _require(
            self.negatives not in ("hard", "mixup") or self.epochs > self.hard_after,
            f"{self.negatives} negatives would never be used: epochs must exceed hard_after",
        )

    @property
    def needs_shortlist(self) -> bool:
        return self.neighbour_edges or self.term_edges or self.decoder == "edges"
