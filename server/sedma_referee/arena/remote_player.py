"""A bot that connects by itself: its reconnections, and the heartbeats that watch its link."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from time import monotonic

import grpc

from sedma.v1.play_pb2 import PlayRequest, PlayResponse

from ..events.mode import Mode
from ..table import Fault, FaultKind
from .connection import MAX_TABLES, Connection, Refusal, Violation
from .frame_queue import FrameQueue
from .job import PRACTICE
from .player import Player
from .resources import ArenaResources
from .timeouts import RemoteFrameTimer

SILENCE_LIMIT_MS = 2000
HEARTBEAT_S = 0.5
IDLE_S = 10.0
"""Heartbeats stop when a bot has had no table for this long, so that idle bots cost nothing."""
PONG_LIMIT_S = 5.0
DOUBT_S = 2.0
"""A link that is found broken this soon after a long stall was broken by the stall."""
RETURN_S = 20.0
"""How long the clocks wait for a bot whose link a stall has broken."""

_SHORT_CLOCK_US = 1_000_000
_HEARTBEAT = PlayResponse(silence_limit_ms=SILENCE_LIMIT_MS).SerializeToString()
_LAST_HEARTBEAT = PlayResponse(silence_limit_ms=0).SerializeToString()


class RemotePlayer(Player):
    """One instance of an entrant's bot. It outlasts its connection while it has seats.

    `changed` is called when it may have more room for matches, or less.
    """

    _timer: RemoteFrameTimer

    def __init__(
        self, arena: ArenaResources, account: str, purpose: str, changed: Callable[[], None]
    ) -> None:
        super().__init__(arena, account, Mode.REMOTE, FrameQueue(), RemoteFrameTimer(arena.clock))
        self.purpose = purpose
        self.instance = ""
        self.tables = 0
        self.latency_ms: float | None = None
        self.is_excused = False
        """Whether a stall of the referee's may have broken its link, so that no clock runs out."""
        self._changed = changed
        self._ping, self._pinged_at = 0, 0.0
        self._gets_heartbeats = False
        self._awaits_pong = False
        self._needed_at = 0.0

    def serves(self, purpose: str) -> bool:
        # A connection that a tournament may want is never tied up in practice.
        return self.purpose == purpose or (not self.purpose and purpose != PRACTICE)

    def has_room(self) -> bool:
        return self.connection is not None and self.tables < self.max_tables and not self._overdue

    def confirm_link(self) -> bool:
        """Say whether it can be seated now. An idle link may have gone silent, so it is pinged."""
        assert self.connection is not None
        self._needed_at = monotonic()
        if self.connection.hello.heartbeats and not self._gets_heartbeats:
            self._gets_heartbeats = self._awaits_pong = True
            self.connection.send(self._new_ping() + _HEARTBEAT)
            self._clock.set_alarm(self._no_pong, PONG_LIMIT_S)
        return not self._awaits_pong

    def attach(self, connection: Connection) -> None:
        old, self.instance = self.connection, connection.hello.instance
        self._stop_awaiting_pong()
        self._gets_heartbeats, self._needed_at = connection.hello.heartbeats, monotonic()
        self._welcome(connection, MAX_TABLES, self._new_ping() + _HEARTBEAT * self._gets_heartbeats)
        if old is not None:
            details = "a newer stream of the same instance has taken this one's place"
            old.close(Refusal(grpc.StatusCode.ABORTED, details))
        self._timer.link_lost()
        if self.is_excused:
            self._timer.start()
            self._end_excuse()
        if self._pending:
            used_ms = self._used_us() // 1000
            for turn_id, match in self._pending.items():
                self.notices.append(match.table.turn_again(turn_id, used_ms))
        self.flush()

    def detach(self, violation: Violation | None) -> None:
        self.connection = None
        self._stop_awaiting_pong()
        self._timer.link_lost()
        self._forget_overdue()
        if violation is not None:
            fault = Fault(FaultKind.PROTOCOL_ERROR, f"{self.name} {violation}.")
            self._forfeit_pending(fault, self._used_us())
        elif self.is_excused:
            self._clock.set_alarm(self._end_excuse, RETURN_S)

    def excuse(self) -> None:
        """The referee has stalled for long enough to make the bot give up on its link."""
        if self.connection is not None or not self.is_excused:
            self.is_excused = True
            self._clock.set_alarm(self._end_excuse, DOUBT_S if self.connection else RETURN_S)

    def receive(self, request: PlayRequest) -> None:
        if self._ping and request.pong == self._ping:
            self._ping, self.latency_ms = 0, (monotonic() - self._pinged_at) * 1000
            if self._awaits_pong:
                self._stop_awaiting_pong()
                self._changed()
        if self._pending and request.actions and (self.is_excused or self._timer.charged_stalls()):
            super()._check_clocks()  # Its alarm has been put off, or knows nothing of the stalls.
        was_overdue = bool(self._overdue)
        super().receive(request)
        if was_overdue and not self._overdue:
            self._changed()

    def ping(self) -> None:
        """Measure the round trip, at a moment when no thinking gets into it."""
        if self.connection is not None and not self.tables and not self._awaits_pong:
            self.connection.send(self._new_ping())

    def send_heartbeat(self, now: float) -> bool:
        """Send one if it is due. Says whether more will be."""
        if self.connection is None or not self._gets_heartbeats:
            return False
        if self.tables or self._awaits_pong:
            self._needed_at = now
        if now - self._needed_at > IDLE_S:
            self._gets_heartbeats = False
            self.connection.send(_LAST_HEARTBEAT)
        elif now - self.connection.sent_at > HEARTBEAT_S:
            self.connection.send(_HEARTBEAT)
        return self._gets_heartbeats

    def match_over(self, is_forfeit: bool) -> None:
        self.tables -= 1
        asyncio.get_running_loop().call_soon(self.flush)
        self._changed()

    def _send_pending(self) -> None:
        if (next(iter(self._pending.values())).allowed_us() or _SHORT_CLOCK_US) < _SHORT_CLOCK_US:
            self._arena.on_short_clocks.add(self)
        super()._send_pending()

    def _end_frame(self, used_us: int) -> None:
        self._arena.on_short_clocks.discard(self)
        super()._end_frame(used_us)

    def _check_clocks(self) -> None:
        if not self.is_excused:
            super()._check_clocks()

    def _end_excuse(self) -> None:
        self.is_excused = False
        self._clock.clear_alarm(self._end_excuse)
        if self._pending:
            self._clock.set_alarm(self._check_clocks, 0)
        if self.connection is None:
            self._changed()

    def _hang(self) -> None:
        # A bot that has really hung does not come back, and so meets the no-show limit.
        self._send_away("a turn was never answered")

    def _no_pong(self) -> None:
        self._send_away("a ping was never echoed")

    def _send_away(self, cause: str) -> None:
        if self.connection is not None:
            details = f"{cause}; connect again to go on playing"
            self.connection.close(Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, details))

    def _stop_awaiting_pong(self) -> None:
        self._awaits_pong = False
        self._clock.clear_alarm(self._no_pong)

    def _new_ping(self) -> bytes:
        self._ping, self._pinged_at = self._arena.turn_ids.take(1)[0], monotonic()
        return PlayResponse(ping=self._ping).SerializeToString()
