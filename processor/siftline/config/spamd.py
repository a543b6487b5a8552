"""Settings for the server that speaks SpamAssassin's protocol."""

from ipaddress import ip_network
from typing import Annotated, Literal

from siftline.config.options import Options, about
from siftline.documents import MAX_DOCUMENT_BYTES


class SpamdOptions(Options, frozen=True, kw_only=True):
    allow: Annotated[
        tuple[str, ...],
        about("Networks that may connect besides loopback, as 10.0.0.0/8. Needed off loopback."),
    ] = ()
    tell: Annotated[bool, about("Let clients teach and forget with TELL.")] = True
    socket_access: Annotated[
        Literal["owner", "group", "all"], about("Who may use a Unix socket: mode 600, 660 or 666.")
    ] = "group"
    socket_group: Annotated[
        str | None, about("The group of a Unix socket; by default the server's own.")
    ] = None
    max_message_bytes: Annotated[
        int, about("The largest mail, also after decompression.", ge=1, le=MAX_DOCUMENT_BYTES)
    ] = MAX_DOCUMENT_BYTES
    max_buffered_bytes: Annotated[
        int, about("The most mail that all connections together may hold.", ge=1)
    ] = 4 * MAX_DOCUMENT_BYTES
    max_connections: Annotated[int, about("The most open connections.", ge=1)] = 256
    timeout_seconds: Annotated[
        float, about("A client's time to send its request, and again to take the answer.", gt=0)
    ] = 30

    def __post_init__(self) -> None:
        for network in self.allow:
            ip_network(network, strict=False)
        if self.max_buffered_bytes < self.max_message_bytes:
            raise ValueError("max_buffered_bytes must be at least max_message_bytes")
