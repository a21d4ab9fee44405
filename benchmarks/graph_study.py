"""Trains variants of the graph network for recipes.py, reading and encoding the corpus once."""

import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from recipe_runs import SHORT_ENCODER, corpus

from meshmark import Article
from meshmark.arrays.sparse import Rows
from meshmark.corpus.shards import Tally
from meshmark.evidence.base import TrainingSet
from meshmark.jobs.progress import silent
from meshmark.jobs.settings import configure
from meshmark.mesh import Vocabulary
from meshmark.mesh.labels import label_matrix
from meshmark.model.training.split import set_aside
from meshmark.neural.graph import Graph, Nodes
from meshmark.neural.loop import Trainer
from meshmark.neural.sentences import article_texts
from meshmark.neural.settings import GraphSettings
from meshmark.ranking.cut import best_threshold
from meshmark.text.analyzer import Analyzer, Batch
from meshmark.text.features import FeatureSettings


class Study:
    def __init__(self, data: Path, vocabulary: Vocabulary) -> None:
        with TemporaryDirectory() as scratch:
            given = corpus(data, "train"), corpus(data, "valid")
            shards, valid = set_aside(*given, vocabulary, Path(scratch), 10**6, 0, Tally(), silent)
            train, test = shards.read(0, headings=True).articles, corpus(data, "test")
        analyzer = Analyzer.fit(lambda: [train], vocabulary, (), FeatureSettings())

        def analyzed(articles: list[Article]) -> tuple[Batch, Rows]:
            labels = label_matrix((article.headings for article in articles), vocabulary)[0]
            return analyzer.analyze(articles), labels

        unused = np.empty(0)  # the graph network reads no weights or definitions
        self.data = TrainingSet(
            vocabulary, analyzer, *analyzed(train), unused, None, Rows.from_lists([])
        )
        self.nodes = Nodes.from_training_set(
            self.data, GraphSettings(**SHORT_ENCODER, term_edges=True)
        )
        self.valid, self.test = analyzed(valid), analyzed(test)

    def measure(self, changes: Mapping[str, object]) -> dict[str, Any]:
        settings = configure(GraphSettings, "graph", changes)
        start = time.process_time()
        graph = Graph.fit_to(self.nodes, Trainer(self.data, settings), settings)
        minutes = (time.process_time() - start) / 60
        valid, test = self._scored(graph, *self.valid), self._scored(graph, *self.test)
        threshold = best_threshold(*valid)
        probabilities, is_true, true = test
        return graph.record.facts | {
            "recall": is_true[probabilities >= 0.5].sum() / true,
            "false_per_article": (~is_true[probabilities >= 0.5]).sum() / len(self.test[0]),
            "f1_at_half": _f1(*test, 0.5),
            "micro_f1": _f1(*test, threshold),
            "valid_f1": _f1(*valid, threshold),
            "minutes": minutes,
            "settings": changes,
        }

    def _scored(
        self, graph: Graph, batch: Batch, labels: Rows
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Each proposed heading's score and whether it is right, and the count of true ones."""
        vectors = graph.encoder.encode_all(article_texts(batch.articles), "", cache=True)
        scored = graph.score_encoded(batch, vectors, Rows.from_lists([()] * len(batch)))
        return scored.values[:, 0], scored.within(labels), len(labels.columns)


def _f1(probabilities: np.ndarray, is_true: np.ndarray, true: int, threshold: float) -> float:
    assigned = probabilities >= threshold
    return 2 * is_true[assigned].sum() / (assigned.sum() + true)
