"""Typed settings: frozen dataclasses whose fields can be set from text or JSON."""

import math
import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, get_origin, get_type_hints

from annotated_types import Gt, Lt

from meshmark.errors import MeshmarkError

Count = Annotated[int, Gt(0)]
Positive = Annotated[float, Gt(0)]
Share = Annotated[float, Lt(1)]


def configure(kind: type, part: str, values: Mapping[str, object]) -> Any:
    """Return the settings of one part, with the given fields changed and checked."""
    from pydantic import TypeAdapter, ValidationError  # which plain indexing can do without

    hints = get_type_hints(kind)
    if unknown := [name for name in values if name not in hints]:
        known = ", ".join(hints) or "none"
        raise MeshmarkError(f"{part} has no setting {unknown[0]!r}; it has {known}")
    try:
        given = {name: _as_typed(value, hints[name]) for name, value in values.items()}
        settings: Any = TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise MeshmarkError(f"{part}.{name} cannot be {values[name]!r}: {first['msg']}") from None
    for name in (field.name for field in fields(kind)):
        value = getattr(settings, name)
        if isinstance(value, int | float) and not 0 <= value < math.inf:
            raise MeshmarkError(f"{part}.{name} cannot be {value!r}: it must be a number from 0 up")
    return settings


def _as_typed(value: object, hint: Any) -> object:
    """Understand what is typed for nothing and for a list, as `none` and `256,128`."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str) and get_origin(hint) is tuple:
        return value.replace(",", " ").split()
    return None if isinstance(value, str) and value.lower() in ("none", "null") else value
