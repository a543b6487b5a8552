"""The one way that byte and feature loops are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from siftline.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Without the last two, a kernel that an inline step calls would become such a step itself.
_KERNEL_OPTIONS: dict[str, Any] = _OPTIONS | {"nogil": True, "_nrt": True, "forceinline": False}

log = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk where that is possible."""
    compiled: Any = numba.njit(function, **_KERNEL_OPTIONS)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = KernelCache(function, _KERNEL_OPTIONS)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A step of kernels that costs no call. It may neither make nor return an array."""
    register: Any = register_jitable
    return cast(Function, register(forceinline=True, _nrt=False, **_OPTIONS)(function))


class _CompileNotice(event.Listener):
    """Explains the pause of a first run, once."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said:
            self.said = True
            log.info("Compiling for this machine, for about a minute. Later runs are quick.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
