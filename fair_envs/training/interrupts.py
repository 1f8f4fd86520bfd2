"""Ctrl-C, and the SIGTERM with which a cluster ends a job."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn


class Terminated(KeyboardInterrupt):
    """SIGTERM, to be handled as Ctrl-C is."""


@contextmanager
def _handled(numbers: list[signal.Signals], handler: Callable[[int, Any], None]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handler) for number in numbers if in_main_thread}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


@contextmanager
def termination_raises() -> Iterator[None]:
    def terminate(*_: Any) -> NoReturn:
        raise Terminated

    with _handled([signal.SIGTERM], terminate):
        yield


@contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Signals are collected in the list, and take effect on leaving: never within an update or a write."""
    received: list[int] = []
    with _handled([signal.SIGINT, signal.SIGTERM], lambda number, _: received.append(number)):
        yield received
    if signal.SIGTERM in received:
        signal.raise_signal(signal.SIGTERM)
    if received:
        raise KeyboardInterrupt
