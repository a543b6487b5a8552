"""The one way that byte and feature loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk where that is possible.

    A kernel may call only `prefetch` and kernels of its own file: numba does not notice changes in
    another file and would go on running stale code. Pass tables in as arguments for that reason.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(function, **options))


class _CompileNotice(event.Listener):
    """Explains the pause of a first run, once."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said:
            self.said = True
            log.info("Compiling for this machine, for half a minute or so. Later runs are quick.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
