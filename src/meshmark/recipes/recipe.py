"""A recipe: a named choice of evidence, rankers and cut."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from meshmark.errors import MeshmarkError
from meshmark.recipes.parts import ANY_RANKER, BLEND, RANKERS, SOURCES


@dataclass(frozen=True)
class Stage:
    """Sources that score the candidates so far and add to them, in this order."""

    evidence: tuple[str, ...]
    ranker: str | None = None  # without one, the last source's first column is the score
    keep: int = 64  # candidates that an article carries out of the stage


@dataclass(frozen=True)
class Recipe:
    """Making one whose parts are in an impossible order raises MeshmarkError."""

    name: str
    summary: str
    stages: tuple[Stage, ...]
    # Departures from the parts' own defaults, written as for `--set`: {"cut.threshold": 0.5}.
    settings: Mapping[str, object] = field(default_factory=dict)
    extra: str | None = None  # the optional install that it needs
    cuts_at_count: bool = False  # at a predicted number of headings, rather than at a score

    def __post_init__(self) -> None:
        if problem := next(self._problems(), None):
            raise MeshmarkError(f"the recipe {self.name!r} cannot work: {problem}")

    @property
    def cross_fitted(self) -> tuple[Stage, ...]:
        """The stages that have, or lead to, a ranker that learns from the training articles."""
        ranked = (n for n, stage in enumerate(self.stages, 1) if stage.ranker not in (None, BLEND))
        return self.stages[: max(ranked, default=0)]

    def _problems(self) -> Iterator[str]:
        if not self.stages or not all(stage.evidence for stage in self.stages):
            yield "it needs a stage, and each stage needs a source"
        sources = [name for stage in self.stages for name in stage.evidence]
        rankers = [stage.ranker for stage in self.stages if stage.ranker]
        for names, known in ((sources, SOURCES), (rankers, RANKERS)):
            for name in names:
                if name not in known:
                    yield f"{name!r} is not one of {', '.join(known)}"
                if names.count(name) > 1:
                    yield f"{name} comes twice"
        if not SOURCES[sources[0]].proposes:
            yield f"{sources[0]} proposes no headings, so it cannot come first"
        for earlier, stage in zip((None, *self.stages), self.stages, strict=False):
            yield from self._stage_problems(stage, earlier)

    def _stage_problems(self, stage: Stage, earlier: Stage | None) -> Iterator[str]:
        scorer = earlier and (ANY_RANKER if earlier.ranker else earlier.evidence[-1])
        for name in stage.evidence:
            kind = SOURCES[name]
            if kind.reads and (name != stage.evidence[0] or kind.reads != scorer):
                yield f"{name} must open a stage that follows {kind.reads}"
            if kind.is_network and stage in self.cross_fitted:
                yield f"{name} is a network, so the only ranker that may follow it is {BLEND}"
        if stage.ranker == BLEND and (stage is not self.stages[-1] or scorer != ANY_RANKER):
            yield f"{BLEND} must be in the last stage, and follow a ranker"
