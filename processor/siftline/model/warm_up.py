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

_MAIL = f"""Subject: =?utf-8?b?R3LDvMOfZQ==?=\r
Content-Type: multipart/mixed; boundary=part

--part
Content-Type: text/html; charset=utf-8

<style>p {{color: red}}</style>
<p>This mаil takes the rarer ways through the stages: <a href="http://example.org">schön</a>.
--part
Content-Type: text/plain; format=flowed

A line that flows\x20
on, \u202esdrawkcab.
--part
Content-Type: text/plain; charset=latin1
Content-Transfer-Encoding: quoted-printable

Gr=FC=DFe
--part
Content-Transfer-Encoding: base64

RGFtYWdlZA==!
--part
Content-Type: text/html

{"<b>" * 5000}
"""
_NOISE = b"Subject: x\n\n" + b"a\x81\x8d\x90" * 100
_PADDED = b"Subject: x\n\nPadded" + b" " * 30_000 + b"text"
_OFFER, _PROSE = (" ".join(f"{word}{n}" for n in range(200)) for word in ("offer", "prose"))
_LESSONS = [
    *((Document(text=f"{_PROSE} {number}"), "ham") for number in range(12)),
    *((Document(text=f"{_OFFER} {number}"), "spam") for number in range(12)),
    (Document(raw=_MAIL.encode()), "a third class"),
    (Document(raw=_NOISE), None),
    (Document(raw=_PADDED), None),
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
