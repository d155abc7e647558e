"""Decorators that compile functions with Numba, and keep their signatures for the type checker."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiles a function that Python calls. It releases the GIL, and its machine code is kept on disk."""
    dispatcher = _compile(function, nogil=True)
    dispatcher._cache = _callee_aware_cache(function)
    return cast(F, dispatcher)


def subroutine(function: F) -> F:
    """Compiles a function that only kernels call. It can't allocate, and so spends nothing on reference counts."""
    return cast(F, _compile(function, no_cpython_wrapper=True, _nrt=False))


def inlined(function: F) -> F:
    """A subroutine that is small and hot enough to be copied into each caller."""
    return cast(F, _compile(function, no_cpython_wrapper=True, _nrt=False, forceinline=True))


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def _callee_aware_cache(function: Callable[..., Any]) -> Any:
    """Numba watches only a kernel's own file. This also watches the files that it imports functions from."""
    disk_cache = cast(Any, FunctionCache)(function)
    disk_cache._cache_file._source_stamp = _source_digest(function.__module__)
    return disk_cache


@cache
def _source_digest(name: str) -> str:
    module, package = sys.modules[name], name.partition(".")[0]
    imported = {str(getattr(value, "__module__", "")) for value in vars(module).values() if callable(value)}
    callees = sorted(other for other in imported - {name} if other.startswith(f"{package}."))
    source = Path(str(module.__file__)).read_bytes()
    return hashlib.sha256(source + "".join(map(_source_digest, callees)).encode()).hexdigest()
