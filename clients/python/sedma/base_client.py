"""The base of the API client: its channel, retries, paging, resumed streams and errors."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeVar

import grpc

from .channel import Endpoint, connection_advice

_TIMEOUT_S = 120.0
_RETRY_S = 0.5
_PAGE = 200
# A call that meets a server's graceful stop can get CANCELLED.
SERVER_GONE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
_Reply = TypeVar("_Reply")


class ApiError(Exception):
    """A call that failed. `reason` is the server's stable word for why, if the server answered."""

    def __init__(self, code: grpc.StatusCode, reason: str, message: str) -> None:
        super().__init__(message)
        self.code, self.reason = code, reason


def _was_cut(error: grpc.RpcError) -> bool:
    """A proxy that loses its server ends the stream with no status, and gRPC makes one up."""
    is_made_up = (error.details() or "").startswith("Stream removed")
    return is_made_up and error.code() in (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN)


def _is_server_gone(error: grpc.RpcError) -> bool:
    return error.code() in SERVER_GONE or _was_cut(error)


class BaseClient:
    """A connection to a server's API.

    Arguments that are left out come from SEDMA_ADDRESS, SEDMA_TOKEN and SEDMA_CA_FILE.

    A stream that has begun waits up to `patience_s` for a server that went away, and then goes on
    where it was.
    """

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        ca_file: str | None = None,
        *,
        patience_s: float = 300.0,
    ) -> None:
        self.address = address or os.environ.get("SEDMA_ADDRESS", "")
        token = (os.environ.get("SEDMA_TOKEN", "") if token is None else token).strip()
        if not self.address:
            raise ValueError("give the server's address, or set SEDMA_ADDRESS")
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the token has characters that no token has; copy it again")
        ca_file = os.environ.get("SEDMA_CA_FILE") if ca_file is None else ca_file
        self._channel = Endpoint.parse(self.address, ca_file).channel()
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._patience_s = patience_s

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def _call(
        self,
        method: Callable[..., _Reply],
        request: object,
        *,
        tries: int = 1,
        timeout: float | None = _TIMEOUT_S,
    ) -> _Reply:
        while True:
            try:
                return method(request, metadata=self._metadata, timeout=timeout)
            except grpc.RpcError as error:
                tries -= 1
                if tries <= 0 or not _is_server_gone(error):
                    raise self._explained(error) from None
            time.sleep(_RETRY_S)

    def _pages(self, method: Callable[..., _Reply], request: Any) -> Iterator[_Reply]:
        request.page_size = _PAGE
        while True:
            page: Any = self._call(method, request)
            yield page
            request.page_token = page.next_page_token
            if not request.page_token:
                return

    def _stream(
        self, method: Callable[..., Iterable[_Reply]], request: object, *, can_resume: bool = True
    ) -> Iterator[_Reply]:
        """Yield a stream's replies. After a break, resend `request`, which the caller updates."""
        patience_s = 0.0
        while True:
            call: Any = method(request, metadata=self._metadata)
            try:
                if can_resume and call.initial_metadata():
                    patience_s = self._patience_s
                yield from call
                return
            except grpc.RpcError as error:
                if not _is_server_gone(error) or patience_s <= 0:
                    raise self._explained(error) from None
            finally:
                call.cancel()
            time.sleep(_RETRY_S)
            patience_s -= _RETRY_S

    def _explained(self, error: grpc.RpcError) -> ApiError:
        from google.rpc import error_details_pb2, status_pb2

        info, message = error_details_pb2.ErrorInfo(), error.details() or error.code().name
        trailers: Any = error.trailing_metadata() or ()
        for key, value in trailers:
            if key == "grpc-status-details-bin" and isinstance(value, bytes):
                for detail in status_pb2.Status.FromString(value).details:
                    detail.Unpack(info)
        if error.code() is grpc.StatusCode.UNAVAILABLE or _was_cut(error):
            advice = connection_advice(message)
            message = f"no server answers at {self.address}{advice} ({message})"
        return ApiError(error.code(), info.reason, message)
