"""Settings of the allocator and the garbage collector.

They act on the whole process, so only the `siftline` command changes them. A program that uses
Siftline as a library keeps its own.
"""

import ctypes
import gc
import sys
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_START_UP_THRESHOLD, _USUAL_THRESHOLD = 500_000, 700


def begin_start_up() -> None:
    """Keep the collector from walking what is being imported again and again."""
    gc.set_threshold(_START_UP_THRESHOLD)


def end_start_up() -> None:
    """Prepare for a long run. Call it once the libraries and kernels are loaded."""
    gc.collect()
    gc.freeze()  # else each full collection walks numba's objects, and documents wait
    gc.set_threshold(_USUAL_THRESHOLD)
    release_large_blocks()


def release_large_blocks() -> None:
    """Make glibc give freed model tables back. By default it keeps blocks of up to 32 MB."""
    _glibc("mallopt", _M_MMAP_THRESHOLD, 4 * 2**20)
    _glibc("mallopt", _M_TRIM_THRESHOLD, 16 * 2**20)


def keep_large_blocks() -> None:
    """Make glibc keep one batch's memory for the next. Each new page costs a microsecond."""
    _glibc("mallopt", _M_MMAP_THRESHOLD, 32 * 2**20)
    _glibc("mallopt", _M_TRIM_THRESHOLD, 128 * 2**20)


@cache
def expect_large_batches() -> None:
    """Free one large block, untouched. Changes no setting, so it suits a library too.

    By default glibc keeps twice as much free memory as the largest block that it has seen freed.
    With less, each batch would give its pages back, and the next would spend a tenth on new ones.
    """
    bytes(31 * 2**20)  # it takes no notice of a block of 32 MB or more


def skip_last_collection() -> None:
    """Sweeping numba's objects on the way out would take a tenth of a short run."""
    gc.freeze()


def release_unused() -> None:
    """Free what earlier models and large records left behind. Changes no setting."""
    gc.collect()  # the stages of earlier models hold their tables in reference cycles
    _glibc("malloc_trim", 0)


def _glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
