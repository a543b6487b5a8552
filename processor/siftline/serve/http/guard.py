"""Who may ask: the token, and the checks that keep other sites' pages out."""

import hashlib
import hmac
import os
import secrets
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from siftline.config.serve import HttpOptions
from siftline.errors import ConfigError
from siftline.serve.http.replies import Refusal

MIN_TOKEN_LENGTH = 16


class Guard:
    """Raises ConfigError if any of the IP `addresses` is not loopback and there is no token."""

    def __init__(self, options: HttpOptions, addresses: Iterable[str]) -> None:
        token = _token(options)
        for address in addresses:
            if not (token or ip_address(address).is_loopback):
                raise ConfigError(
                    f"{address} is not loopback, so HTTP needs a token: "
                    "set SIFTLINE_SERVE__HTTP__TOKEN or serve.http.token_file"
                )
        self._digest = token and _digest(token)
        self._names = frozenset(["localhost", *map(_name, options.hosts)])

    def check(self, headers: Mapping[str, str], private: bool) -> None:
        """Raises Refusal. Only a `private` route needs the token."""
        host, origin = headers.get("Host", "localhost"), headers.get("Origin")
        # Browsers send it with every POST, also with those that need no preflight.
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            raise Refusal(403, "pages of other sites may not use this server")
        if self._digest and self._has_token(headers.get("Authorization", ""), self._digest):
            return
        if not _is_ours(host, self._names):
            raise Refusal(403, "this Host is not one of our names; add it to serve.http.hosts")
        if self._digest and private:
            reason = "this route needs the header `Authorization: Bearer TOKEN`"
            raise Refusal(401, reason, {"WWW-Authenticate": "Bearer"})

    @staticmethod
    def _has_token(authorization: str, digest: bytes) -> bool:
        scheme, _, token = authorization.partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(_digest(token.strip()), digest)


@lru_cache(64)
def _is_ours(host: str, names: frozenset[str]) -> bool:
    """A site can point a name of its own at us and so become our origin, but not an IP address."""
    try:
        return _name(host) in names or ip_address(_name(host)) is not None
    except ValueError:
        return False


def _name(host: str) -> str:
    return urlsplit(f"//{host}").hostname or ""


def _digest(token: str) -> bytes:
    """Digests are compared, so that timing does not even tell the token's length."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _token(options: HttpOptions) -> str | None:
    token = _read(Path(options.token_file).expanduser()) if options.token_file else options.token
    if token is None:
        return None
    if len(token) < MIN_TOKEN_LENGTH or not all("!" <= character <= "~" for character in token):
        raise ConfigError(f"a token needs {MIN_TOKEN_LENGTH} or more visible ASCII characters")
    return token


def _read(file: Path) -> str:
    try:
        if not file.exists():
            # Linked into place, so that processes that start together agree on one whole token.
            with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
                print(secrets.token_urlsafe(24), file=draft, flush=True)
                with suppress(FileExistsError):
                    os.link(draft.name, file)
        return file.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise ConfigError(f"serve.http.token_file {file}: {error.strerror}") from error
