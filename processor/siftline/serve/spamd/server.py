"""Starts and stops the server."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from siftline.config.spamd import SpamdOptions
from siftline.serve.service import Service
from siftline.serve.spamd.access import bound
from siftline.serve.spamd.connection import Connection, Shared

CLOSE_SECONDS = 5
# asyncio accepts this many at once, before any is refused; a process often has only 1,024 files.
BACKLOG = 256


@asynccontextmanager
async def listen(service: Service, address: str, options: SpamdOptions) -> AsyncIterator[str]:
    """Answer on HOST:PORT or a Unix socket's path, and give the address that was bound.

    Raises ConfigError. On leaving, open connections get five seconds to finish.
    """
    loop, shared = asyncio.get_running_loop(), Shared(service, options)
    with bound(address, options) as sockets:
        servers = [
            await loop.create_server(partial(Connection, shared), sock=each, backlog=BACKLOG)
            for each in sockets
        ]
        sweeper = asyncio.create_task(_sweep(shared))
        try:
            if sockets[0].family != socket.AF_UNIX:
                host = address.rpartition(":")[0] or "127.0.0.1"
                address = f"{host}:{sockets[0].getsockname()[1]}"
            yield address
        finally:
            sweeper.cancel()
            for server in servers:
                server.close()
            await _drain(shared)


async def _sweep(shared: Shared) -> None:
    """One timer for all connections costs less than one for each."""
    seconds = shared.options.timeout_seconds
    while True:
        await asyncio.sleep(min(1, seconds / 4))
        for connection in list(shared.connections):
            connection.expire(time.monotonic() - seconds)


async def _drain(shared: Shared) -> None:
    deadline = time.monotonic() + CLOSE_SECONDS
    while shared.connections and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
    for connection in list(shared.connections):
        connection.abort()
