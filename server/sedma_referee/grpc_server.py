"""What the arena's own gRPC server and the public one have in common."""

from typing import Any

import grpc

SERVER_OPTIONS = (
    # Otherwise a second server shares the port in silence.
    ("grpc.so_reuseport", 0),
    # Otherwise a client that pings is dropped.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    ("grpc.http2.max_pings_without_data", 0),
)


def bearer_token(context: grpc.aio.ServicerContext[Any, Any]) -> str:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization" and isinstance(value, str):
            scheme, _, token = value.partition(" ")
            return token.strip() if scheme.lower() == "bearer" else value
    return ""
