"""Losses over (article, heading) pairs. Each takes logits, and 1.0 or 0.0 for the truth."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid


def cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    """Of each pair."""
    return binary_cross_entropy_with_logits(logits.float(), truth, reduction="none")


def focal(logits: Tensor, truth: Tensor, alpha: float, gamma: float) -> Tensor:
    """Of each pair: cross-entropy that fades as a pair gets easy. `alpha` weighs the true ones."""
    # In logarithms, because the slope of p ** gamma is infinite at 0 when gamma is below 1.
    fading = (gamma * logsigmoid(logits.float() * (1 - 2 * truth))).exp()
    return (alpha * truth + (1 - alpha) * (1 - truth)) * fading * cross_entropy(logits, truth)


def soft_dice(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Of all pairs together: one minus micro-F1, with probabilities in place of decisions."""
    probabilities = logits.float().sigmoid() * weights
    return 1 - (2 * (probabilities * truth).sum() + 1) / (probabilities.sum() + truth.sum() + 1)
