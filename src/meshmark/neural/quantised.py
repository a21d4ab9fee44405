"""A trained transformer with weights of one byte, which ONNX Runtime runs fast on a CPU."""

import logging
import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from meshmark.neural.transformer import Tokens, Transformer

# Unless told before it starts, ONNX Runtime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

onnxruntime.disable_telemetry_events()

_FILE = "encoder.onnx"
_SLOWER = ["SkipLayerNormFusion"]  # than the operations that it joins


class _OneText(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor) -> Tensor:
        return self.model(input_ids=tokens).last_hidden_state


class Quantised(nn.Module):
    """Stands in for a `Transformer` once that is trained."""

    def __init__(self, tokens: Tokens, graph: bytes) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the Indexer has a thread for each core
        self.tokens, self._graph = tokens, graph
        self._session = onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER
        )
        self.width: int = self._session.get_outputs()[0].shape[-1]

    @classmethod
    def from_transformer(cls, transformer: Transformer) -> Self:
        import onnx
        from onnxruntime.quantization import quantize_dynamic

        # The other kinds export a guard against rows that are all masked, which one text never has.
        transformer.model.set_attn_implementation("eager")
        longest = transformer.tokens.max_tokens
        example = torch.zeros(1, longest, dtype=torch.long)
        with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            level = logging.root.manager.disable
            logging.disable(logging.WARNING)  # both tools give much advice that is not for users
            try:
                exported = torch.onnx.export(
                    _OneText(transformer.model).cpu().eval(),
                    (example,),
                    dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
                    dynamo=True,
                    verbose=False,
                )
                graph = exported.model_proto  # type: ignore[union-attr]
                for node in graph.graph.node:
                    del node.metadata_props[:]  # stack traces, with this machine's paths
                onnx.save(graph, whole := Path(folder, "whole.onnx"))
                # Seven bits, since eight can overflow on processors without VNNI.
                quantize_dynamic(
                    whole, Path(folder, _FILE), ["MatMul"], per_channel=True, reduce_range=True
                )
            finally:
                logging.disable(level)
            return cls(transformer.tokens, Path(folder, _FILE).read_bytes())

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        # One at a time: values are scaled to the largest at hand, so a batch would change them.
        name = self._session.get_inputs()[0].name
        texts = (row[real][None].cpu().numpy() for row, real in zip(tokens, mask, strict=True))
        states = [torch.from_numpy(self._session.run(None, {name: text})[0][0]) for text in texts]
        return pad_sequence(states, batch_first=True).to(tokens.device)

    def save(self, folder: Path) -> None:
        self.tokens.save(folder)
        (folder / _FILE).write_bytes(self._graph)

    @classmethod
    def load(cls, folder: Path, max_tokens: int) -> Self:
        return cls(Tokens(folder, max_tokens), (folder / _FILE).read_bytes())
