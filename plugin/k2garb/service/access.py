"""Where the service listens, and whom it lets in."""

import hmac
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from k2garb.errors import K2garbError

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    """A place to listen. Port 0 stands for any free one."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str, scheme: str) -> "Address":
        """Read ``[SCHEME://][HOST:]PORT``. With no host it is the loopback address.

        >>> Address.parse("2700", "ws"), str(Address.parse("tcp://[::1]:10300", "tcp"))
        (Address(host='127.0.0.1', port=2700), '[::1]:10300')
        """
        rest = text.strip().removeprefix(f"{scheme}://")
        with suppress(ValueError):
            parts = urlsplit(f"//:{rest}" if rest.isdecimal() else f"//{rest}")
            if parts.port is not None and parts.path in ("", "/"):
                return cls(parts.hostname or LOOPBACK, parts.port)
        raise K2garbError(f"{text!r} is no address", remedy=f"Write PORT, HOST:PORT or {scheme}://HOST:PORT")

    @property
    def is_loopback(self) -> bool:
        address = _numeric(self.host)
        return address.is_loopback if address else self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


WYOMING = Address(LOOPBACK, 10300)
WEBSOCKET = Address(LOOPBACK, 2700)


@dataclass(frozen=True)
class Access:
    """Who may use the service.

    :param token: the secret that clients must give, if any.
    :param trusted: the networks whose clients need no token.
    :param origins: those of the web pages that may connect, such as ``https://example.org``.
    """

    token: str | None = field(default=None, repr=False)
    trusted: Sequence[IPv4Network | IPv6Network] = ()
    origins: Sequence[str] = ()

    def admits(self, peer: str, token: object) -> bool:
        """Whether the client at this address has given the token, or needs none."""
        address = _numeric(peer)
        if self.token is None or (address and any(address in network for network in self.trusted)):
            return True
        return isinstance(token, str) and hmac.compare_digest(token.encode(errors="replace"), self.token.encode())

    def allows_origin(self, origin: str, host: str) -> bool:
        """Whether a request with these ``Origin`` and ``Host`` headers may go on.

        Some libraries send the service's own address as the origin. That passes only if it is a number or
        ``localhost``, since a page can have its own domain name resolved to the service's address.
        """
        if origin.lower() in (each.lower().rstrip("/") for each in self.origins):
            return True
        with suppress(ValueError):
            parts = urlsplit(origin)
            return parts.netloc == host and (parts.hostname == "localhost" or bool(_numeric(parts.hostname or "")))
        return False


def _numeric(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
