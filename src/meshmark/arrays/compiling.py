"""Compiling kernels with Numba, and keeping them for the next run."""

import getpass
import logging
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config
# Free of the GIL, so that threads index batches side by side.
_compile = numba.njit(nogil=True, fastmath=True, error_model="numpy")


def kernel(function: Function) -> Function:
    """Compile a function when it is first called, and cache it on disk where that can be done."""
    compiled: Any = _compile(function)
    if not _config.DISABLE_JIT and (cache := _cache_for(function)):
        compiled._cache = cache  # what `cache=True` does, with Numba's own class
    return cast(Function, compiled)


class _Cache(FunctionCache):
    """Loads machine code without first importing Numba's whole compiler, and SciPy with it."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _cache_for(function: Callable[..., Any]) -> _Cache | None:
    with suppress(RuntimeError):  # neither the installation nor the home folder can be written
        return _Cache(function)
    with suppress(RuntimeError, OSError, KeyError):
        _config.CACHE_DIR = str(_private_folder())
        return _Cache(function)
    return None


def _private_folder() -> Path:
    """A temporary folder that only this user can write to, since what is cached there is run."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    folder = Path(tempfile.gettempdir(), f"meshmark-kernels-{user}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    is_own = not hasattr(os, "getuid") or (found.st_uid == user and not found.st_mode & 0o077)
    if not (stat.S_ISDIR(found.st_mode) and is_own):
        raise PermissionError(f"{folder} is not private")
    return folder


class _FirstRun(event.Listener):
    """Says once why nothing seems to happen."""

    said = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.said and dispatcher.__module__.startswith("meshmark."):
            self.said = True
            is_kept = isinstance(dispatcher._cache, _Cache)
            how_often = "once only" if is_kept else "on each run, as no folder can be written"
            logging.getLogger("meshmark").warning(f"Compiling for this machine, {how_often}.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRun())
