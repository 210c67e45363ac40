"""Serving the pages on the caller's event loop."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import uvicorn
from starlette.responses import PlainTextResponse
from uvicorn.protocols.http.h11_impl import H11Protocol

from ..errors import InputError
from ..operations import Dispatcher
from .app import make_app
from .page_request import Site
from .pages import warm_up

USUAL_ADDRESS = ("127.0.0.1", 7771)
MAX_CONNECTIONS = 1000
"""Viewers must leave file descriptors for bots."""
_REFUSALS_AT_ONCE = 100
_PATIENCE_S = 30
_PROGRESS_BYTES = 16_384
"""An upload has not stalled while this much more of it comes in each `_PATIENCE_S`."""
_FULL = PlainTextResponse(
    "Too many viewers are connected; try again in a minute.\n",
    503,
    {"retry-after": "60", "connection": "close"},
)


@contextlib.asynccontextmanager
async def serve_pages(
    dispatcher: Dispatcher,
    site: Site,
    address: tuple[str, int] | None,
    tls: tuple[Path, ...] | None,
) -> AsyncIterator[str]:
    """Yield the URL. With no `address`, the usual one is taken, or else any loopback port."""
    with _listen(address) as listener:
        host, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(host)
        config = uvicorn.Config(
            make_app(dispatcher, site, is_loopback=bound.is_loopback),
            http=_Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="critical",
            access_log=False,
            server_header=False,
            ssl_certfile=tls[0] if tls else None,
            ssl_keyfile=tls[1] if tls else None,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(f"the pages cannot use the certificate and key: {error}") from None
        await asyncio.to_thread(warm_up, dispatcher.reader)
        server = _Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        pausing = asyncio.create_task(dispatcher.reader.keep_pausing_abandoned())
        named = f"[{host}]" if bound.version == 6 else host
        if bound.is_unspecified:
            named = socket.gethostname()
        elif address and tls and bound.version == 4:
            named = address[0]  # A certificate is for the name, not for what it resolves to.
        try:
            yield f"{'https' if tls else 'http'}://{named}:{port}/"
        finally:
            pausing.cancel()
            server.should_exit = True
            await serving
            await asyncio.to_thread(site.analyses.close)


def _listen(address: tuple[str, int] | None) -> socket.socket:
    if address is None:
        with contextlib.suppress(OSError):
            return socket.create_server(USUAL_ADDRESS)
    host, port = address or (USUAL_ADDRESS[0], 0)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(
            f"cannot serve the pages on {host}:{port}: {cause}; name another address with --web"
        ) from None


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave the signals to the referee, or gRPC's clean-up would be skipped."""
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Cut every connection, so that no viewer delays the stop."""
        self.config.timeout_graceful_shutdown = 1
        for connection in list(self.server_state.connections):
            if isinstance(connection, _Connection):
                connection.transport.abort()
        await super().shutdown(sockets)


class _Connection(H11Protocol):
    _received = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > MAX_CONNECTIONS:
            self.app = _FULL
        if len(self.connections) > MAX_CONNECTIONS + _REFUSALS_AT_ONCE:
            transport.abort()
        self._watch = self.loop.call_later(_PATIENCE_S, self._leave_if_stalled, (None, 0, 0))

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def _leave_if_stalled(self, before: tuple[object, int, int]) -> None:
        """A viewer who neither asks nor reads would otherwise keep a place for ever."""
        cycle, unsent = self.cycle, self.transport.get_write_buffer_size()
        now = (cycle, unsent, self._received // _PROGRESS_BYTES)
        is_their_turn = unsent or cycle is None or cycle.response_complete or cycle.more_body
        if is_their_turn and now == before:
            self.transport.abort()
        else:
            self._watch = self.loop.call_later(_PATIENCE_S, self._leave_if_stalled, now)
