"""Where the server listens, and who may connect."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from ipaddress import ip_address, ip_network
from pathlib import Path

from siftline.config.spamd import SpamdOptions
from siftline.errors import ConfigError
from siftline.serve.address import resolve

_MODES = {"owner": 0o600, "group": 0o660, "all": 0o666}


def is_allowed(peer: object, networks: tuple[str, ...]) -> bool:
    """For a socket's peer name. A Unix socket is guarded by its permissions instead."""
    if isinstance(peer, tuple):
        return _is_within(peer[0], networks)
    return peer is not None


@lru_cache(1024)
def _is_within(host: str, networks: tuple[str, ...]) -> bool:
    client = ip_address(host)
    return client.is_loopback or any(client in ip_network(each, strict=False) for each in networks)


@contextmanager
def bound(address: str, options: SpamdOptions) -> Iterator[list[socket.socket]]:
    """The sockets for HOST:PORT, or for a path. Raises ConfigError."""
    with ExitStack() as stack:
        try:
            if "/" in address:
                sockets = [stack.enter_context(_unix_socket(Path(address), options))]
            else:
                sockets, (hosts, port) = [], _resolve(address, options)
                for host in hosts:
                    family = socket.AF_INET6 if ":" in host else socket.AF_INET
                    listener = socket.create_server((host, port), family=family)
                    sockets.append(stack.enter_context(listener))
                    port = listener.getsockname()[1]
        except (OSError, LookupError, UnicodeError) as error:
            raise ConfigError(f"spamd cannot listen on {address}: {error}") from error
        yield sockets


def _resolve(address: str, options: SpamdOptions) -> tuple[list[str], int]:
    hosts, port = resolve(address, "spamd")
    if not (options.allow or all(_is_within(host, ()) for host in hosts)):
        raise ConfigError(
            f"{address} is not loopback, so spamd needs the networks that may connect:"
            " set serve.spamd.allow"
        )
    return hosts, port


@contextmanager
def _unix_socket(path: Path, options: SpamdOptions) -> Iterator[socket.socket]:
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                probe.connect(os.fspath(path))
            except ConnectionRefusedError:
                path.unlink()  # left by a server that was killed
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(os.fspath(path))
        try:
            # Nobody can connect before it listens, and by then the permissions are set.
            if options.socket_group:
                shutil.chown(path, group=options.socket_group)
            path.chmod(_MODES[options.socket_access])
            yield listener
        finally:
            path.unlink(missing_ok=True)
