"""Decorators that compile functions with Numba, and keep their signatures for the type checker."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

_compiled_modules: set[str] = set()


def kernel(function: F) -> F:
    """Compiles a function that Python calls. It releases the GIL, and its machine code is kept on disk."""
    _compiled_modules.add(function.__module__)
    dispatcher = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    dispatcher._cache = _CalleeAwareCache(function)
    return cast(F, dispatcher)


def subroutine(function: F) -> F:
    """Compiles a function that only kernels call. It can't allocate, and so spends nothing on reference counts."""
    return _without_wrappers(function)


def inlined(function: F) -> F:
    """A subroutine that is small and hot enough to be copied into each caller."""
    return _without_wrappers(function, forceinline=True)


def reassociated(function: F) -> F:
    """A subroutine whose sums may be regrouped to vectorise them. On one machine the grouping never changes."""
    return _without_wrappers(function, fastmath={"reassoc", "contract"})


def _without_wrappers(function: F, **options: object) -> F:
    _compiled_modules.add(function.__module__)
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, njit(error_model="numpy", **options)(function))


class _CalleeAwareCache(FunctionCache):  # type: ignore[misc]
    """Numba watches only a kernel's own file. This also watches the files of the compiled code that it imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _source_digest(function.__module__)


@cache
def _source_digest(name: str) -> str:
    module = sys.modules[name]
    imported = {getattr(value, "__module__", "") for value in vars(module).values() if callable(value)}
    callees = sorted(imported & _compiled_modules - {name})
    sources = Path(__file__).read_bytes() + Path(str(module.__file__)).read_bytes()
    return hashlib.sha256(sources + "".join(map(_source_digest, callees)).encode()).hexdigest()
