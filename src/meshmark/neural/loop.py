"""The training loop of every network: on a CPU, a GPU or several, with checkpoints."""

import hashlib
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from torch import Tensor, nn

from meshmark.errors import MeshmarkError
from meshmark.evidence.base import TrainingSet
from meshmark.neural import checkpoints
from meshmark.neural.settings import LoopSettings


class Objective(nn.Module, ABC):
    """A network together with its training data."""

    @abstractmethod
    def batches(self, rng: np.random.Generator) -> list[np.ndarray]:
        """The articles of each step through the shard at hand."""

    @abstractmethod
    def turn_to(self, data: TrainingSet | None) -> None:
        """Go on with another shard, or with None, the first again."""

    @abstractmethod
    def forward(self, articles: np.ndarray, epoch: int, rng: np.random.Generator) -> Tensor:
        """The loss of a batch."""

    def parameter_groups(self) -> list[dict[str, Any]]:
        """For the optimizer. A group may name its own learning rate, as `lr`."""
        return [{"params": list(self.parameters())}]


@dataclass
class Trainer:
    """Trains the networks of one source of evidence. Create it before them: it seeds PyTorch."""

    data: TrainingSet
    settings: LoopSettings

    def __post_init__(self) -> None:
        # Graph objectives keep large tables as buffers, which each process fills for itself.
        options = DistributedDataParallelKwargs(
            find_unused_parameters=True, broadcast_buffers=False
        )
        self.accelerator = Accelerator(cpu=not torch.cuda.is_available(), kwargs_handlers=[options])
        self.curves: dict[str, list[float]] = {}  # each network's loss at each step
        torch.manual_seed(self.data.seed)

    def train(self, name: str, objective: Objective) -> None:
        """Run Adam, from a checkpoint if one was left by the same data and settings."""
        settings, accelerator = self.settings, self.accelerator
        objective.to(accelerator.device).train()
        optimizer = torch.optim.Adam(
            objective.parameter_groups(), lr=settings.learning_rate, fused=True
        )
        rates = [group["lr"] for group in optimizer.param_groups]
        steps = len(objective.batches(self._random(0)))
        total = math.ceil(settings.epochs * steps * self.data.shard_count)
        path = self._checkpoint(name)
        losses = self.curves[name] = checkpoints.restore(path, objective, optimizer) if path else []
        model, stepper = accelerator.prepare(objective, optimizer)
        saved = time.monotonic()
        for step, (epoch, batch) in self._plan(objective, steps, range(len(losses), total)):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * _schedule(settings, step, total)
            # Seeded by the step, so that a resumed run draws what an unbroken one would.
            rng = self._random(epoch, step, 1 + accelerator.process_index)
            torch.manual_seed(int(rng.integers(1 << 62)))
            share = batch[accelerator.process_index % len(batch) :: accelerator.num_processes]
            with torch.autocast(accelerator.device.type, torch.bfloat16, self._bfloat16):
                loss = model(share, epoch, rng)
            losses.append(accelerator.reduce(loss.detach(), "mean").item())
            if not math.isfinite(losses[-1]):
                raise MeshmarkError(f"the {name} diverged at step {step}: lower the learning rate")
            accelerator.backward(loss)
            stepper.step()
            stepper.zero_grad()
            last = step + 1 == total
            due = last or time.monotonic() - saved >= 60 * settings.checkpoint_minutes
            if path and due and accelerator.is_main_process:
                checkpoints.write(path, objective, None if last else optimizer, losses)
                saved = time.monotonic()
            self.data.progress(f"Training the {name}", step + 1, total)
        accelerator.free_memory()
        if self.data.shard_count > 1:
            objective.turn_to(None)
        objective.eval()

    def finish(self) -> None:
        """End all processes of `accelerate launch` but one, which tunes and saves the model."""
        if self.accelerator.num_processes > 1:
            self.accelerator.wait_for_everyone()
            PartialState().destroy_process_group()
            if not self.accelerator.is_main_process:
                raise SystemExit(0)

    def _random(self, *place: int) -> np.random.Generator:
        return np.random.default_rng([abs(self.data.seed), *place])

    def _plan(
        self, objective: Objective, steps: int, remaining: range
    ) -> Iterator[tuple[int, tuple[int, np.ndarray]]]:
        """Each step with its epoch and batch. Every shard gets `steps`, as the first has."""
        shards = self.data.shard_count
        for step in remaining:
            visit, place = divmod(step, steps)
            epoch, shard = divmod(visit, shards)
            if place == 0 or step == remaining.start:
                if shards > 1:
                    objective.turn_to(self.data.loaders[shard]() if shard else None)
                batches = objective.batches(self._random(visit))
            yield step, (epoch, batches[place % len(batches)])

    @cached_property
    def _bfloat16(self) -> bool:
        if self.settings.precision != "auto":
            return self.settings.precision == "bfloat16"
        on_gpu = self.accelerator.device.type == "cuda"
        return on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)

    def _checkpoint(self, name: str) -> Path | None:
        if self.data.workdir is None:
            return None
        identity = hashlib.sha256(repr(self.settings).encode()).hexdigest()[:16]
        return self.data.workdir / f"{name.replace(' ', '-')}-{identity}.safetensors"


def _schedule(settings: LoopSettings, step: int, total: int) -> float:
    """The share of the full learning rate to use at a step."""
    warmup = int(settings.warmup * total)
    if step < warmup:
        return (step + 1) / (warmup + 1)
    if settings.schedule == "constant":
        return 1.0
    return (1 + math.cos(math.pi * (step - warmup) / (total - warmup))) / 2
