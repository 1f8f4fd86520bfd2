"""The processes in which several submissions are marked at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue
from typing import Any

from fair_envs.core.errors import InputError
from fair_envs.core.seeds import REPEATABLE_ENVIRONMENT
from fair_envs.course.marks import Grade
from fair_envs.course.submissions import Submission
from fair_envs.evaluation import supervised


class MarkingJobs:
    """A thread for each job, which unpacks a submission and then waits on one of the processes."""

    def __init__(self, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs)
        self._processes = [supervised.Interpreter(REPEATABLE_ENVIRONMENT) for _ in range(jobs)]
        self._idle: SimpleQueue[supervised.Interpreter] = SimpleQueue()
        for process in self._processes:
            self._idle.put(process)

    def map(
        self, mark: Callable[[Submission], Grade], submissions: Sequence[Submission], on_marked: Callable[[], None]
    ) -> list[Grade]:
        futures = [self._threads.submit(mark, submission) for submission in submissions]
        for future in as_completed(futures):
            future.result()
            on_marked()
        return [future.result() for future in futures]

    def call(self, function: Callable[..., Grade], student: str, *arguments: Any) -> Grade:
        process = self._idle.get()
        try:
            return process.call(function, student, *arguments, seconds=None)
        except supervised.Stopped:
            # It runs no student's code, so its death must not become a student's zero.
            raise InputError(
                f"The grader's own process died while marking {student}. Is memory short? Try fewer --jobs."
            ) from None
        finally:
            self._idle.put(process)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.stop()
        self._threads.shutdown()
