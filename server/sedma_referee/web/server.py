"""Serving the pages on the caller's event loop."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import AsyncIterator, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from ..errors import BusyError, InputError
from ..operations import Dispatcher
from ..operations.addresses import SharedLimit, TrustedProxies
from .app import make_app
from .page_request import Site, client_address, status_of
from .pages import warm_up

USUAL_ADDRESS = ("127.0.0.1", 7771)
MAX_CONNECTIONS = 2000
"""Viewers must leave file descriptors for bots."""
MAX_CONNECTIONS_BY_ADDRESS = 700
"""A browser opens up to six, and a class of 100 may share an address."""
_REFUSALS_AT_ONCE = 100
_PATIENCE_S = 30
_PROGRESS_BYTES = 16_384
"""An upload has not stalled while this much more of it comes in each `_PATIENCE_S`."""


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
            _limited(make_app(dispatcher, site, is_loopback=bound.is_loopback), dispatcher),
            http=cast(type[H11Protocol], partial(_Connection, _Admission(dispatcher.proxies))),
            proxy_headers=False,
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


def _limited(app: ASGIApp, dispatcher: Dispatcher) -> ASGIApp:
    """Limit requests as well as connections, since behind a proxy only they have an address."""
    limit = SharedLimit("requests", MAX_CONNECTIONS, MAX_CONNECTIONS_BY_ADDRESS)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        # Links and cookies follow the scheme. A client that lies about it misleads only itself.
        if Headers(scope=scope).get("x-forwarded-proto") == "https":
            scope["scheme"] = "https"
        with contextlib.ExitStack() as held:
            try:
                held.enter_context(limit.counted(client_address(dispatcher, scope)))
            except BusyError as error:
                return await _refusal(error)(scope, receive, send)
            await app(scope, receive, send)

    return answer


def _refusal(error: BusyError) -> PlainTextResponse:
    status, why = status_of(error)
    headers = {"retry-after": "60", "connection": "close"}
    return PlainTextResponse(f"Too many viewers are connected: {why}.\n", status, headers)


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


class _Admission:
    """The connections that are served, and those that are kept only to be told that they cannot."""

    def __init__(self, proxies: TrustedProxies) -> None:
        self.proxies = proxies
        self.served = SharedLimit("connections", MAX_CONNECTIONS, MAX_CONNECTIONS_BY_ADDRESS)
        self.refused = SharedLimit("refusals", _REFUSALS_AT_ONCE, _REFUSALS_AT_ONCE // 4)


class _Connection(H11Protocol):
    def __init__(self, admission: _Admission, **settings: Any) -> None:
        super().__init__(**settings)
        self._admission, self._held, self._received = admission, contextlib.ExitStack(), 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        address = self._admission.proxies.client(self.client[0] if self.client else "")
        try:
            self._held.enter_context(self._admission.served.counted(address))
        except BusyError as error:
            self.app = _refusal(error)
            try:
                self._held.enter_context(self._admission.refused.counted(address))
            except BusyError:
                transport.abort()
        self._watch = self.loop.call_later(_PATIENCE_S, self._leave_if_stalled, (None, 0, 0))

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        self._held.close()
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
