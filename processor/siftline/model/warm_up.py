"""Loads or compiles the kernels ahead of time, so that no document has to wait for that."""

from contextlib import suppress

import numpy as np

from siftline.config import Config
from siftline.documents import Document
from siftline.jit.text import holds_any
from siftline.journal.recent import last_at_most
from siftline.mime.header import HEAD_NAMES
from siftline.mime.stored import next_from_line, survey_mail
from siftline.model import Model
from siftline.pipeline.samples import SAMPLES

_OFFER, _PROSE = (" ".join(f"{word}{n}" for n in range(200)) for word in ("offer", "prose"))
_LESSONS = [
    *((Document(text=f"{_PROSE} {number}"), "ham") for number in range(12)),
    *((Document(text=f"{_OFFER} {number}"), "spam") for number in range(12)),
    *zip(SAMPLES, ["a third class", None, None], strict=True),
    (Document(text=f"{_PROSE} " * 30 + _OFFER), None),  # a passage decides
]


def prime(config: Config) -> None:
    """Score and learn on a scratch model, before a long run opens its own. Blocks.

    A faulty plugin is left for real work to find.
    """
    with suppress(Exception):
        model = Model(config)
        documents, labels = zip(*_LESSONS, strict=True)
        model.learn(documents, labels, by="somebody")
        model.classify(documents[-4:], explain=True)
        _ = model.authors
        # The kernels that run outside the stages.
        holds_any(b"", b"")
        last_at_most(np.zeros(1, np.uint64), np.zeros(1, np.uint64))
        survey_mail(bytearray(), next_from_line(bytearray(), 0), HEAD_NAMES)
