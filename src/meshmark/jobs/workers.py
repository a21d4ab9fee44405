"""Running one list of tasks on threads, on processes or on a Dask cluster.

A task is a function of a module with small arguments. It takes its data from files and leaves its
result in one that appears whole or not at all, so running it twice does no harm. That is all that
it takes to survive a lost worker.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import closing, contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from meshmark.errors import MeshmarkError
from meshmark.jobs.local import cores, map_in_order, single_threaded_blas

if TYPE_CHECKING:
    from distributed import Client

Result = TypeVar("Result")
Task = Callable[[], Result]

_CONNECT_SECONDS = 15
_LOST = "a worker was killed, perhaps for lack of memory; repeat the command to go on"


class Workers(Protocol):
    def run(self, tasks: Iterable[Task[Result]], shared: Path) -> Iterator[Result]:
        """The tasks' results, in any order. `shared` is a folder that every worker must see."""


class Threads:
    """For tasks that spend their time in kernels, and can share their data."""

    def __init__(self, count: int) -> None:
        self._count = count

    def run(self, tasks: Iterable[Task[Result]], shared: Path) -> Iterator[Result]:
        return map_in_order(_call, tasks, self._count)


class Processes:
    """For tasks that parse files, which holds the GIL."""

    def run(self, tasks: Iterable[Task[Result]], shared: Path) -> Iterator[Result]:
        # Unlike the standard library's, these processes do not run the caller's script again.
        import loky

        waiting = list(tasks)
        count = min(cores(), len(waiting))
        if count < 2:
            yield from map(_call, waiting)
            return
        pool = loky.ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),))
        remaining = iter(waiting)
        try:
            running = {pool.submit(_call, task) for task in islice(remaining, 2 * count)}
            while running:
                done, running = futures.wait(running, return_when=futures.FIRST_COMPLETED)
                yield from (future.result() for future in done)
                running |= {pool.submit(_call, task) for task in islice(remaining, len(done))}
        except loky.BrokenProcessPool:
            raise MeshmarkError(_LOST) from None
        finally:
            pool.shutdown(kill_workers=True)


class Cluster:
    """Dask's workers. The task of one that dies is given to another."""

    def __init__(self, client: "Client") -> None:
        self._client = client

    def run(self, tasks: Iterable[Task[Result]], shared: Path) -> Iterator[Result]:
        from distributed import KilledWorker, as_completed

        own = version("meshmark")
        submitted = [
            self._client.submit(_call_there, task, shared.resolve(), own, pure=False)
            for task in tasks
        ]
        try:
            yield from (future.result() for future in as_completed(submitted, self._client.loop))
        except KilledWorker:
            raise MeshmarkError(_LOST) from None
        except (futures.CancelledError, TimeoutError) as error:
            raise MeshmarkError(f"lost the cluster ({error}); repeat the command") from None
        finally:
            if self._client.status == "running":
                self._client.cancel(submitted)


@contextmanager
def workers_at(address: str | None) -> Iterator[Cluster | None]:
    """The cluster whose scheduler has this address, if one is given."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise MeshmarkError(
            'a cluster needs Dask: run pip install ".[cluster]" in a copy of meshmark\'s source'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MeshmarkError(f"cannot reach a Dask scheduler at {address} ({error})") from None
    with closing(client):
        client.forward_logging("meshmark")
        yield Cluster(client)


def _call(task: Task[Result]) -> Result:
    with single_threaded_blas():
        return task()


def _call_there(task: Task[Any], shared: Path, release: str) -> Any:
    if version("meshmark") != release:
        raise MeshmarkError(f"a worker has meshmark {version('meshmark')}, not {release}")
    if not shared.is_dir():
        raise MeshmarkError(f"a worker cannot see {shared}; all must share one file system")
    return _call(task)


def _follow(parent: int) -> None:
    """End this worker with its parent, or a killed run would go on writing beside the next."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
