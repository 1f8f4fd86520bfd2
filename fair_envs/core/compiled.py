"""The ways in which this project compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


#: Nothing calls a kernel from C, and building that entry point takes time.
_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile and cache. Bounds and divisors go unchecked: validate before calling."""
    return cast(Function, njit(**_OPTIONS)(function))


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates no array, compiled without reference counting, which is most of a call's cost."""
    return cast(Function, njit(**_OPTIONS, _nrt=False)(function))  # type: ignore[call-overload]


def inlined(function: Function) -> Function:
    """For small helpers in a kernel's inner loop, where a call would copy every array's description."""
    return cast(Function, njit(**_OPTIONS, inline="always")(function))
