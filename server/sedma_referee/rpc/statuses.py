"""The referee's errors as gRPC statuses. The reasons are part of the contract."""

import grpc
from google.protobuf.any_pb2 import Any as Packed
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status
from grpc_status import rpc_status

from .. import errors
from ..logs import log

_Code = grpc.StatusCode
_STATUSES: dict[type[Exception], tuple[grpc.StatusCode, str]] = {
    errors.TokenError: (_Code.UNAUTHENTICATED, "TOKEN_NOT_VALID"),
    errors.RoleError: (_Code.PERMISSION_DENIED, "ROLE_NOT_ALLOWED"),
    errors.NotFoundError: (_Code.NOT_FOUND, "NOT_FOUND"),
    errors.ExistsError: (_Code.ALREADY_EXISTS, "ALREADY_EXISTS"),
    errors.ConflictError: (_Code.FAILED_PRECONDITION, "WRONG_STATE"),
    errors.OpenExtensionError: (_Code.FAILED_PRECONDITION, "EXTENSION_OPEN"),
    errors.InputError: (_Code.INVALID_ARGUMENT, "INVALID_INPUT"),
    errors.BusyError: (_Code.RESOURCE_EXHAUSTED, "LIMIT_REACHED"),
    # With this status, a client that was only slow resumes its stream by itself.
    errors.UnreadStreamError: (_Code.UNAVAILABLE, "STREAM_NOT_READ"),
}
# Clients drop a status whose metadata is over 8 kB, and the message is in it twice, once escaped.
_LONGEST_MESSAGE_BYTES = 1200


def status_of(error: Exception) -> grpc.Status:
    for kind in type(error).__mro__:
        if kind in _STATUSES:
            return _status(*_STATUSES[kind], str(error))
    log.error(f"a call failed: {error}", exc_info=not isinstance(error, errors.SedmaError))
    if isinstance(error, errors.DamagedStoreError):
        return _status(_Code.DATA_LOSS, "STORE_DAMAGED", error.without_path)
    return _status(_Code.INTERNAL, "SERVER_FAILURE", "the server failed; its log says why")


def _status(code: grpc.StatusCode, reason: str, message: str) -> grpc.Status:
    info = Packed()
    info.Pack(ErrorInfo(reason=reason, domain="sedma"))
    message = message.encode(errors="replace")[:_LONGEST_MESSAGE_BYTES].decode(errors="ignore")
    return rpc_status.to_status(Status(code=code.value[0], message=message, details=[info]))
