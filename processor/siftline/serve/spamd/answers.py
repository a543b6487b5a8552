"""What each verb does, and its reply."""

from siftline.documents import Document
from siftline.errors import ConfigError
from siftline.serve.service import Service
from siftline.serve.spamd.rating import REQUIRED, rate, report
from siftline.serve.spamd.request import Code, RefusalError, Request
from siftline.serve.spamd.tagging import tag, through_header

_OK = b"SPAMD/1.1 0 EX_OK\r\n"


async def answer(service: Service, request: Request, mail: bytes) -> bytes:
    """The whole reply. Raises RefusalError, and what the service raises."""
    verb = request.verb
    if verb == "PING":
        return b"SPAMD/1.5 0 PONG\r\n"
    if verb == "SKIP":
        return b""
    if verb == "TELL":
        return await _tell(service, request.headers, Document(raw=mail))

    try:
        verdict = await service.classify(Document(raw=mail), explain=verb.startswith("REPORT"))
    except ConfigError:  # the pipeline cannot explain, which a report can do without
        verdict = await service.classify(Document(raw=mail))
    rating = rate(verdict, service.replica.model.judge.threshold("spam"))
    spam = f"Spam: {rating.is_spam} ; {rating.score:.1f} / {REQUIRED}\r\n".encode()
    if verb == "CHECK":
        return b"%s%s\r\n" % (_OK, spam)
    if verb == "PROCESS":
        body = tag(mail, rating)
    elif verb == "HEADERS":
        body = tag(through_header(mail), rating)
    elif verb == "SYMBOLS":
        body = rating.symbol.encode() + (b"\r\n" if request.minor < 3 else b"")
    else:
        body = report(verdict, rating).encode() if verb == "REPORT" or rating.is_spam else b""

    # Before version 1.3 a reply has one header at most. Exim still asks that way.
    length = b"Content-length: %d\r\n" % len(body)
    if request.minor >= 3:
        return b"".join((_OK, length, spam, b"\r\n", body))
    if verb not in ("PROCESS", "HEADERS"):
        return b"".join((_OK, spam, b"\r\n", body))
    if request.minor == 2:
        return b"".join((_OK, length, b"\r\n", body))
    return b"SPAMD/1.0 0 EX_OK\r\n" + body


async def _tell(service: Service, headers: dict[str, str], document: Document) -> bytes:
    """Replies once the change is durable. There is no `remote` database to report to."""
    learn, forget = ("local" in headers.get(name, "").lower() for name in ("set", "remove"))
    by, done = headers.get("user", ""), b""
    if learn and forget:
        raise RefusalError(Code.EX_PROTOCOL, "TELL cannot both set and remove local")
    if learn:
        label = headers.get("message-class", "").lower()
        if label not in ("spam", "ham"):
            raise RefusalError(Code.EX_PROTOCOL, "Message-class must be spam or ham")
        if await service.teach(document, label, by) != "repeat":
            done = b"DidSet: local\r\n"
    elif forget and await service.forget(document, by):
        done = b"DidRemove: local\r\n"
    return b"%s%s\r\n" % (_OK, done)
