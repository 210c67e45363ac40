"""A match under a clock: what each seat is told, what its moves cost, and what is recorded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from sedma import STOP, Card, Clock, Move, Rules
from sedma.v1 import play_pb2, records_pb2

from ..rules import Deal, Match, commitment, shuffle
from . import wire
from .faults import Fault
from .seeds import deal_seeds, seed_key

RECORD_FORMAT = 1
LARGEST_NUMBER = 2**31 - 1
"""No number on the wire is larger. As a time left, it means that there is no clock."""

_text = {move: str(move) for move in (*Card, STOP)}.__getitem__


class Table:
    """`table_ids` names each seat to its bot. `record` is complete once `winner` is set.

    `decks` takes the place of the shuffle, to play a recorded match again.
    """

    __slots__ = (
        "_banks_us",
        "_clock",
        "_deal_bytes",
        "_deck",
        "_decks",
        "_free_us",
        "_key",
        "_label",
        "_public_bytes",
        "_seat_bytes",
        "_seeds",
        "_think_us",
        "_time_left_ms",
        "_tricks",
        "deal_notices",
        "match",
        "record",
        "table_ids",
        "think_us_by_seat",
        "winner",
    )

    def __init__(
        self,
        rules: Rules,
        clock: Clock,
        secret: bytes,
        label: str,
        table_ids: Sequence[int],
        decks: Callable[[int], Sequence[Card]] | None = None,
    ) -> None:
        self.table_ids = table_ids
        self.winner: int | None = None
        self.think_us_by_seat: list[list[int]] = [[] for _ in table_ids]
        self.deal_notices: list[bytes] = []
        """For each seat, the news of the deal that ended last."""
        self._key, self._label = seed_key(secret), label
        self._decks = decks or partial(shuffle, secret, label)
        self._clock = clock
        self._free_us = (clock.move_time_ms + clock.margin_ms) * 1000
        self._banks_us = [clock.bank_ms * 1000] * rules.players
        self._time_left_ms = [self._left_ms(seat) for seat in range(rules.players)]
        options = wire.options(rules, clock)
        self._seat_bytes = [wire.seat(id_, seat) + options for seat, id_ in enumerate(table_ids)]
        shared = play_pb2.Turn.FromString(options)
        self.record = records_pb2.MatchRecord(
            format=RECORD_FORMAT,
            rules=shared.rules,
            clock=shared.clock,
            shuffle=records_pb2.Shuffle(label=label, commitment=commitment(secret)),
        )
        self.match = Match(rules, self._shuffle)
        self._begin_deal()

    def turn(self, turn_id: int) -> bytes:
        """The turn of the seat to move, as one entry of `PlayResponse.turns`."""
        deal = self.match.deal
        seat = deal.seat
        hand = playable = b"".join(map(wire.card, deal.hands[seat]))
        may_stop = b""
        if deal.may_stop:
            playable, may_stop = b"".join(map(wire.card, deal.playable())), wire.MAY_STOP
        cards = b"".join(map(wire.card, deal.trick_cards))
        trick = wire.TRICK_SEATS[deal.leader][deal.holder] + wire.TRICK_CARDS[len(cards)] + cards
        seed = self._seeds[len(deal.moves) * 4 + seat] >> 1
        numbers = wire.three_fixed32(
            wire.ID_TAG, turn_id, wire.TIME_LEFT_TAG, self._time_left_ms[seat], wire.SEED_TAG, seed
        )
        turn = b"".join(
            (
                numbers,
                self._seat_bytes[seat],
                wire.HAND[len(hand)],
                hand,
                wire.PLAYABLE[len(playable)],
                playable,
                may_stop,
                wire.TRICK[len(trick)],
                trick,
                self._public_bytes,
            )
        )
        return wire.TURN[len(turn)] + turn

    def turn_again(self, turn_id: int, used_ms: int) -> bytes:
        """The same turn for a bot that has reconnected, with the time that is really left."""
        frame = play_pb2.PlayResponse.FromString(self.turn(turn_id))
        if not self._clock.unlimited:
            frame.turns[0].time_left_ms = max(0, frame.turns[0].time_left_ms - used_ms)
        return frame.SerializeToString()

    def allowed_us(self) -> int | None:
        """How long the seat to move may take, margin included; None if there is no clock."""
        if self._clock.unlimited:
            return None
        return self._free_us + self._banks_us[self.match.deal.seat]

    def play(self, move: Move, used_us: int) -> bool:
        """Make a move and charge its time. Says whether it ended a deal.

        An illegal move raises `IllegalMoveError` and changes nothing.
        """
        deal = self.match.deal
        seat = deal.seat
        self.match.play(move)
        self._think_us.append(used_us)
        self.think_us_by_seat[seat].append(used_us)
        if used_us > self._free_us or self._clock.increment_ms:
            self._charge(seat, used_us)
        if deal.trick_cards:
            return False
        trick = wire.trick(deal.earlier_tricks[-1])
        self._tricks.append(trick)
        if deal.is_over:
            self._end_deal(deal)
            return True
        self._deal_bytes += wire.EARLIER_TRICK[len(trick)] + trick
        points = deal.points
        self._public_bytes = self._deal_bytes + wire.progress(points[0], points[1], len(deal.stock))
        return False

    def forfeit(self, fault: Fault, used_us: int | None = None) -> None:
        """End the match against the seat to move. `used_us` is None if it got no turn."""
        deal = self.match.deal
        self._record_deal(deal, points=(0, 0))
        entry = self._end_against(deal.seat, fault)
        entry.deal, entry.move = self.match.deal_number, len(deal.moves)
        if used_us is not None:
            self.think_us_by_seat[deal.seat].append(used_us)
            entry.used_ms = round(used_us / 1000)
            entry.allowed_ms = min((self.allowed_us() or 0) // 1000, LARGEST_NUMBER)

    def forfeit_undealt(self, seat: int, fault: Fault) -> None:
        """End the match against a seat whose bot is not there to begin it."""
        del self.record.deals[:]
        self._end_against(seat, fault)

    def final_notices(self, seat: int) -> bytes:
        """What `seat` is told when the match has a result."""
        record, table_id = self.record, self.table_ids[seat]
        notices = []
        for fault in record.faults:
            explanation = fault.explanation if fault.seat == seat else ""
            ruled = play_pb2.FaultRuled(seat=fault.seat, kind=fault.kind, explanation=explanation)
            notices.append(play_pb2.Notice(table=table_id, fault=ruled))
        ended = play_pb2.MatchEnded(
            winner=record.winner, score=record.score, forfeit=record.forfeit
        )
        notices.append(play_pb2.Notice(table=table_id, match_ended=ended))
        return b"".join(map(wire.notice, notices))

    def _shuffle(self, number: int) -> Sequence[Card]:
        deck = self._decks(number)
        self._deck = deck
        return deck

    def _begin_deal(self) -> None:
        match = self.match
        number = match.deal_number
        self.record.deals.add(leader=match.deal.seat, deck=" ".join(map(_text, self._deck)))
        self._seeds = deal_seeds(self._key, self._label, number)
        self._think_us: list[int] = []
        self._tricks: list[bytes] = []
        self._deal_bytes = wire.deal(number, match.score)
        self._public_bytes = self._deal_bytes + wire.progress(0, 0, len(match.deal.stock))

    def _end_deal(self, deal: Deal) -> None:
        entry = self._record_deal(deal, deal.points)
        news = play_pb2.DealEnded(
            deal=len(self.record.deals) - 1,
            points=deal.points,
            game_points=entry.game_points,
            score=self.match.score,
        )
        self.deal_notices = wire.deal_ended(self.table_ids, news, self._tricks)
        if self.match.winner is None:
            self._begin_deal()
        else:
            self._end(self.match.winner)

    def _record_deal(self, deal: Deal, points: Sequence[int]) -> records_pb2.DealRecord:
        entry = self.record.deals[-1]
        entry.moves = " ".join(map(_text, deal.moves))
        entry.trick_winners.extend([trick.holder for trick in deal.earlier_tricks])
        entry.points.extend(points)
        entry.game_points.extend(deal.game_points)
        entry.think_us.extend(self._think_us)
        return entry

    def _end_against(self, seat: int, fault: Fault) -> records_pb2.Fault:
        self.record.forfeit = True
        self._end(1 - seat % 2)
        return self.record.faults.add(
            seat=seat, kind=fault.kind, sent=fault.sent, explanation=fault.explanation
        )

    def _end(self, winner: int) -> None:
        self.record.winner = self.winner = winner
        self.record.score.extend(self.match.score)

    def _charge(self, seat: int, used_us: int) -> None:
        bank_us = max(0, self._banks_us[seat] - max(0, used_us - self._free_us))
        self._banks_us[seat] = bank_us + self._clock.increment_ms * 1000
        self._time_left_ms[seat] = self._left_ms(seat)

    def _left_ms(self, seat: int) -> int:
        if self._clock.unlimited:
            return LARGEST_NUMBER
        return min(self._clock.move_time_ms + self._banks_us[seat] // 1000, LARGEST_NUMBER - 1)
