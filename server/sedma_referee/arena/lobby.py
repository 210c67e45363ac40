"""Bots that connect by themselves: who is online, and which of them can take a seat."""

from __future__ import annotations

import asyncio
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic

import grpc

from ..logs import log
from ..text import slug
from .connection import MAX_HELLO_CHARACTERS, Connection, Refusal, Violation
from .person_player import PersonPlayer
from .rate_limit import RateLimit
from .remote_player import RemotePlayer
from .resources import ArenaResources

MAX_STREAMS_PER_ENTRANT = 32
MAX_STREAMS = 16_384
_OTHER_FILES = 4096
"""Viewers, calls, launched bots and the store must still be able to open files."""
MAX_NEW_STREAMS = 200
NEW_STREAMS_PERIOD_S = 10
HELLO_LIMIT_S = 10.0
LONG_STALL_S = 1.0
"""After a longer gap between two ticks, a bot may have met its limit on silence."""
_TICK_S = 0.25
_PING_EVERY_S = 15.0
_PINGS_A_TICK = 50
"""Thousands of pings at once would stall the referee, and be measured as latency."""


@dataclass(frozen=True)
class Presence:
    connections: int = 0
    tables: int = 0
    latency_ms: float | None = None
    purposes: tuple[str, ...] = ()
    """All that the connections are for; empty if one of them is for any tournament."""


class RemoteStream:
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


def _most_streams() -> int:
    if sys.platform == "win32":
        return MAX_STREAMS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return MAX_STREAMS
    return min(MAX_STREAMS, max(files - _OTHER_FILES, files * 3 // 4))


class Lobby:
    def __init__(self, arena: ArenaResources) -> None:
        self.arena = arena
        self.people: dict[str, PersonPlayer] = {}
        """The player of each person who is to be seated, by name."""
        self.most_streams = _most_streams()
        self._visitors: set[RemoteStream] = set()
        self._streams: Counter[str] = Counter()
        self._arrivals = RateLimit(MAX_NEW_STREAMS, NEW_STREAMS_PERIOD_S)
        self._players: dict[str, list[RemotePlayer]] = defaultdict(list)
        self._listeners: dict[str | None, dict[Callable[[], None], None]] = defaultdict(dict)
        self._with_heartbeats: set[RemotePlayer] = set()
        self._to_ping: deque[RemotePlayer] = deque()
        self._ticked_at = self._pinged_at = monotonic()
        self._ticker = asyncio.get_running_loop().call_later(_TICK_S, self._tick)

    @property
    def stream_count(self) -> int:
        return len(self._visitors)

    def admit(self, account: str) -> RemoteStream:
        if self._streams[account] >= MAX_STREAMS_PER_ENTRANT:
            details = f"an entrant may have at most {MAX_STREAMS_PER_ENTRANT} streams open"
            raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        if len(self._visitors) >= self.most_streams:
            details = f"the server already has {self.most_streams:,} streams open"
            if self.most_streams < MAX_STREAMS:
                details += "; its organiser can raise its limit on open files"
            raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        if not self._arrivals.allows(account, monotonic()):
            details = f"an entrant may open {MAX_NEW_STREAMS} streams in {NEW_STREAMS_PERIOD_S} s"
            raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        visitor = RemoteStream(self, account)
        self._visitors.add(visitor)
        self._streams[account] += 1
        return visitor

    def leave(self, visitor: RemoteStream) -> None:
        self._visitors.remove(visitor)
        self._streams[visitor.account] -= 1
        self.changed(visitor.account)
        self._notify(None)

    def seat(self, account: str, connection: Connection) -> RemotePlayer:
        """The same instance takes its own place; a restarted bot takes that of one that is gone."""
        self._excuse_after_stall()
        hello = connection.hello
        # A tournament's name serves as well as its id.
        purpose = slug(hello.tournament, hello.tournament.strip(), MAX_HELLO_CHARACTERS)
        alike = [player for player in self._players[account] if player.purpose == purpose]
        same = [player for player in alike if hello.instance and player.instance == hello.instance]
        gone = [player for player in alike if player.connection is None]
        if same or gone:
            player = (same or gone)[0]
        else:
            player = RemotePlayer(self.arena, account, purpose, partial(self.changed, account))
            self._players[account].append(player)
        player.attach(connection)
        self._with_heartbeats.add(player)
        log.info("a bot connected", entrant=account, tournament=purpose, tables=player.max_tables)
        self.changed(account)
        self._notify(None)
        return player

    def free_player(self, account: str, purpose: str) -> RemotePlayer | None:
        """The least busy connection that can take another match."""
        free = [p for p in self._players.get(account, ()) if p.has_room() and p.serves(purpose)]
        self._with_heartbeats.update(free)
        ready = [player for player in free if player.confirm_link()]
        return min(ready, key=lambda player: player.tables, default=None)

    def is_online(self, account: str, purpose: str) -> bool:
        players = self._players.get(account, ())
        return any((p.connection or p.is_excused) and p.serves(purpose) for p in players)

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
            p for p in self._players[account] if p.connection or p.tables or p.is_excused
        ]
        self._notify(account)

    def expel(self, account: str, *, may_return: bool = False) -> None:
        """Close an entrant's streams: the token that opened them no longer stands for that name."""
        for visitor in self._visitors:
            visitor.is_revoked |= visitor.account == account
        reason = Refusal(grpc.StatusCode.UNAUTHENTICATED, "the token is no longer valid")
        if may_return:
            reason = Refusal(grpc.StatusCode.UNAVAILABLE, "the entrant has been renamed")
        self._close(account, reason)

    def close(self) -> None:
        """Send every bot away with a status that makes it come back."""
        self._ticker.cancel()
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

    def _all_players(self) -> list[RemotePlayer]:
        return [player for players in self._players.values() for player in players]

    def _excuse_after_stall(self) -> None:
        if monotonic() - self._ticked_at > LONG_STALL_S:
            self._ticked_at = monotonic()
            for player in self._all_players():
                player.excuse()

    def _tick(self) -> None:
        self._ticker = asyncio.get_running_loop().call_later(_TICK_S, self._tick)
        self._excuse_after_stall()
        self._ticked_at = now = monotonic()
        self._with_heartbeats = {p for p in self._with_heartbeats if p.send_heartbeat(now)}
        if now - self._pinged_at > _PING_EVERY_S and not self._to_ping:
            self._pinged_at = now
            self._to_ping.extend(self._all_players())
        for _ in range(min(len(self._to_ping), _PINGS_A_TICK)):
            self._to_ping.popleft().ping()
