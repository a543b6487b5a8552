"""Work that must not hold up scoring."""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Result = TypeVar("Result")


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Run on a thread that, unlike an executor's, cannot keep the process from ending."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="siftline-replica", daemon=True).start()
    return future


def read_ahead(items: Iterator[Result]) -> Generator[Result, None, None]:
    """The items, each fetched on a thread while the caller works on the one before."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(items, 1))
        while fetched := coming.result():
            coming = thread.submit(list, islice(items, 1))
            yield from fetched
