"""The life of `siftline serve`."""

import asyncio
import signal
from contextlib import AsyncExitStack, suppress

from siftline.config import Config
from siftline.replica import open_replica
from siftline.serve import spamd
from siftline.serve.service import Service


def run(config: Config, http_address: str | None, spamd_address: str | None) -> None:
    """Serve until SIGTERM or SIGINT."""
    with open_replica(config) as replica:
        asyncio.run(_serve(Service(replica), config, spamd_address))


async def _serve(service: Service, config: Config, spamd_address: str | None) -> None:
    async with AsyncExitStack() as stack:
        if spamd_address:
            await stack.enter_async_context(
                spamd.listen(service, spamd_address, config.serve.spamd)
            )
        following = asyncio.create_task(service.follow())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, following.cancel)
        with suppress(asyncio.CancelledError):
            await following
