"""Mails that make the stages load all their kernels."""

from siftline.documents import Document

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

SAMPLES = [Document(raw=raw) for raw in (_MAIL.encode(), _NOISE, _PADDED)]
