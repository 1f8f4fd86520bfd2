"""The line between the grader and a submission's process.

Calls go out pickled. Answers come back as lines of JSON, which can run no code in the grader. A class takes millions
of round trips, each on a processor that has just switched process, so every Python call on the way counts.
"""

import json
import pickle
from typing import IO, Any

import numpy as np

MAX_ANSWER_BYTES = 2**16


def pack(observation: np.ndarray, reward: float, info: dict[str, Any]) -> tuple[Any, ...]:
    """A step in built-in types, which pickle several times as fast as arrays do."""
    scalars, arrays = {}, []
    for key, value in info.items():
        if type(value) is np.ndarray:
            arrays.append((key, value.shape, value.dtype.char, bytearray(value.data)))
            value = None
        scalars[key] = value
    return (observation.shape, observation.dtype.char, bytearray(observation.data)), reward, scalars, arrays


def unpack(
    observation: Any, reward: float, info: dict[str, Any], arrays: Any
) -> tuple[np.ndarray, float, dict[str, Any]]:
    for key, shape, kind, content in arrays:
        info[key] = np.ndarray(shape, kind, content)
    return np.ndarray(*observation), reward, info


def exchange(requests: IO[bytes], replies: IO[bytes], call: Any) -> Any:
    """Send a call and return its answer, or ``None`` for nonsense."""
    requests.write(pickle.dumps(call, protocol=5))
    requests.flush()
    answer = replies.readline(MAX_ANSWER_BYTES)
    if len(answer) == MAX_ANSWER_BYTES:
        return None
    if not answer.endswith(b"\n"):
        raise EOFError
    try:
        return json.loads(answer) if answer.startswith(b"{") else {"action": int(answer)}
    except (ValueError, RecursionError):
        return None


def encode_answer(answer: dict[str, Any]) -> bytes:
    """The usual answer, a whole-number action, goes as its digits."""
    action = answer.get("action")
    if len(answer) == 1 and (type(action) is int or isinstance(action, np.integer)):
        return b"%d\n" % action
    return f"{_encode(answer)}\n".encode("ascii")


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"act() must return an action made of numbers, not a {type(value).__name__}")
    return value.tolist()


_encode = json.JSONEncoder(default=_plain).encode
