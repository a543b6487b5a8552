"""What the readers yield."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from siftline.documents import MAX_DOCUMENT_BYTES, Document
from siftline.errors import InputError


class Entry(Struct, gc=False):
    """A document, where it was found ("file:line", for errors), and its canonical label."""

    document: Document
    place: str
    label: str | None = None
    by: str | None = None


def in_batches(
    entries: Iterable[Entry], rows: int = 512, size: int = 8 * 2**20
) -> Iterator[list[Entry]]:
    """Lists of at most `rows` entries and `size` bytes; a larger document goes alone."""
    batch: list[Entry] = []
    held = 0
    for entry in entries:
        length = len(entry.document.raw or entry.document.text or "")
        if batch and (len(batch) == rows or held + length > size):
            yield batch
            batch, held = [], 0
        batch.append(entry)
        held += length
    if batch:
        yield batch


def too_large(place: str) -> InputError:
    return InputError(f"{place}: the document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
