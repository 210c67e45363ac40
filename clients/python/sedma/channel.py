"""Where the referee is, and how to open a channel to it."""

from __future__ import annotations

from dataclasses import dataclass

import grpc

_OPTIONS = (
    # Otherwise http_proxy in the environment captures loopback channels too.
    ("grpc.enable_http_proxy", 0),
    # A shared subchannel would make a new channel wait out the backoff of the last one.
    ("grpc.use_local_subchannel_pool", 1),
    # The default grows to two minutes, long after a server has come back.
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.max_receive_message_length", 64 << 20),
)
# Together these notice a frozen or vanished server within 20 s.
_KEEPALIVE = (
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
)
# A launched bot needs none of gRPC's optional filters or statistics, which slow every frame.
_LEAN = (("grpc.minimal_stack", 1), ("grpc.enable_channelz", 0))
# The keys are words to look for in gRPC's message about a failed connection.
_ADVICE = {
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted; set SEDMA_CA_FILE to a copy",
    "Hostname Verification": "its certificate is for another name; use that in the address",
    "security handshaker": "SEDMA_CA_FILE is not a certificate in PEM",
    "WRONG_VERSION_NUMBER": "it has no TLS; leave out https:// and SEDMA_CA_FILE",
    "http1.x server": "that port is for web pages; use the one for bots",
    "ALPN": "that port is for web pages; use the one for bots",
    "Socket closed": "if it has TLS, begin the address with https://",
    "reset by peer": "if it has TLS, begin the address with https://",
}


def connection_advice(details: str) -> str:
    """Return ": " and advice on a failed connection, or an empty string if there is none."""
    return next((f": {advice}" for words, advice in _ADVICE.items() if words in details), "")


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A gRPC target, and the credentials for it if it speaks TLS."""

    target: str
    credentials: grpc.ChannelCredentials | None

    @staticmethod
    def parse(address: str, ca_file: str | None = None) -> Endpoint:
        """TLS is used for an `https://` address, and for any address when there is a `ca_file`."""
        address = address.strip()
        target = address.removeprefix("https://").removeprefix("http://").rstrip("/")
        if ca_file:
            with open(ca_file, "rb") as file:
                return Endpoint(target, grpc.ssl_channel_credentials(file.read()))
        secure = address.startswith("https://")
        return Endpoint(target, grpc.ssl_channel_credentials() if secure else None)

    @property
    def is_unix(self) -> bool:
        return self.target.startswith("unix:")

    def aio_channel(self) -> grpc.aio.Channel:
        if self.credentials is None:
            lean = _LEAN if self.is_unix else ()
            return grpc.aio.insecure_channel(self.target, self._options() + lean)
        return grpc.aio.secure_channel(self.target, self.credentials, self._options())

    def channel(self) -> grpc.Channel:
        if self.credentials is None:
            return grpc.insecure_channel(self.target, self._options())
        return grpc.secure_channel(self.target, self.credentials, self._options())

    def _options(self) -> tuple[tuple[str, int], ...]:
        # A launched bot cannot reconnect, so it must outwait a referee that has been suspended.
        return _OPTIONS if self.is_unix else _OPTIONS + _KEEPALIVE
