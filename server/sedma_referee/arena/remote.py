"""Bots that connect by themselves: who is online, and which of them can take a seat."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

import grpc

from sedma.v1 import play_pb2

from ..logs import log
from ..table import Fault, FaultKind
from ..text import slug
from .connection import MAX_HELLO_CHARACTERS, MAX_TABLES, Connection, Refusal, Violation
from .job import PRACTICE
from .player import Player
from .rates import Rate
from .waves import Wave

if TYPE_CHECKING:
    from .arena import Arena
    from .live import LiveMatch

MAX_STREAMS_PER_ENTRANT = 32
MAX_STREAMS = 4096
MAX_NEW_STREAMS = 200
NEW_STREAMS_PERIOD_S = 10
HELLO_LIMIT_S = 10.0
_PING_EVERY_S = 15.0


@dataclass(frozen=True)
class Presence:
    connections: int = 0
    tables: int = 0
    latency_ms: float | None = None
    purposes: tuple[str, ...] = ()
    """All that the connections are for; empty if one of them is for any tournament."""


class RemotePlayer(Player):
    """One instance of an entrant's bot. It outlasts its connection while it has seats."""

    def __init__(self, lobby: Lobby, account: str, purpose: str) -> None:
        super().__init__(lobby.arena, account, "remote", Wave())
        self.purpose = purpose
        self.instance = ""
        self.tables = 0
        self.latency_ms: float | None = None
        self._lobby = lobby
        self._ping, self._pinged_at = 0, 0.0

    def serves(self, purpose: str) -> bool:
        # A connection that a tournament may want is never tied up in practice.
        return self.purpose == purpose or (not self.purpose and purpose != PRACTICE)

    def has_room(self) -> bool:
        return self.connection is not None and self.tables < self.max_tables and not self._overdue

    def attach(self, connection: Connection) -> None:
        old, self.instance = self.connection, connection.hello.instance
        self._welcome(connection, MAX_TABLES, self._new_ping())
        if old is not None:
            details = "a newer stream of the same instance has taken this one's place"
            old.close(Refusal(grpc.StatusCode.ABORTED, details))
        if self._pending:
            used_ms = self._used_us() // 1000
            for turn_id, match in self._pending.items():
                self.notices.append(match.table.turn_again(turn_id, used_ms))
        self.flush()

    def detach(self, violation: Violation | None) -> None:
        self.connection = None
        self._forget_overdue()
        if violation is not None:
            fault = Fault(FaultKind.PROTOCOL_ERROR, f"{self.name} {violation}.")
            self._forfeit_pending(fault, self._used_us())

    def receive(self, request: play_pb2.PlayRequest) -> None:
        if self._ping and request.pong == self._ping:
            self._ping, self.latency_ms = 0, (monotonic() - self._pinged_at) * 1000
        was_overdue = bool(self._overdue)
        super().receive(request)
        if was_overdue and not self._overdue:
            self._lobby.changed(self.name)

    def ping(self) -> None:
        """Measure the round trip, at a moment when no thinking gets into it."""
        if self.connection is not None and not self.tables:
            self.connection.send(play_pb2.PlayResponse(ping=self._new_ping()).SerializeToString())

    def match_over(self, match: LiveMatch) -> None:
        self.tables -= 1
        asyncio.get_running_loop().call_soon(self.flush)
        self._lobby.changed(self.name)

    def _hang(self) -> None:
        # A bot that has really hung does not come back, and so meets the no-show limit.
        if self.connection is not None:
            details = "a turn was never answered; connect again to go on playing"
            self.connection.close(Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, details))

    def _new_ping(self) -> int:
        self._ping, self._pinged_at = self._arena.turn_ids.take(1)[0], monotonic()
        return self._ping


class Visitor:
    """One stream that was opened with an entrant's token."""

    hello_limit_s: float | None = HELLO_LIMIT_S

    def __init__(self, lobby: Lobby, account: str) -> None:
        self.account = account
        self.is_revoked = False
        self.player: RemotePlayer | None = None
        self._lobby = lobby

    def greet(self, connection: Connection) -> RemotePlayer:
        if self.is_revoked:
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "the token is no longer valid")
        self.player = self._lobby.seat(self.account, connection)
        return self.player

    def lose(self, connection: Connection, violation: Violation | None) -> None:
        if self.player is not None and self.player.connection is connection:
            log.info("a bot disconnected", entrant=self.account, cause=violation and str(violation))
            self.player.detach(violation)
        self._lobby.leave(self)


