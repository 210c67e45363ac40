"""The gRPC face of a server."""

from .server import RpcServer, Tls

__all__ = ["RpcServer", "Tls"]
