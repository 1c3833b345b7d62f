"""Runs kernels as plain Python while the work is small, and compiled by Numba once it is not.

Kernels and their helpers are functions that Numba can compile and that allocate nothing. Without allocation they
need no reference counts, which threads that share arrays would fight over.
"""

import functools
import hashlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

from treegen import __version__

F = TypeVar("F", bound=Callable[..., Any])

#: Inner-loop steps that the interpreter gets through in the time it takes to load Numba.
PATIENCE = 250_000

_HELPER = {"no_cpython_wrapper": True}
_options: dict[Callable[..., Any], dict[str, bool]] = {}
_lock = threading.Lock()
_steps = 0
_counting = ContextVar("counting", default=True)


def kernel(function: F) -> F:
    """Mark a function that Python calls through `pick`."""
    _options[function] = {"nogil": True, "cache": True}
    return function


def helper(function: F) -> F:
    """Mark a function that only kernels call."""
    _options[function] = _HELPER
    return function


def inline(function: F) -> F:
    """Mark a helper that is called so often that passing its arguments would cost more than its work."""
    _options[function] = _HELPER | {"forceinline": True}
    return function


def worthwhile(steps: float) -> bool:
    """Count `steps` of coming work, and say whether this process has now had enough to repay loading Numba."""
    global _steps
    if _counting.get():
        _steps += int(steps)
    return _steps > PATIENCE


@contextmanager
def without_loading_numba() -> Iterator[None]:
    """For work that is too slight to be the reason to load Numba. Kernels stay compiled if they already are."""
    token = _counting.set(False)
    try:
        yield
    finally:
        _counting.reset(token)


def pick(function: F, steps: float = 0) -> F:
    """The kernel itself or its compiled form, whichever suits `steps` more work. Both give the same results."""
    if not worthwhile(steps):
        return function
    with _lock:
        return cast(F, _compiled(function))


@functools.cache
def _compiled(function: Any) -> Any:
    """A compiled copy of `function` whose calls go to compiled copies in turn."""
    import numba

    _announce_compilation()
    callees = {name: _compiled(callee) for name, callee in _callees(function).items()}
    copy = FunctionType(function.__code__, function.__globals__ | callees)
    options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True} | _options[function]
    if options.get("cache"):
        copy.__qualname__ += "_" + _fingerprint(function)
    try:
        compiled = numba.njit(copy, **options)
    except RuntimeError:  # there is no folder to write a cache to
        return numba.njit(copy, **options | {"cache": False})
    with suppress(AttributeError):  # without these private parts, Numba's own cache serves
        _adapt_cache(compiled._cache)
    return compiled


def _adapt_cache(cache: Any) -> None:
    """Make a cache quicker to read, and harmless if it is damaged or its disk is full.

    Numba's own `load_overload` first sets up the whole compiler, which takes longer than most jobs. Only code that
    allocates needs that. This uses private parts of Numba, so pyproject.toml bounds its version.
    """
    load = cache._load_overload
    save = cache.save_overload
    flush = cache.flush

    def load_or_forget(*arguments: Any) -> Any:
        try:
            return load(*arguments)
        except Exception:  # noqa: BLE001 - a broken pickle can raise anything
            with suppress(OSError):
                flush()
            return None

    def save_if_possible(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    cache.load_overload = load_or_forget
    cache.save_overload = save_if_possible


def _callees(function: Any) -> dict[str, Any]:
    named = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    return {name: value for name, value in named.items() if isinstance(value, FunctionType) and value in _options}


def _fingerprint(function: Any) -> str:
    """A hash of all that compiling freezes into a kernel. Numba's own cache watches only the kernel's file."""
    digest = hashlib.sha256(Path(__file__).read_bytes() + __version__.encode())
    for module in sorted(_modules(function)):
        digest.update(_module_content(module))
    return digest.hexdigest()[:12]


@functools.cache
def _modules(function: Any) -> frozenset[str]:
    """The modules of a function and of all that it calls."""
    return frozenset([function.__module__]).union(*map(_modules, _callees(function).values()))


@functools.cache
def _module_content(name: str) -> bytes:
    """A module's source, and the constants and named tuples that it may have imported from others."""
    module = sys.modules[name]
    facts = [
        (key, getattr(value, "_fields", value))
        for key, value in vars(module).items()
        if isinstance(value, int | float) or (isinstance(value, type) and hasattr(value, "_fields"))
    ]
    return Path(str(module.__file__)).read_bytes() + repr(facts).encode()


@functools.cache
def _announce_compilation() -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, started: Any) -> None:
            if not self.said and started.data["dispatcher"].py_func.__module__.startswith("treegen."):
                self.said = True
                logging.getLogger(__name__).warning("compiling kernels; later runs reuse them")

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
