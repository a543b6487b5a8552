"""Reads the address on which a server is to listen."""

import socket

from siftline.errors import ConfigError


def resolve(address: str, server: str) -> tuple[list[str], int]:
    """The IP addresses and the port of HOST:PORT. A port alone is on loopback.

    Raises ConfigError, which names the `server`.
    """
    name, _, port = address.rpartition(":")
    if "/" in name or not port.isdecimal() or int(port) > 65535:
        raise ConfigError(f"the {server} address {address!r} is not HOST:PORT")
    try:
        found = socket.getaddrinfo(name.strip("[]") or "127.0.0.1", None)
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"{server} cannot listen on {address}: {error}") from error
    return sorted({str(place[0]) for *_, place in found}), int(port)
