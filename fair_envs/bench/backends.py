"""Where the work runs, and the backend for this machine."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from fair_envs.bench.pool import ProcessPool

#: a method of ``ProcessPool``, and its arguments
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
        self.jobs, self.pool = jobs, ProcessPool()

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        from joblib import Parallel, delayed

        def answer(position: int, call: Call) -> tuple[int, Any]:
            return position, call[0](self.pool, *call[1])

        parallel = Parallel(self.jobs, backend="threading", batch_size=1, return_as="generator_unordered")
        return parallel(delayed(answer)(*each) for each in enumerate(calls))

    def close(self) -> None:
        self.pool.close()
