"""Which network address a request came from, and the limits on each address."""

import contextlib
import ipaddress
from collections import Counter
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Address, IPv6Address

from cachetools import TTLCache

from ..errors import AddressLimitError, BusyError, InputError
from ..logs import log

UNLIMITED = ""
"""This stands for the server's own machine and its proxies, which no limit by address binds."""
_THIS_MACHINE = (IPv4Address("127.0.0.1"), IPv6Address("::1"))
_FEW = 8


class TrustedProxies:
    def __init__(self, networks: Iterable[str] = ()) -> None:
        self._networks = []
        self._has_warned = False
        for text in networks:
            try:
                self._networks.append(ipaddress.ip_network(text.strip(), strict=False))
            except ValueError:
                raise InputError(
                    "--trusted-proxy must be an IP address or a network, with no port, as in "
                    f"127.0.0.1 or 10.0.0.0/24, not {text!r}"
                ) from None

    def client(self, peer: str, forwarded_for: Iterable[str] = ()) -> str:
        """Return the address, or the IPv6 /64, that a request from `peer` counts against."""
        address = _parse(peer)
        if address is None:
            return UNLIMITED  # It came by the socket in the data folder.
        hops = [hop for header in forwarded_for for hop in header.split(",")]
        if hops and not self._trusts(address) and not self._has_warned:
            self._has_warned = True
            log.warning(
                f"X-Forwarded-For from {address} is ignored; if that is your proxy, "
                f"add --trusted-proxy {address}"
            )
        # Each proxy appends its own peer, so anything further left is the client's own invention.
        while hops and self._trusts(address):
            if (address := _parse(hops.pop())) is None:
                return "an unknown address"
        if address in _THIS_MACHINE or self._trusts(address):
            return UNLIMITED
        if isinstance(address, IPv6Address):
            return str(ipaddress.IPv6Network((int(address), 64), strict=False))
        return str(address)

    def _trusts(self, address: IPv4Address | IPv6Address) -> bool:
        return any(address in network for network in self._networks)


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    """Read an address that may have a port, as in 192.0.2.1:80 or [2001:db8::1]:80."""
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


class SharedLimit:
    """How many things all addresses may have open together, and how many each of them may.

    The last quarter is kept for addresses that have few, so a handful cannot take everything.
    """

    def __init__(self, things: str, most: int, most_for_each: int) -> None:
        self._things, self._most, self._most_for_each = things, most, most_for_each
        self._open: Counter[str] = Counter()
        self._total = 0

    @contextlib.contextmanager
    def counted(self, address: str) -> Iterator[None]:
        if self._total >= self._most:
            raise BusyError(f"{self._most:,} {self._things} are open already; try again later")
        allowed = _FEW if self._total >= self._most * 3 / 4 else self._most_for_each
        if address != UNLIMITED and (held := self._open[address]) >= allowed:
            raise AddressLimitError(
                f"{held:,} {self._things} are open from {address}; close some, or try again later"
            )
        self._open[address] += 1
        self._total += 1
        try:
            yield
        finally:
            self._total -= 1
            self._open[address] -= 1
            if not self._open[address]:
                del self._open[address]


class AttemptLimit:
    """How often each address may try to sign in or join, in the minute from its first try."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._left: TTLCache[str, Iterator[int]] = TTLCache(100_000, 60)

    def count(self, address: str) -> None:
        if address == UNLIMITED:
            return
        if next(self._left.setdefault(address, iter(range(self._most))), None) is None:
            raise AddressLimitError(
                f"there have been {self._most} attempts to sign in or join from {address}; "
                "try again in a minute"
            )
