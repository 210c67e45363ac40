"""The HOST:PORT of --listen and --web."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import InputError
from ..text import is_loopback_address


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @staticmethod
    def parse(flag: str, text: str, may_be_public: bool) -> Address:
        host, _, port = text.strip().rpartition(":")
        if (
            not host
            or not (port.isascii() and port.isdigit() and len(port) < 6)
            or int(port) > 65535
        ):
            usual = f"127.0.0.1:{7771 if flag == '--web' else 7770}"
            raise InputError(f"{flag} must be HOST:PORT, as in {usual}, not {text!r}")
        address = Address(host.strip("[]"), int(port))
        if not (may_be_public or address.is_loopback):
            raise InputError(
                f"{flag} {text} would let other machines in, and they would send tokens and get "
                "cards unencrypted. Add --tls-cert and --tls-key, or else --insecure"
            )
        return address

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def exact(self) -> Address:
        """Replace localhost, for which gRPC binds either loopback and misses a port in use."""
        return Address("127.0.0.1", self.port) if self.host.lower() == "localhost" else self

    @property
    def is_loopback(self) -> bool:
        return is_loopback_address(self.exact.host)

    @property
    def is_everywhere(self) -> bool:
        return self.host in ("0.0.0.0", "::")
