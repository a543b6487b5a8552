"""Runs the stages on threads for documents that would hold up other clients."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from siftline.config import Config
from siftline.contract.batch import Batch
from siftline.documents import Document
from siftline.jit.text import holds_any
from siftline.pipeline import Pipeline
from siftline.runtime.background import in_background

THREADS = 4
QUICK_BYTES, LARGE_BYTES = 2**16, 2**22
# Threads cost several times the CPU, so a short stall of the machine must soon be forgiven.
SLOW_SECONDS, WARY_FACTOR = 0.25, 10
# How the files begin that take long to read: PDF, Word ("PK\3\4"), and whatever is uuencoded.
# In base64, PDF at its three offsets, and then Word, TNEF, RTF and signed mail.
_FILES = b"%PDF-\0\x03\0\nbegin \0"
_ENCODED_FILES = b"JVBER\0VQREY\0lUERG\0UEsDB\0eJ8+I\0e1xydG\0\nMI\0"
_BASE64 = b"ase64\0ASE64\0"

Result = TypeVar("Result")


async def on_thread(work: Callable[[], Result]) -> Result:
    # Shielded, since the thread cannot be stopped and must find its future still open.
    return await asyncio.shield(asyncio.wrap_future(in_background(work)))


class Preparer:
    """Handing a small mail to a thread costs as much as scoring it, so those are not sent here.

    Stages are not safe for two threads, so each thread has a pipeline of its own.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._idle: list[Pipeline] = []
        self._threads = asyncio.Semaphore(THREADS)
        self._large = asyncio.Lock()  # one at a time, which bounds the memory
        self._wary_until = 0.0

    def is_quick(self, document: Document) -> bool:
        """Whether it is small and seems to hold no file. `note_time` catches a disguised one."""
        if document.size > QUICK_BYTES or time.monotonic() < self._wary_until:
            return False
        raw = document.raw or b""
        return not holds_any(raw, _FILES + _ENCODED_FILES if holds_any(raw, _BASE64) else _FILES)

    def note_time(self, seconds: float) -> None:
        """If quick documents took long, as with a slow plugin, trust none for a while."""
        if seconds > SLOW_SECONDS:
            self._wary_until = time.monotonic() + WARY_FACTOR * seconds

    @asynccontextmanager
    async def prepared(
        self, documents: Sequence[Document], explain: bool
    ) -> AsyncIterator[tuple[Batch, dict[str, float]]]:
        """The batch as the learning stages need it, and the seconds that each stage took."""
        async with AsyncExitStack() as held:
            if sum(each.size for each in documents) > LARGE_BYTES:
                await held.enter_async_context(self._large)
            await held.enter_async_context(self._threads)
            pipeline = self._idle.pop() if self._idle else await on_thread(self._new_pipeline)
            pipeline.seconds = dict.fromkeys(pipeline.seconds, 0.0)
            try:
                batch = await on_thread(lambda: pipeline.prepare(documents, explain))
            except Exception:  # but not if cancelled: then the thread still uses the pipeline
                self._idle.append(pipeline)
                raise
            held.callback(self._idle.append, pipeline)
            yield batch, pipeline.seconds

    def _new_pipeline(self) -> Pipeline:
        return Pipeline(self._config)
