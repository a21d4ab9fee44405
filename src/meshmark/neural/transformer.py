"""A pretrained transformer with its tokenizer, fine-tuned by BERTMeSH and frozen in the graphs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from meshmark.arrays.sparse import Rows
from meshmark.errors import MeshmarkError


@contextmanager
def _loading(source: str | Path) -> Iterator[None]:
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise MeshmarkError(f"cannot load the encoder {str(source)!r}: {reason}") from None


class Tokens:
    """Turns text into at most `max_tokens` tokens."""

    def __init__(self, source: str | Path, max_tokens: int) -> None:
        with _loading(source):
            self.tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        self.max_tokens = max_tokens
        self._tokenizing = Lock()  # a fast tokenizer sets its truncation on each call

    def shorten(self, text: str) -> str:
        """Drop the words that cannot fit: each gives at least one token."""
        return " ".join(text.split(maxsplit=self.max_tokens)[: self.max_tokens])

    def tokenize(self, texts: Sequence[str]) -> Rows:
        parts = [Rows.from_lists([])]
        for start in range(0, len(texts), 1024):
            short = [self.shorten(text) for text in texts[start : start + 1024]]
            with self._tokenizing:
                encoded = self.tokenizer(short, truncation=True, max_length=self.max_tokens)
            parts.append(Rows.from_lists(encoded["input_ids"]))
        return Rows.stack(parts)

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)


class Transformer(nn.Module):
    """Turns tokens into one vector each."""

    def __init__(self, source: str | Path, max_tokens: int) -> None:
        """Load from a name on the Hugging Face hub or a folder, running none of its code."""
        super().__init__()
        self.tokens = Tokens(source, max_tokens)
        with _loading(source):
            self.model = AutoModel.from_pretrained(
                source,
                trust_remote_code=False,
                dtype=torch.float32,
                # A saved model must hold safetensors. Older encoders on the hub have only
                # PyTorch's format, which Transformers reads with `weights_only`.
                use_safetensors=True if isinstance(source, Path) else None,
            )
        config, tokenizer = self.model.config, self.tokens.tokenizer
        limit = min(
            tokenizer.model_max_length, getattr(config, "max_position_embeddings", max_tokens)
        )
        least = tokenizer.num_special_tokens_to_add() + 1
        if not least <= max_tokens <= limit:
            raise MeshmarkError(
                f"max_tokens is {max_tokens}, but {source} reads {least} to {limit}"
            )
        self.width: int = config.hidden_size

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        tokens = tokens.masked_fill(~mask, self.tokens.tokenizer.pad_token_id or 0)
        return self.model(input_ids=tokens, attention_mask=mask.long()).last_hidden_state

    def freeze(self, layers: int) -> None:
        """Keep the embeddings and the lowest layers as they are, which makes training faster."""
        if not layers:
            return
        depth = self.model.config.num_hidden_layers
        stacks = (m for m in self.model.modules() if isinstance(m, nn.ModuleList))
        stack = next((stack for stack in stacks if len(stack) == depth), nn.ModuleList())
        if layers > len(stack):
            raise MeshmarkError(f"frozen_layers is {layers}, but the encoder has {len(stack)}")
        self.model.requires_grad_(False)
        for layer in stack[layers:]:
            layer.requires_grad_(True)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokens.save(folder)
