import json
import re

import pytest

from meshmark.formats import read
from meshmark.mesh.nlm import read_mesh
from meshmark.model.training import train

_LSTM = {"dimensions": 32, "dense": "32", "epochs": 8, "batch_size": 16, "learning_rate": 0.01}
_BERT = {"max_tokens": 64, "dense": "32", "epochs": 6, "learning_rate": 0.003}
_GRAPH = {"max_tokens": 64, "layers": "64,32", "epochs": 12, "learning_rate": 0.01}
# Settings at which each recipe learns the toy corpus in seconds.
SMALL = {
    "pubmesh": ("lstm", _LSTM),
    "attention-xml": ("lstm", _LSTM),
    "attentionmesh": ("lstm", _LSTM),
    "meshprobenet": ("lstm", _LSTM | {"lstm_layers": 1, "probes": 4}),
    "default": ("linear", {}),
    "metalabeler": ("linear", {}),
    "mti": ("rules", {}),
    "mesh-now": ("lambdamart", {"trees": 30}),
    "deepmesh": ("lambdamart", {"trees": 30}),
    "bertmesh": ("bert", _BERT | {"head_learning_rate": 0.01}),
    "gnn": ("graph", _GRAPH),
    "gnn-linked": ("graph", _GRAPH),
}


@pytest.fixture(scope="package", autouse=True)
def neural_extra(tmp_path_factory):
    for module in (
        "torch",
        "accelerate",
        "lightgbm",
        "onnxruntime",
        "torch_geometric",
        "transformers",
    ):
        pytest.importorskip(module, reason="needs the neural extra")
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # more only slow down networks this small
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MESHMARK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="package")
def encoder(toy, tmp_path_factory):
    """A tiny untrained BERT that knows the toy corpus's words, so that no test downloads one."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    words = sorted(
        set(re.findall(r"[a-z]+", (toy.train.read_text() + toy.mesh.read_text()).lower()))
    )
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    (folder / "vocab.txt").write_text("\n".join(tokens))
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "max_position_embeddings": 64}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=2, num_attention_heads=2, **sizes)
    model = BertModel(config)
    model.embeddings.position_embeddings.weight.data.zero_()  # so that words alone tell
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="package")
def small(encoder):
    """A recipe's small settings, as for `--set`, with some changed."""

    def settings(recipe, **changes):
        if recipe == "best":
            return settings("pubmesh") | settings("bertmesh", frozen_layers=0)
        part, values = SMALL[recipe]
        if part in ("bert", "graph"):
            values = values | {"encoder": str(encoder)}
        return {f"{part}.{name}": value for name, value in (values | changes).items()}

    return settings


@pytest.fixture(scope="package")
def fit(toy, small, tmp_path_factory):
    """Train a recipe on the toy corpus, and give its folder."""
    vocabulary = read_mesh(toy.mesh)

    def run(recipe, options=None, **changes):
        if recipe == "best" or SMALL[recipe][0] == "lstm":
            pytest.importorskip("gensim", reason="needs gensim, which this Python may lack")
        folder = tmp_path_factory.mktemp(recipe) / "model"
        arguments = {"articles": read(toy.train), "valid": read(toy.test)} | (options or {})
        settings = small(recipe, **changes) | arguments.pop("settings", {})
        train(vocabulary=vocabulary, folder=folder, recipe=recipe, settings=settings, **arguments)
        return folder

    return run


@pytest.fixture(scope="package")
def facts():
    """What a training run recorded in a model's folder."""
    return lambda folder: json.loads(next(folder.glob("*/training.json")).read_text())
