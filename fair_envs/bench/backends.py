"""Where the work runs: on this machine through joblib, or on a Dask cluster."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from fair_envs.bench.crew import Crew
from fair_envs.core.errors import InputError

CONNECT_SECONDS = 10
#: a method of ``Crew``, and its arguments
Call = tuple[Callable[..., Any], tuple[Any, ...]]


class Backend(Protocol):
    #: whether the user's files have to be sent along
    remote: bool

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Each call's position and answer, as they finish."""

    def close(self) -> None: ...


class Local:
    """joblib's threads only wait, each on a process: its own processes could not be stopped one by one."""

    remote = False

    def __init__(self, jobs: int) -> None:
        self.jobs, self.crew = jobs, Crew()

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        from joblib import Parallel, delayed

        def answer(position: int, call: Call) -> tuple[int, Any]:
            return position, call[0](self.crew, *call[1])

        parallel = Parallel(self.jobs, backend="threading", batch_size=1, return_as="generator_unordered")
        return parallel(delayed(answer)(*each) for each in enumerate(calls))

    def close(self) -> None:
        self.crew.close()


class Cluster:
    """Dask gives a lost worker's calls to another."""

    remote = True

    def __init__(self, address: str, say: Callable[[str], None]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('--scheduler needs Dask. Install it with: pip install "fair-envs[cluster]"') from None
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}: {error}. Start one with: dask scheduler"
            ) from None
        self.run_id = uuid.uuid4().hex
        if not self.client.nthreads():
            say(f"Waiting for a worker to join {address}.")

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        from distributed import as_completed

        futures = [
            self.client.submit(
                _OnWorker(self.run_id, position, call), key=f"bench-{uuid.uuid4().hex}", priority=-position
            )
            for position, call in enumerate(calls)
        ]
        finished = as_completed(futures, loop=self.client.loop)
        futures.clear()  # so that the cluster can forget each answer once we have it
        return (future.result() for future in finished)

    def close(self) -> None:
        try:
            self.client.run(_dismiss, self.run_id, on_error="ignore")
        finally:
            self.client.close()


#: on a Dask worker: run -> its processes there
_crews: dict[str, Crew] = {}


class _OnWorker:
    """An object, since Dask would look inside plain arguments for tasks and keys."""

    def __init__(self, run_id: str, position: int, call: Call) -> None:
        self.run_id, self.position, self.call = run_id, position, call

    def __call__(self) -> tuple[int, Any]:
        method, arguments = self.call
        return self.position, method(_crews.setdefault(self.run_id, Crew()), *arguments)


def _dismiss(run_id: str) -> None:
    if crew := _crews.pop(run_id, None):
        crew.close()
