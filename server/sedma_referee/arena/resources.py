"""What all the players of an arena share."""

from __future__ import annotations

import secrets
from collections import Counter

import grpc

from ..errors import SedmaError
from ..grpc_server import bearer_token
from ..launch.output import OutputLog
from ..launch.processes import Launcher, Process
from ..launch.sandbox import Sandbox
from ..table.table import LARGEST_NUMBER
from .clocks import FairClock
from .connection import Refusal, TokenHolder
from .job import Bot
from .slots import Slots
from .stream_connection import Context


class Ids:
    """Opaque ids that fit in 31 bits. They start again at 1 long after the last was of any use."""

    def __init__(self) -> None:
        self._next = 1

    def take(self, count: int) -> range:
        first = self._next if self._next + count <= LARGEST_NUMBER else 1
        self._next = first + count
        return range(first, self._next)


class ArenaResources:
    """The clock, the slots, the ids and counters, and the means to start a bot.

    `is_public` says that others may read the log, so that it must name no card. Hosted bots
    are started in `sandbox`.
    """

    launcher: Launcher
    address: str
    """Where launched bots reach the Play service."""

    def __init__(self, concurrency: int, sandbox: Sandbox | None, is_public: bool) -> None:
        self.sandbox = sandbox
        self.is_public = is_public
        self.is_stopping = False
        """Set when the referee is told to stop. The same signal may be killing its bots."""
        self.epoch = secrets.randbelow(LARGEST_NUMBER) + 1
        self.clock = FairClock()
        self.slots = Slots(min(concurrency, sandbox.most_slots) if sandbox else concurrency)
        self.turn_ids, self.table_ids = Ids(), Ids()
        self.decisions = 0
        """How many turns have been answered or ruled on."""
        self.on_short_clocks: set[object] = set()
        """The remote players that are thinking with so little time that a stall matters."""
        self.matches_ended = 0
        self.advised: set[str] = set()
        """The bots that have been told to claim more tables."""
        self.faults: Counter[str] = Counter()
        self.pace_s: dict[str, float] = {}
        """How long each entrant took over its latest frame, or may take to start."""
        self._tokens: dict[str, TokenHolder] = {}

    @property
    def concurrency(self) -> int:
        return self.slots.count

    def issue_token(self, guest: TokenHolder, token: str = "") -> str:
        """A token that opens one stream. Give a used one to let it open another."""
        token = token or secrets.token_urlsafe(24)
        self._tokens[token] = guest
        return token

    def revoke_token(self, token: str) -> bool:
        """Says whether it was still unused."""
        return self._tokens.pop(token, None) is not None

    def start(self, bot: Bot, token: str, output: OutputLog) -> Process:
        assert bot.program is not None
        if not bot.mode.is_trusted:
            if self.sandbox is None:
                raise SedmaError(f"{bot.name} must run in a sandbox, and this referee has none")
            socket = self.launcher.scratch / "play"
            return self.sandbox.start(self.launcher, bot.program, socket, token, output)
        variables = {
            "SEDMA_ADDRESS": self.address,
            "SEDMA_TOKEN": token,
            "SEDMA_TURN_DIR": str(output.path.parent.absolute()),
        }
        return self.launcher.start(bot.program, variables, output)

    async def _admit(self, context: Context) -> TokenHolder:
        guest = self._tokens.pop(bearer_token(context), None)
        if guest is None:
            details = "the token is wrong or has been used: a launched bot's opens one stream"
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, details)
        return guest
