"""Running one list of tasks on threads, on processes or on a Dask cluster.

A task is a function of a module with small arguments. It takes its data from files and leaves its
result in one that appears whole or not at all, so running it twice does no harm. That is all that
it takes to survive a lost worker.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from meshmark.errors import MeshmarkError
from meshmark.jobs.local import cores, single_threaded_blas

if TYPE_CHECKING:
    from distributed import Client

Result = TypeVar("Result")
Task = Callable[..., Result]

_CONNECT_SECONDS = 15
_LOST = "a worker was killed, perhaps for lack of memory; repeat the command to go on"


class Workers(Protocol):
    def run(self, tasks: Iterable[Task[Result]], folder: Path, *shared: object) -> Iterator[Result]:
        """Yield the tasks' results in any order. Every worker must see `folder`.

        Each task is called with the `shared` objects, of which a process keeps one copy if it can.
        """


class Threads:
    """For tasks that spend their time in kernels, and can share their data."""

    def __init__(self, count: int) -> None:
        self._count = count

    def run(self, tasks: Iterable[Task[Result]], folder: Path, *shared: object) -> Iterator[Result]:
        pool = futures.ThreadPoolExecutor(self._count)
        try:
            submitted = [pool.submit(_call, task, *shared) for task in tasks]
            yield from (future.result() for future in futures.as_completed(submitted))
        finally:
            pool.shutdown(cancel_futures=True)


class Processes:
    """For tasks that parse files, which holds the GIL."""

    def run(self, tasks: Iterable[Task[Result]], folder: Path, *shared: object) -> Iterator[Result]:
        # Unlike the standard library's, these processes do not run the caller's script again.
        import loky

        waiting = list(tasks)
        count = min(cores(), len(waiting))
        if count < 2:
            yield from (_call(task, *shared) for task in waiting)
            return
        watched, held = loky.backend.get_context().Pipe(duplex=False)
        pool = loky.ProcessPoolExecutor(count, initializer=_follow, initargs=(watched,))
        remaining = iter(waiting)
        try:
            running = {pool.submit(_call, task, *shared) for task in islice(remaining, 2 * count)}
            while running:
                done, running = futures.wait(running, return_when=futures.FIRST_COMPLETED)
                yield from (future.result() for future in done)
                running |= {
                    pool.submit(_call, task, *shared) for task in islice(remaining, len(done))
                }
        except loky.BrokenProcessPool:
            raise MeshmarkError(_LOST) from None
        finally:
            pool.shutdown(kill_workers=True)
            held.close()
            watched.close()


class Cluster:
    """Dask's workers. The task of one that dies is given to another."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._sent: dict[object, Any] = {}  # the workers hold these until the client closes

    def run(self, tasks: Iterable[Task[Result]], folder: Path, *shared: object) -> Iterator[Result]:
        from distributed import KilledWorker, as_completed

        own = version("meshmark")
        for value in shared:
            if value not in self._sent:
                self._sent[value] = self._client.submit(_itself, value, pure=False)
        sent = [self._sent[value] for value in shared]
        submitted = [
            self._client.submit(_call_there, task, folder.resolve(), own, *sent, pure=False)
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


def _itself(value: object) -> object:
    return value


def _call(task: Task[Result], *shared: object) -> Result:
    with single_threaded_blas():
        return task(*shared)


def _call_there(task: Task[Any], folder: Path, release: str, *shared: object) -> Any:
    if version("meshmark") != release:
        raise MeshmarkError(f"a worker has meshmark {version('meshmark')}, not {release}")
    if not folder.is_dir():
        raise MeshmarkError(f"a worker cannot see {folder}; all must share one file system")
    return _call(task, *shared)


def _follow(parent: Connection) -> None:
    """End this worker with its parent, or a killed run would go on writing beside the next.

    The parent never writes to the pipe. Every system closes its end when the parent is gone.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):
            parent.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
