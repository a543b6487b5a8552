"""Listens, and keeps connections within their limits."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from aiohttp import web

from siftline.config.serve import HttpOptions
from siftline.errors import ConfigError
from siftline.serve.address import resolve
from siftline.serve.http.guard import Guard
from siftline.serve.http.site import Site
from siftline.serve.service import Service

MAX_LINE_BYTES, MAX_HEADERS = 8190, 100
CLOSE_SECONDS = 2.5  # aiohttp waits this long for a request to end, and again for its connection

_TOO_MANY = b'{"error":"too many connections (serve.http.max_connections)"}'
# With its length, or a client that has sent its request would read on until it is reset.
_BUSY = (
    b"HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nConnection: close\r\n"
    b"Content-Length: %d\r\n\r\n%s" % (len(_TOO_MANY), _TOO_MANY)
)
# aiohttp's complaints about a malformed request quote it, and so perhaps the token.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


@asynccontextmanager
async def listen(service: Service, address: str, options: HttpOptions) -> AsyncIterator[str]:
    """Answer on HOST:PORT, and give the URL. Raises ConfigError.

    On leaving, open requests get five seconds to finish.
    """
    hosts, port = resolve(address, "HTTP")
    site = Site(service, options, Guard(options, hosts))
    runner = web.ServerRunner(_Server(site, options), shutdown_timeout=CLOSE_SECONDS)
    await runner.setup()
    try:
        for host in hosts:
            try:
                await web.TCPSite(runner, host, port, backlog=1024).start()
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno else error
                raise ConfigError(f"HTTP cannot listen on {address}: {cause}") from error
            port = runner.addresses[0][1]
        yield f"http://{f'[{hosts[0]}]' if ':' in hosts[0] else hosts[0]}:{port}"
    finally:
        await runner.cleanup()


class _Server(web.Server):
    def __init__(self, site: Site, options: HttpOptions) -> None:
        super().__init__(site.answer)
        self.options, self.open = options, 0

    def __call__(self) -> web.RequestHandler:
        return _Connection(self)


class _Connection(web.RequestHandler):
    """aiohttp times out idle clients and slow headers, but not one that stops reading."""

    def __init__(self, server: _Server) -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            keepalive_timeout=server.options.timeout_seconds,
            max_line_size=MAX_LINE_BYTES,
            max_field_size=MAX_LINE_BYTES,
            max_headers=MAX_HEADERS,
            logger=_SILENT,
            access_log=None,  # type: ignore[arg-type]
        )
        self._server = server
        self._stalled: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._wire = cast(asyncio.Transport, transport)
        self._wire.set_write_buffer_limits(0)  # so that any unsent byte starts the timer
        self._server.open += 1
        if self._server.open > self._server.options.max_connections:
            self._wire.write(_BUSY)
            self.force_close()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._server.open -= 1
        self._stop_timer()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._stalled = self._loop.call_later(self.keepalive_timeout, self._wire.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_timer()

    def _stop_timer(self) -> None:
        if self._stalled:
            self._stalled.cancel()