class Lobby:
    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self._visitors: set[Visitor] = set()
        self._streams: Counter[str] = Counter()
        self._arrivals = Rate(MAX_NEW_STREAMS, NEW_STREAMS_PERIOD_S)
        self._players: dict[str, list[RemotePlayer]] = defaultdict(list)
        self._listeners: dict[str | None, dict[Callable[[], None], None]] = defaultdict(dict)
        self._pinger = asyncio.get_running_loop().call_later(_PING_EVERY_S, self._ping_all)

    @property
    def stream_count(self) -> int:
        return len(self._visitors)

    def admit(self, account: str) -> Visitor:
        if self._streams[account] >= MAX_STREAMS_PER_ENTRANT:
            details = f"an entrant may have at most {MAX_STREAMS_PER_ENTRANT} streams open"
            raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        if len(self._visitors) >= MAX_STREAMS:
            details = f"the server already has {MAX_STREAMS:,} streams open"
            raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        if not self._arrivals.allows(account, monotonic()):
            details = f"an entrant may open {MAX_NEW_STREAMS} streams in {NEW_STREAMS_PERIOD_S} s"
            raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        visitor = Visitor(self, account)
        self._visitors.add(visitor)
        self._streams[account] += 1
        return visitor

    def leave(self, visitor: Visitor) -> None:
        self._visitors.remove(visitor)
        self._streams[visitor.account] -= 1
        self.changed(visitor.account)
        self._notify(None)

    def seat(self, account: str, connection: Connection) -> RemotePlayer:
        """The same instance takes its own place; a restarted bot takes that of one that is gone."""
        hello = connection.hello
        # A tournament's name serves as well as its id.
        purpose = slug(hello.tournament, hello.tournament.strip(), MAX_HELLO_CHARACTERS)
        alike = [player for player in self._players[account] if player.purpose == purpose]
        same = [player for player in alike if hello.instance and player.instance == hello.instance]
        gone = [player for player in alike if player.connection is None]
        if same or gone:
            player = (same or gone)[0]
        else:
            player = RemotePlayer(self, account, purpose)
            self._players[account].append(player)
        player.attach(connection)
        log.info("a bot connected", entrant=account, tournament=purpose, tables=player.max_tables)
        self.changed(account)
        self._notify(None)
        return player

    def free_player(self, account: str, purpose: str) -> RemotePlayer | None:
        """The least busy connection that can take another match."""
        free = [p for p in self._players.get(account, ()) if p.has_room() and p.serves(purpose)]
        return min(free, key=lambda player: player.tables, default=None)

    def is_online(self, account: str, purpose: str) -> bool:
        players = self._players.get(account, ())
        return any(player.connection is not None and player.serves(purpose) for player in players)

    def presence(self, account: str) -> Presence:
        online = [p for p in self._players.get(account, ()) if p.connection is not None]
        latencies = [player.latency_ms for player in online if player.latency_ms is not None]
        purposes = sorted({player.purpose for player in online})
        return Presence(
            connections=len(online),
            tables=sum(player.tables for player in online),
            latency_ms=min(latencies, default=None),
            purposes=() if "" in purposes else tuple(purposes),
        )

    def listen(self, account: str | None, listener: Callable[[], None]) -> None:
        """Hear when `account` may have more room or less; for None, when anyone comes or goes."""
        self._listeners[account][listener] = None

    def unlisten(self, account: str | None, listener: Callable[[], None]) -> None:
        self._listeners[account].pop(listener, None)

    def changed(self, account: str) -> None:
        self._players[account] = [
            player for player in self._players[account] if player.connection or player.tables
        ]
        self._notify(account)

    def expel(self, account: str) -> None:
        """Close an entrant's streams: the token that opened them is no longer valid."""
        for visitor in self._visitors:
            visitor.is_revoked |= visitor.account == account
        self._close(
            account, Refusal(grpc.StatusCode.UNAUTHENTICATED, "the token is no longer valid")
        )

    def close(self) -> None:
        """Send every bot away with a status that makes it come back."""
        self._pinger.cancel()
        for account in list(self._players):
            self._close(account, Refusal(grpc.StatusCode.UNAVAILABLE, "the server is stopping"))

    def _close(self, account: str, reason: Refusal) -> None:
        for player in self._players.get(account, ()):
            player.flush()
            if player.connection is not None:
                player.connection.close(reason)

    def _notify(self, account: str | None) -> None:
        listeners = self._listeners[account]
        if listeners:
            # Pairings that want the same bot take turns at being asked first.
            first = next(iter(listeners))
            listeners[first] = listeners.pop(first)
        for listener in list(listeners):
            listener()

    def _ping_all(self) -> None:
        self._pinger = asyncio.get_running_loop().call_later(_PING_EVERY_S, self._ping_all)
        for players in self._players.values():
            for player in players:
                player.ping()
