"""One gRPC server for remote bots and for the API."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from sedma.v1 import entrants_pb2, records_pb2, submissions_pb2, tournaments_pb2

from .. import __version__
from ..errors import InputError
from ..grpc_server import SERVER_OPTIONS, bearer_token
from ..operations import Dispatcher
from ..operations.play import PlayOperations
from .statuses import status_of
from .unread import UnfinishedCalls, in_time

SERVICES: list[ServiceDescriptor] = [
    service
    for module in (tournaments_pb2, records_pb2, entrants_pb2, submissions_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
]
MAX_MESSAGE_BYTES = 4 << 20
REQUEST_LIMIT_S = 30
IDLE_LIMIT_MS = 300_000
"""A connection with no call open holds a file descriptor that a bot may need."""
_OPTIONS = (
    *SERVER_OPTIONS,
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # All three are needed to notice a frozen peer, within 20 s.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    # All the bots reconnect at once after a restart.
    ("grpc.server.max_pending_requests", 8192),
    ("grpc.server.max_pending_requests_hard_limit", 16384),
)
_GOODBYE_S = 1.0
_PLAY_SERVICE = "sedma.v1.RefereeService"

Context = grpc.aio.ServicerContext[bytes, bytes]
_Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"


@dataclass(frozen=True)
class Tls:
    certificate: Path
    key: Path

    def __post_init__(self) -> None:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, self.key, password="")
        except OSError as error:
            raise InputError(
                f"{self.certificate} and {self.key} are not a certificate and its unencrypted key, "
                f"in PEM: {error.strerror}"
            ) from None


class RpcServer:
    def __init__(self, dispatcher: Dispatcher, play: PlayOperations) -> None:
        dispatcher.require(method.name for service in SERVICES for method in service.methods)
        self._dispatcher = dispatcher
        self._play = play
        self._unfinished = UnfinishedCalls()
        stream: _Handler = grpc.stream_stream_rpc_method_handler(self._serve_play)
        handlers = [grpc.method_handlers_generic_handler(_PLAY_SERVICE, {"Play": stream})]
        for service in SERVICES:
            methods = {method.name: self._handler(method) for method in service.methods}
            handlers.append(grpc.method_handlers_generic_handler(service.full_name, methods))
        options = (*_OPTIONS, ("grpc.max_connection_idle_ms", IDLE_LIMIT_MS))
        self._server = grpc.aio.server(handlers=handlers, options=options)
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        self._names = [_PLAY_SERVICE, *(service.full_name for service in SERVICES)]
        reflection.enable_server_reflection(
            [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )

    def listen(self, address: str, tls: Tls | None = None) -> int:
        """Bind the address, and return its port."""
        try:
            if tls is None:
                return self._server.add_insecure_port(address)
            pair = tls.key.read_bytes(), tls.certificate.read_bytes()
            return self._server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        except RuntimeError:
            raise InputError(
                f"cannot listen on {address}: the port is in use, or the host is not this machine"
            ) from None

    async def start(self) -> None:
        for name in self._names:
            await self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        await self._server.start()

    async def announce_drain(self) -> None:
        await self._health.enter_graceful_shutdown()

    async def stop(self) -> None:
        self._play.close()
        await self._server.stop(_GOODBYE_S)

    async def _serve_play(self, _requests: object, context: Context) -> None:
        try:
            caller = self._dispatcher.access.admit(bearer_token(context), "Play")
        except InputError as error:
            await context.abort(status_of(error).code, str(error))
        await self._play.play(caller, context)

    def _address(self, context: Context) -> str:
        metadata = context.invocation_metadata() or ()
        forwarded = (str(value) for key, value in metadata if key == "x-forwarded-for")
        family, _, peer = unquote(context.peer()).partition(":")
        return self._dispatcher.proxies.client(peer if family.startswith("ip") else "", forwarded)

    def _handler(self, method: MethodDescriptor) -> _Handler:
        kind = GetMessageClass(method.input_type)

        def parse(data: bytes) -> Message:
            try:
                return kind.FromString(data)
            except DecodeError:
                raise InputError(f"the request is not a {method.input_type.name}") from None

        async def parse_each(requests: AsyncIterator[bytes]) -> AsyncIterator[Message]:
            async for data in requests:
                yield parse(data)

        async def read(requests: AsyncIterator[bytes], token: str, address: str) -> object:
            if method.client_streaming:
                return parse_each(requests)
            with self._dispatcher.admitted(method.name, token, address):
                return parse(await _only_message(requests))

        async def answer(requests: AsyncIterator[bytes], context: Context) -> bytes:
            token, address = bearer_token(context), self._address(context)
            try:
                self._unfinished.add(context, token, address)
                request = await read(requests, token, address)
                reply = await self._dispatcher.call(method.name, token, request, address)
            except Exception as error:
                status = status_of(error)
                await context.abort(status.code, status.details, status.trailing_metadata)
            return bytes(reply.SerializeToString())

        async def stream(requests: AsyncIterator[bytes], context: Context) -> None:
            token, address = bearer_token(context), self._address(context)
            try:
                self._unfinished.add(context, token, address)
                request = await read(requests, token, address)
                replies = self._dispatcher.stream(method.name, token, request, address)
                # Tells a client that its stream has begun, though there may be nothing to send.
                await context.send_initial_metadata((("sedma-version", __version__),))
                async with contextlib.aclosing(replies):
                    async for reply in replies:
                        sending = context.write(reply.SerializeToString())
                        await in_time(self._dispatcher.while_allowed(method.name, token, sending))
            except (grpc.aio.BaseError, grpc.aio.InternalError):
                pass  # The client has gone.
            except Exception as error:
                # `abort` would wait for a client that does not read, and keep the reply meanwhile.
                status = status_of(error)
                context.set_code(status.code)
                context.set_details(status.details)
                context.set_trailing_metadata(status.trailing_metadata)

        # For a unary handler gRPC would wait for the request, with no limit and whoever sent it.
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        return grpc.stream_unary_rpc_method_handler(answer)


async def _only_message(requests: AsyncIterator[bytes]) -> bytes:
    try:
        async with asyncio.timeout(REQUEST_LIMIT_S):
            return await anext(aiter(requests))
    except (TimeoutError, StopAsyncIteration):
        raise InputError(f"no request came within {REQUEST_LIMIT_S} s") from None
