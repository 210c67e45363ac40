"""The one way in to every operation: the access check, the limits, the thread and the audit log."""

import asyncio
import contextlib
import inspect
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from ..errors import BusyError, SedmaError
from ..logs import log
from . import audit
from .access import ALLOWED, Access, Caller, Role
from .addresses import UNLIMITED, AttemptLimit, SharedLimit, TrustedProxies
from .results import ResultOperations

MAX_CALLS = 64
"""Each entrant, and the admin, may have this many calls and watches open at once."""
MAX_PUBLIC_CALLS = 1024
"""All who have no token share this many."""
MAX_CALLS_BY_ADDRESS = 256
"""A class of 100 behind one address can each keep a watch open and load a page."""
MAX_ATTEMPTS_A_MINUTE = 600
TOKEN_CHECK_S = 1.0
_ATTEMPTS = ("GetInvitation", "Join")

Operation = Callable[[Caller, Any], Any]
"""It takes the caller and the request. One that is not async blocks, and is run in a thread."""

_T = TypeVar("_T")


class Dispatcher:
    def __init__(
        self,
        access: Access,
        reader: ResultOperations,
        operations: Mapping[str, Operation] | None = None,
        proxies: TrustedProxies | None = None,
    ) -> None:
        self.proxies = proxies or TrustedProxies()
        self.attempts = AttemptLimit(MAX_ATTEMPTS_A_MINUTE)
        self.public_calls = SharedLimit(
            "calls and pages without a token", MAX_PUBLIC_CALLS, MAX_CALLS_BY_ADDRESS
        )
        self.access = access
        self.reader = reader
        self._operations = operations or {}
        self._calls: Counter[Caller] = Counter()

    def require(self, rpcs: Iterable[str]) -> None:
        """Fail now, and not at the first call, if one of these RPCs could not be answered."""
        for name in rpcs:
            if name not in self._operations:
                raise LookupError(f"the RPC {name} has no operation in operations/wiring.py")
            if name not in ALLOWED:
                raise LookupError(f"the RPC {name} has no row in operations/access.py")

    @contextlib.contextmanager
    def admitted(self, operation: str, token: str, address: str = UNLIMITED) -> Iterator[Caller]:
        """Check the token, and count the block as one of its caller's open calls."""
        caller = self.access.admit(token, operation)
        if caller.role is Role.PUBLIC:
            with self.public_calls.counted(address):
                yield caller
            return
        if self._calls[caller] >= MAX_CALLS:
            raise BusyError(f"{MAX_CALLS} calls like this one are open already; try again later")
        self._calls[caller] += 1
        try:
            yield caller
        finally:
            self._calls[caller] -= 1

    async def call(
        self, operation: str, token: str, request: object, address: str = UNLIMITED
    ) -> Any:
        if operation in _ATTEMPTS:
            self.attempts.count(address)
        method = self._operations[operation]
        is_change = audit.is_change(operation, request)
        if not (is_change or inspect.iscoroutinefunction(method)):
            return await self.run(operation, token, lambda caller: method(caller, request), address)
        with self.admitted(operation, token, address) as caller:
            work = (
                self._change(operation, caller, request) if is_change else method(caller, request)
            )
            # A caller that hangs up must not leave a change half made, or out of the log.
            return await asyncio.shield(work)

    async def _change(self, operation: str, caller: Caller, request: object) -> Any:
        method = self._operations[operation]
        if inspect.iscoroutinefunction(method):
            reply = await method(caller, request)
        else:
            reply = await self.reader.in_thread(method, caller, request)
        try:
            await self.reader.database.write(audit.record_call, caller, operation, request, reply)
        except SedmaError as error:
            # The change is made, and its reply may hold a token that is shown only once.
            log.error(f"{operation} is missing from the audit log: {error}")
        return reply

    async def stream(
        self, operation: str, token: str, request: object, address: str = UNLIMITED
    ) -> AsyncGenerator[Any]:
        """An operation yields None while it waits, so that a revoked token ends its stream."""
        with self.admitted(operation, token, address) as caller:
            async with contextlib.aclosing(self._operations[operation](caller, request)) as replies:
                async for reply in replies:
                    self.access.admit(token, operation)
                    if reply is not None:
                        yield reply

    async def while_allowed(self, operation: str, token: str, sending: Awaitable[None]) -> None:
        """Wait for a reply to be taken, but no longer than its token is good."""
        task = asyncio.ensure_future(sending)
        try:
            while not (await asyncio.wait([task], timeout=TOKEN_CHECK_S))[0]:
                self.access.admit(token, operation)
            task.result()
        finally:
            task.cancel()

    async def run(
        self, operation: str, token: str, work: Callable[[Caller], _T], address: str = UNLIMITED
    ) -> _T:
        """Do blocking work, such as rendering a page, for a caller who may do `operation`."""
        with self.admitted(operation, token, address) as caller:
            return await self.reader.in_thread(work, caller)
