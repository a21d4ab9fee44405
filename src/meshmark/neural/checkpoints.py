"""Weights and optimizer state on disk. Only safetensors, so that reading them runs no code."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.optim import Optimizer

from meshmark.errors import MeshmarkError, ModelError
from meshmark.files.atomic import atomic_file


def save_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    # Copied, since safetensors refuses tied weights.
    copies = {name: t.detach().cpu().contiguous().clone() for name, t in tensors.items()}
    with atomic_file(path) as stream:
        stream.write(save(copies))


def load_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path} is missing or damaged ({error})") from None


def load_weights(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    try:
        module.load_state_dict(weights)
    except RuntimeError:
        raise ModelError("the saved weights do not fit the network's settings") from None


def write(path: Path, module: nn.Module, optimizer: Optimizer | None, losses: list[float]) -> None:
    """Save a run after `len(losses)` steps. A finished one needs no optimizer."""
    tensors = {f"module/{name}": value for name, value in module.state_dict().items()}
    for number, state in optimizer.state_dict()["state"].items() if optimizer else ():
        tensors |= {f"{number}/{name}": value for name, value in state.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    save_tensors(path, tensors | {"run/losses": torch.tensor(losses)})


def restore(path: Path, module: nn.Module, optimizer: Optimizer) -> list[float]:
    """Load a checkpoint if there is one, and give the loss of each step done."""
    if not path.exists():
        return []
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        for key, value in load_tensors(path).items():
            part, _, name = key.partition("/")
            parts[part][name] = value
        load_weights(module, parts["module"])
    except ModelError as error:
        raise MeshmarkError(f"cannot resume: {error}. Delete {path} to start again") from None
    state = {int(part): values for part, values in parts.items() if part.isdigit()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return parts["run"]["losses"].tolist()
