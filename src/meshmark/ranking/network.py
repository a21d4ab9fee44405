"""A small perceptron that turns a candidate's features into the log odds that it is right.

Its weights are shared by all headings, so it works for one that training never showed. The
commonest headings also have a vector of their own, added to the first layer.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, sigmoid
from meshmark.arrays.store import Stored
from meshmark.jobs.progress import Progress, silent
from meshmark.jobs.settings import Count
from meshmark.mesh.renumbering import Renumbering

_SCALE = 256  # examples are held as 16-bit integers, in 256ths
_MIN_STEPS = 400


@dataclass(frozen=True)
class NetworkSettings:
    first: Count = 96  # units in each hidden layer
    second: Count = 32
    own: int = 1500  # headings with a vector of their own
    epochs: Count = 5
    batch: Count = 1024
    rate: float = 0.004
    decay: float = 0.08


@dataclass
class Examples:
    features: np.ndarray  # from `compact`
    keys: np.ndarray  # whose own vector each uses
    targets: np.ndarray
    weights: np.ndarray
    groups: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # examples an article

    @classmethod
    def join(cls, parts: list["Examples"]) -> "Examples":
        """Empties `parts` as it goes, so that the features are never held twice."""
        small = (
            np.concatenate([getattr(p, name) for p in parts])
            for name in ("keys", "targets", "weights", "groups")
        )
        joined = cls(
            np.empty((sum(len(p.keys) for p in parts), parts[0].features.shape[1]), np.int16),
            *small,
        )
        end = len(joined.keys)
        while parts:
            features = parts.pop().features
            joined.features[end - len(features) : end] = features
            end -= len(features)
        return joined


def compact(features: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(features * _SCALE), -32767, 32767).astype(np.int16)


@dataclass
class Network(Stored):
    Settings = NetworkSettings

    first: np.ndarray
    first_bias: np.ndarray
    own: np.ndarray  # row 0 serves every key that has none
    second: np.ndarray
    second_bias: np.ndarray
    last: np.ndarray
    last_bias: np.ndarray
    slots: np.ndarray  # each key's row of `own`

    def logits(self, features: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return self._forward(features, self.slots[keys])[2]

    def remap(self, numbers: Renumbering) -> Self:
        return replace(self, slots=numbers.values(self.slots, 0))

    def _forward(
        self, x: np.ndarray, slots: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        hidden = x @ self.first
        _activate(hidden, self.first_bias, self.own, slots)
        inner = hidden @ self.second
        return hidden, inner, _finish(inner, self.second_bias, self.last, self.last_bias)

    @classmethod
    def fit(
        cls,
        examples: Examples,
        keys: int,
        settings: NetworkSettings,
        seed: int,
        progress: Progress = silent,
        step_name: str = "",
    ) -> Self:
        """AdamW on weighted cross-entropy, so that the outputs are probabilities."""
        count, width = examples.features.shape
        if not count:  # nothing to learn from: one wrong example teaches it to say no
            nothing = np.zeros((1, width), np.int16), np.zeros(1, np.int32), np.zeros(1, np.bool_)
            examples, count = Examples(*nothing, np.ones(1, np.float32)), 1
        rng = np.random.default_rng(seed)
        sample = examples.features[:: max(1, count // 50_000)].astype(np.float32)
        mean, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.1 * _SCALE)
        uses = np.bincount(examples.keys, minlength=keys)
        common = np.argsort(-uses, kind="stable")[: min(settings.own, (uses >= 100).sum())]
        slots = np.zeros(keys, np.int32)
        slots[common] = np.arange(1, len(common) + 1)
        a, b = settings.first, settings.second
        shapes = [(width, a), (a,), (len(common) + 1, a), (a, b), (b,), (b,), (1,)]
        flat, gradient, momentum, variance = np.zeros((4, sum(map(np.prod, shapes))), np.float32)
        net, gradients = (cls(*[*_views(array, shapes), slots]) for array in (flat, gradient))
        for layer in (net.first, net.second, net.last):
            layer[:] = rng.standard_normal(layer.shape) / np.sqrt(len(layer))
        weights = (examples.weights / examples.weights.mean()).astype(np.float32)
        net.last_bias[:] = np.log(
            (weights @ examples.targets + 1) / (weights @ ~examples.targets + 1)
        )
        size = min(settings.batch, count)
        per_epoch = count // size
        steps = max(settings.epochs * per_epoch, _MIN_STEPS)
        for step in range(steps):
            if step % per_epoch == 0:
                order = rng.permutation(count)
            rows = order[step % per_epoch * size :][:size]
            x = _standardized(examples.features, rows, mean, 1 / spread)
            net.backpropagate(
                x, slots[examples.keys[rows]], examples.targets[rows], weights[rows], gradients
            )
            rate = settings.rate * min((step + 1) / 50, 1 - step / steps)
            adamw_step(flat, gradient, momentum, variance, step + 1, rate, settings.decay)
            if step % 100 == 0 or step == steps - 1:
                progress(step_name, step + 1, steps)
        # Fold the standardisation into the first layer.
        net.first_bias -= (mean / spread) @ net.first
        net.first *= (_SCALE / spread)[:, None]
        return net

    def backpropagate(
        self,
        x: np.ndarray,
        slots: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        gradients: "Network",
    ) -> None:
        """Fill `gradients` with those of the mean weighted cross-entropy of these examples."""
        hidden, inner, logits = self._forward(x, slots)
        errors = (sigmoid(logits) - targets) * weights / len(x)
        gradients.last[:], gradients.last_bias[:] = errors @ inner, errors.sum()
        delta = np.outer(errors, self.last) * (inner > 0)
        gradients.second[:], gradients.second_bias[:] = hidden.T @ delta, delta.sum(axis=0)
        delta = delta @ self.second.T
        _mask_and_gather(delta, hidden, slots, gradients.own)
        gradients.first[:], gradients.first_bias[:] = x.T @ delta, gradients.own.sum(axis=0)


def _views(flat: np.ndarray, shapes: list) -> list[np.ndarray]:
    parts = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


@kernel
def _activate(hidden: np.ndarray, bias: np.ndarray, own: np.ndarray, slots: np.ndarray) -> None:
    for row in range(len(hidden)):
        slot = U(slots[row])
        for unit in range(hidden.shape[1]):
            hidden[row, unit] = max(hidden[row, unit] + bias[unit] + own[slot, unit], np.float32(0))


@kernel
def _finish(
    inner: np.ndarray, bias: np.ndarray, last: np.ndarray, offset: np.ndarray
) -> np.ndarray:
    logits = np.empty(len(inner), np.float32)
    for row in range(len(inner)):
        total = offset[0]
        for unit in range(inner.shape[1]):
            inner[row, unit] = max(inner[row, unit] + bias[unit], np.float32(0))
            total += inner[row, unit] * last[unit]
        logits[row] = total
    return logits


@kernel
def _standardized(
    features: np.ndarray, rows: np.ndarray, mean: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    x = np.empty((len(rows), len(mean)), np.float32)
    for i in range(len(rows)):
        row = U(rows[i])
        for c in range(len(mean)):
            x[i, c] = (np.float32(features[row, c]) - mean[c]) * scale[c]
    return x


@kernel
def _mask_and_gather(
    delta: np.ndarray, hidden: np.ndarray, slots: np.ndarray, own: np.ndarray
) -> None:
    own[:] = 0
    for row in range(len(delta)):
        slot = U(slots[row])
        for unit in range(delta.shape[1]):
            delta[row, unit] *= np.float32(hidden[row, unit] > 0)
        for unit in range(delta.shape[1]):
            own[slot, unit] += delta[row, unit]


@kernel
def adamw_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    momentum: np.ndarray,
    variance: np.ndarray,
    step: int,
    rate: float,
    decay: float,
) -> None:
    f = np.float32
    pace, keep = f(rate * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)), f(1 - rate * decay)
    for i in range(len(weights)):
        # The tiny terms keep unused weights' averages from sinking into slow subnormal numbers.
        momentum[i] = f(0.9) * momentum[i] + f(0.1) * gradient[i] + f(1e-20)
        variance[i] = f(0.999) * variance[i] + f(0.001) * gradient[i] ** 2 + f(1e-25)
        weights[i] = keep * weights[i] - pace * momentum[i] / (np.sqrt(variance[i]) + f(1e-5))
