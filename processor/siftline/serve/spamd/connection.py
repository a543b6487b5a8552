"""One connection: gathers a request within the limits, answers it and closes."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

from siftline.config.spamd import SpamdOptions
from siftline.errors import InputError, StateError
from siftline.serve.service import Service
from siftline.serve.spamd.access import is_allowed
from siftline.serve.spamd.answers import answer
from siftline.serve.spamd.request import Code, RefusalError, Request, inflate, parse_head

log = logging.getLogger(__name__)


@dataclass
class Shared:
    """What the connections of one server have in common."""

    service: Service
    options: SpamdOptions
    connections: set["Connection"] = field(default_factory=set)
    held: int = 0
    """Bytes of mail in all connections."""
    # asyncio would otherwise allocate 256 KiB for each read.
    scratch: memoryview = field(default_factory=lambda: memoryview(bytearray(2**18)))


class Connection(asyncio.BufferedProtocol):
    _transport: asyncio.Transport

    def __init__(self, shared: Shared) -> None:
        self._shared, self._options = shared, shared.options
        self._received = bytearray()
        self._request: Request | None = None
        self._held = 0
        self._reading = self._open = self._client_may_send = True
        self._work: asyncio.Task[None] | None = None
        self._since = time.monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        peer, most = transport.get_extra_info("peername"), self._options.max_connections
        if not is_allowed(peer, self._options.allow):
            self._refuse(RefusalError(Code.EX_NOPERM, "the client is in no allowed network"))
        elif len(self._shared.connections) >= most:
            self._refuse(RefusalError(Code.EX_TEMPFAIL, f"over {most} connections are open"))
        else:
            self._shared.connections.add(self)
            return
        transport.close()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._shared.scratch

    def buffer_updated(self, nbytes: int) -> None:
        if not self._reading:
            return
        self._received += self._shared.scratch[:nbytes]
        try:
            request = self._request = self._request or parse_head(self._received)
            if not request:
                return
            size = len(self._received) - request.start
            self._check_size(request.length or size)
            self._hold(size)
            if request.length is not None and size >= request.length:
                self._begin(request)
        except RefusalError as refusal:
            self._refuse(refusal)

    def eof_received(self) -> bool:
        self._client_may_send = False
        if self._reading and self._received:
            if self._request and self._request.length is None:
                self._begin(self._request)
            else:
                self._refuse(RefusalError(Code.EX_PROTOCOL, "the request is cut short"))
        return self._work is not None

    def connection_lost(self, exc: Exception | None) -> None:
        self._open = False
        if not self._work:  # else its mail is still in memory, and counts
            self._received.clear()
            self._hold(0)
            self._shared.connections.discard(self)

    def expire(self, before: float) -> None:
        """Hang up if the client has had its turn since `before`."""
        if self._since <= before and not self._work:
            if self._reading:
                seconds = self._options.timeout_seconds
                self._refuse(RefusalError(Code.EX_TIMEOUT, f"no whole request in {seconds:g} s"))
            self._transport.abort()

    def abort(self) -> None:
        if self._work:
            self._work.cancel()
        self._transport.abort()

    def _check_size(self, size: int) -> None:
        if size > (most := self._options.max_message_bytes):
            raise RefusalError(Code.EX_DATAERR, f"the mail is over the limit of {most} bytes")

    def _hold(self, size: int) -> None:
        total = self._shared.held - self._held + size
        if total > (most := self._options.max_buffered_bytes):
            raise RefusalError(Code.EX_TEMPFAIL, f"over {most} bytes of mail are waiting")
        self._shared.held, self._held = total, size

    def _begin(self, request: Request) -> None:
        self._reading = False
        self._work = asyncio.create_task(self._serve(request))

    async def _serve(self, request: Request) -> None:
        try:
            if request.verb == "TELL" and not self._options.tell:
                raise RefusalError(Code.EX_NOPERM, "TELL is switched off")
            self._send(await answer(self._shared.service, request, self._take_mail(request)))
        except RefusalError as refusal:
            self._refuse(refusal)
        except InputError as error:
            self._refuse(RefusalError(Code.EX_DATAERR, str(error)))
        except StateError as error:
            self._refuse(RefusalError(Code.EX_TEMPFAIL, str(error)))
        except Exception:
            log.exception("A spamd request failed.")
            self._refuse(RefusalError(Code.EX_SOFTWARE, "see the server's log"))
        finally:
            self._work = None
            if not self._open:
                self.connection_lost(None)

    def _take_mail(self, request: Request) -> bytes:
        mail = bytes(memoryview(self._received)[request.start :][: request.length])
        self._received.clear()
        if "compress" in request.headers:
            room = self._options.max_buffered_bytes - self._shared.held + self._held
            mail = inflate(mail, min(room, self._options.max_message_bytes))
            self._check_size(len(mail))
            self._hold(len(mail))
        return mail

    def _send(self, reply: bytes) -> None:
        self._since = time.monotonic()
        if self._open:
            self._transport.write(reply)
            self._transport.close()

    def _refuse(self, refusal: RefusalError) -> None:
        log.warning("A spamd request was refused: %s", refusal)
        self._reading = False
        self._received.clear()
        self._hold(0)
        if self._open and self._client_may_send:
            # Closing on a client that still sends would reset it before it reads the reason.
            self._transport.write(refusal.line)
            with suppress(OSError):  # it has gone
                self._transport.write_eof()
        else:
            self._send(refusal.line)
