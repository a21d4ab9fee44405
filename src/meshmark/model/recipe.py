"""A recipe: a named choice of evidence, rankers and cut."""

from collections.abc import Mapping
from dataclasses import dataclass, field

BLEND = "blend"  # the ranker that is tuned on the validation articles


@dataclass(frozen=True)
class Stage:
    """Sources that score the candidates so far and add to them, in this order."""

    evidence: tuple[str, ...]
    ranker: str | None = None  # without one, the last source's first column is the score
    keep: int = 64  # candidates that an article carries out of the stage


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    stages: tuple[Stage, ...]
    # Departures from the parts' own defaults, written as for `--set`: {"cut.threshold": 0.5}.
    settings: Mapping[str, object] = field(default_factory=dict)
    extra: str | None = None  # the optional install that it needs

    @property
    def crossfitted(self) -> int:
        """How many stages have, or lead to, a ranker that learns from the training articles."""
        ranked = (n for n, stage in enumerate(self.stages, 1) if stage.ranker not in (None, BLEND))
        return max(ranked, default=0)
