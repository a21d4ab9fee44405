"""The sources and rankers that a recipe or a model folder can name, and what each can do.

They are declared here, and imported only when used, because some need PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from meshmark.errors import MeshmarkError

if TYPE_CHECKING:
    from meshmark.evidence.base import Evidence

FIRST_STAGE_RANKER = "sieve"  # its name in settings and in stored models
BLEND = "blend"  # the ranker that is tuned on the validation articles
ANY_RANKER = "a ranker"


class SourceKind(NamedTuple):
    place: str  # module:class
    proposes: bool = True  # headings of its own, beside scoring those that it is given
    # It must open a stage, and reads the scores that this source, or ANY_RANKER, gave before it.
    reads: str = ""
    # It trains in a loop of its own, in the calling process, and is too slow to be cross-fitted.
    is_network: bool = False


SOURCES = {
    "lexical": SourceKind("evidence.lexical:Lexical"),
    "overlap": SourceKind("evidence.overlap:Overlap"),
    "association": SourceKind("evidence.association:Association"),
    "linear": SourceKind("evidence.linear:Linear"),
    "concepts": SourceKind("evidence.concepts:MappedHeadings"),
    "keywords": SourceKind("evidence.keywords:Keywords"),
    "prior": SourceKind("evidence.prior:Prior", proposes=False),
    "profile": SourceKind("evidence.profile:Profile", proposes=False),
    "embedding": SourceKind("evidence.embedding:Embedding", proposes=False),
    "context": SourceKind("evidence.context:Context", proposes=False, reads=ANY_RANKER),
    "neighbours": SourceKind("evidence.neighbours:Neighbours"),
    "dense": SourceKind("evidence.neighbours:Dense"),
    "rules": SourceKind("evidence.rules:Rules", reads="neighbours"),
    "lstm": SourceKind("neural.lstm:LstmAttention", is_network=True),
    "bert": SourceKind("neural.bert:BertAttention", is_network=True),
    "graph": SourceKind("neural.graph:Graph", is_network=True),
}
RANKERS = {
    FIRST_STAGE_RANKER: "ranking.network:Network",
    "ranker": "ranking.network:Network",
    "lambdamart": "ranking.lambdamart:LambdaMart",
    BLEND: "ranking.blend:Blend",
}


def evidence_class(name: str) -> type["Evidence"]:
    """Import and return the class of the source with this name."""
    return _imported(name, SOURCES[name].place)


def ranker_class(name: str) -> Any:
    """Import and return the class of the ranker with this name."""
    return _imported(name, RANKERS[name])


def _imported(name: str, place: str) -> Any:
    module, _, attribute = place.partition(":")
    try:
        return getattr(import_module(f"meshmark.{module}"), attribute)
    except ModuleNotFoundError as error:
        raise MeshmarkError(
            f"{name} needs {error.name}, which comes with the neural extra: "
            'run pip install ".[neural]" in a copy of meshmark\'s source'
        ) from None
