"""JSON as bytes, through a library that is several times as fast as the standard one."""

from typing import Any

from msgspec import DecodeError, json

from meshmark.article import is_missing


def _plain(value: Any) -> Any:
    """For NumPy's numbers, and for what a data frame may hold that JSON has no type for."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if is_missing(value) else "".join(str(value))  # a plain string, not a subclass


dumps = json.Encoder(enc_hook=_plain).encode


def loads(text: bytes | str) -> Any:
    """Return the value in a JSON text, or raise ValueError."""
    try:
        return json.decode(text)
    except (DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def indented(value: Any) -> bytes:
    """Return a value as the content of a file that people may read."""
    return json.format(dumps(value), indent=2) + b"\n"


def minified(text: bytes) -> bytes:
    """Return a JSON text without its spaces and line ends, and otherwise as it is spelt."""
    return json.format(text, indent=-1)
