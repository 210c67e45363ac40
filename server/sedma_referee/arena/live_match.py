"""A match in progress, with a player in each seat."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sedma import Move
from sedma.v1 import play_pb2

from ..rules import IllegalMoveError
from ..table import Fault, FaultKind, Table, wire
from ..table.public import PublicTable
from .player import Player


class LiveMatch:
    __slots__ = ("_on_result", "allowed_us", "is_over", "players", "table")

    def __init__(
        self, table: Table, players: Sequence[Player], on_result: Callable[[LiveMatch], None]
    ) -> None:
        self.table = table
        self.players = players
        self.allowed_us = table.allowed_us
        self.is_over = False
        self._on_result = on_result

    def pass_turn(self) -> None:
        """Queue the match with the player who is to move."""
        player = self.players[self.table.match.deal.seat]
        if not player.waiting:
            player.frame_queue.wake()
        player.waiting.append(self)

    def play(self, move: Move, used_us: int) -> None:
        table = self.table
        try:
            deal_ended = table.play(move, used_us)
        except IllegalMoveError as error:
            name = self.players[table.match.deal.seat].name
            story = f"{name} played {move}, but {error}."
            self.forfeit(Fault(FaultKind.ILLEGAL_MOVE, story, str(move)), used_us)
            return
        if deal_ended:
            for player, notice in zip(self.players, table.deal_notices, strict=True):
                player.tell(notice)
            if table.winner is not None:
                self._finish()
                return
        self.pass_turn()

    def forfeit(self, fault: Fault, used_us: int | None = None) -> None:
        """Rule against the seat to move."""
        if not self.is_over:
            self.table.forfeit(fault, used_us)
            self._finish()

    def abandon(self, reason: str) -> None:
        """Give the match up with no result."""
        news = play_pb2.MatchAbandoned(reason=reason)
        ids = self.table.table_ids
        self._leave([wire.notice(play_pb2.Notice(table=id_, match_abandoned=news)) for id_ in ids])

    def public(self) -> PublicTable:
        match, record = self.table.match, self.table.record
        deal = match.deal
        return PublicTable(
            id=record.id,
            seats=tuple(record.seats),
            deal=match.deal_number,
            seat_to_move=deal.seat,
            hand_sizes=tuple(map(len, deal.hands)),
            trick=deal.trick,
            earlier_tricks=tuple(deal.earlier_tricks),
            points=tuple(deal.points),
            score=match.score,
            stock_size=len(deal.stock),
        )

    def _finish(self) -> None:
        self._leave([self.table.final_notices(seat) for seat in range(len(self.players))])
        self._on_result(self)

    def _leave(self, notices: Sequence[bytes]) -> None:
        self.is_over = True
        for player, notice in zip(self.players, notices, strict=True):
            player.tell(notice)
        for player in dict.fromkeys(self.players):
            player.match_over(self.table.record.forfeit)
