"""A match under a clock: what each seat is told, what its moves cost, and what is recorded."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from sedma import STOP, Card, Clock, Move, Rules
from sedma.bots import MAX_NOTE_CHARACTERS
from sedma.v1 import play_pb2, records_pb2

from ..rules import Deal, Match, commitment, shuffle
from . import wire
from .faults import Fault
from .seeds import deal_seeds, seed_key
from .turn_fields import TurnFields

RECORD_FORMAT = 1
LARGEST_NUMBER = 2**31 - 1
"""No number on the wire is larger. As a time left, it means that there is no clock."""
NOTE_BYTES_A_SEAT = 400_000
"""A seat's notes may take this much of a record's JSON, so that the longest match can be read."""
_NOTE_FRAME_BYTES = len('{"deal":1998,"move":47,"seat":0,"text":},')

_text = {move: str(move) for move in (*Card, STOP)}.__getitem__


@lru_cache(maxsize=64)
def _blank_record(rules: Rules, clock: Clock) -> bytes:
    told = play_pb2.Turn.FromString(wire.options(rules, clock))
    record = records_pb2.MatchRecord(format=RECORD_FORMAT, rules=told.rules, clock=told.clock)
    return record.SerializeToString()


def _kept_deck(
    decks: Callable[[int], Sequence[Card]], kept: list[Sequence[Card]], number: int
) -> Sequence[Card]:
    # Not a method: a match that pointed back at its table would wait for the cycle collector.
    kept.append(decks(number))
    return kept[-1]


class Table:
    """`table_ids` names each seat to its bot. `record` is complete once `winner` is set.

    `decks` takes the place of the shuffle, to play a recorded match again.
    """

    __slots__ = (
        "_addresses",
        "_banks_us",
        "_clock",
        "_deal_bytes",
        "_ended_tricks",
        "_hands",
        "_key",
        "_label",
        "_note_bytes",
        "_public_bytes",
        "_seat_bytes",
        "_seeds",
        "_stock_size",
        "_think_us",
        "_time_left_ms",
        "_trick_cards",
        "_unrecorded_decks",
        "deal_notices",
        "free_us",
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
        self._clock = clock
        self.free_us = (clock.move_time_ms + clock.margin_ms) * 1000
        self._banks_us = [clock.bank_ms * 1000] * rules.players
        self._time_left_ms = [self._left_ms(0)] * rules.players
        options = wire.options(rules, clock)
        self._seat_bytes = [wire.seat(id_, seat) + options for seat, id_ in enumerate(table_ids)]
        self._addresses = [wire.address(id_) for id_ in table_ids]
        self._trick_cards = b""
        self._note_bytes = [0] * rules.players
        self.record = records_pb2.MatchRecord.FromString(_blank_record(rules, clock))
        self.record.shuffle.label, self.record.shuffle.commitment = label, commitment(secret)
        self._unrecorded_decks: list[Sequence[Card]] = []
        decks = decks or partial(shuffle, secret, label)
        self.match = Match(rules, partial(_kept_deck, decks, self._unrecorded_decks))
        self._begin_deal()

    def begin_at(self, number: int, deck: Sequence[Card], score: tuple[int, int]) -> None:
        """Skip to deal `number`, to ask about its turns. The record is then of no use."""
        match = self.match
        match.deal_number, match.score = number, score
        match.deal = Deal(match.rules, deck, number % match.rules.players)
        self._begin_deal()

    def turn(self, turn_id: int) -> bytes:
        """The turn of the seat to move, as one entry of `PlayResponse.turns`."""
        deal = self.match.deal
        seat = deal.seat
        hand, cards = self._hands[seat], self._trick_cards
        if deal.may_stop:
            playable, may_stop = wire.cards(deal.playable()), wire.MAY_STOP
        else:
            playable, may_stop = hand, b""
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
                wire.TRICK[deal.leader][deal.holder][len(cards)],
                cards,
                self._public_bytes,
            )
        )
        return wire.TURN[len(turn)] + turn

    def turn_fields(self, turn_id: int) -> TurnFields:
        """The same turn, for a caller that would otherwise have to parse it."""
        match = self.match
        deal = match.deal
        seat = deal.seat
        hand = deal.hands[seat]
        fields = (
            turn_id,
            self.table_ids[seat],
            seat,
            hand,
            deal.playable() if deal.may_stop else hand,
            deal.may_stop,
            self._time_left_ms[seat],
            self._seeds[len(deal.moves) * 4 + seat] >> 1,
            match.rules,
            self._clock,
            (deal.leader, deal.trick_cards, deal.holder),
            match.deal_number,
            deal.earlier_tricks,
            deal.points,
            match.score,
            len(deal.stock),
        )
        return tuple.__new__(TurnFields, fields)  # Calling the class costs twice as much.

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
        return self.free_us + self._banks_us[self.match.deal.seat]

    def play(self, move: Move, used_us: int) -> bool:
        """Make a move and charge its time. Says whether it ended a deal.

        An illegal move raises `IllegalMoveError` and changes nothing.
        """
        match = self.match
        deal = match.deal
        seat = deal.seat
        match.play(move)
        self._think_us.append(used_us)
        self.think_us_by_seat[seat].append(used_us)
        if used_us > self.free_us or self._clock.increment_ms:
            self._charge(seat, used_us)
        if move is not STOP:
            card = wire.CARD[move]
            self._hands[seat] = self._hands[seat].replace(card, b"")
            self._trick_cards += card
        if deal.trick_cards:
            return False
        self._end_trick(deal)
        return deal.is_over

    def note(self, text: str) -> None:
        """Keep what the seat to move says about the answer that it is giving."""
        deal, text = self.match.deal, text[:MAX_NOTE_CHARACTERS]
        self._note_bytes[deal.seat] += len(json.dumps(text)) + _NOTE_FRAME_BYTES
        if self._note_bytes[deal.seat] <= NOTE_BYTES_A_SEAT:
            self.record.notes.entries.add(
                deal=self.match.deal_number, move=len(deal.moves), seat=deal.seat, text=text
            )

    def forfeit(self, fault: Fault, used_us: int | None = None) -> None:
        """End the match against the seat to move. `used_us` is None if it got no turn."""
        deal = self.match.deal
        self._record_deal(deal, points=(0, 0), game_points=(0, 0))
        entry = self._end_against(deal.seat, fault)
        entry.deal, entry.move = self.match.deal_number, len(deal.moves)
        if used_us is not None:
            self.think_us_by_seat[deal.seat].append(used_us)
            entry.used_ms = round(used_us / 1000)
            entry.allowed_ms = min((self.allowed_us() or 0) // 1000, LARGEST_NUMBER)

    def forfeit_undealt(self, seat: int, fault: Fault) -> None:
        """End the match against a seat whose bot is not there to begin it."""
        self._end_against(seat, fault)

    def record_so_far(self) -> records_pb2.MatchRecord:
        """Copy an unfinished match's record, with the deal in progress and its hidden cards."""
        record, match = records_pb2.MatchRecord(), self.match
        record.CopyFrom(self.record)
        record.deals.add(
            leader=match.deal_number % match.rules.players,
            deck=" ".join(map(_text, self._unrecorded_decks[0])),
            moves=" ".join(map(_text, match.deal.moves)),
            game_points=(0, 0),
        )
        return record

    def final_notices(self, seat: int) -> bytes:
        """What `seat` is told when the match has a result."""
        record = self.record
        ended = wire.match_ended(record.winner, self.match.score, record.forfeit)
        notice = wire.addressed(self._addresses[seat], ended)
        if not record.forfeit:
            return notice
        fault = record.faults[0]
        explanation = fault.explanation if fault.seat == seat else ""
        ruled = play_pb2.FaultRuled(seat=fault.seat, kind=fault.kind, explanation=explanation)
        return wire.notice(play_pb2.Notice(table=self.table_ids[seat], fault=ruled)) + notice

    def _begin_deal(self) -> None:
        match = self.match
        deal, number = match.deal, match.deal_number
        self._seeds = deal_seeds(self._key, self._label, number, match.rules.players)
        self._think_us: list[int] = []
        self._read_hands(deal)
        self._ended_tricks = b""
        self._deal_bytes = wire.deal(number, match.score)
        self._public_bytes = self._deal_bytes + wire.progress(0, 0, len(deal.stock))

    def _read_hands(self, deal: Deal) -> None:
        self._hands = list(map(wire.cards, deal.hands))
        self._stock_size = len(deal.stock)

    def _end_trick(self, deal: Deal) -> None:
        leader, _, winner = deal.earlier_tricks[-1]
        cards, self._trick_cards = self._trick_cards, b""
        self._ended_tricks += wire.ENDED_TRICK[leader][winner][len(cards)] + cards
        if deal.is_over:
            self._end_deal(deal)
            return
        if len(deal.stock) != self._stock_size:  # The seats have drawn.
            self._read_hands(deal)
        self._deal_bytes += wire.EARLIER_TRICK[leader][winner][len(cards)] + cards
        points = deal.points
        self._public_bytes = self._deal_bytes + wire.progress(points[0], points[1], len(deal.stock))

    def _end_deal(self, deal: Deal) -> None:
        number, points, game_points = len(self.record.deals), deal.points, deal.game_points
        self._record_deal(deal, points, game_points)
        news = play_pb2.DealEnded(
            deal=number, points=points, game_points=game_points, score=self.match.score
        )
        event = wire.deal_ended(news, self._ended_tricks)
        self.deal_notices = [wire.addressed(address, event) for address in self._addresses]
        if self.match.winner is None:
            self._begin_deal()
        else:
            self._end(self.match.winner)

    def _record_deal(self, deal: Deal, points: Sequence[int], game_points: Sequence[int]) -> None:
        tricks = deal.earlier_tricks
        self.record.deals.add(
            leader=tricks[0].leader if tricks else deal.leader,
            deck=" ".join(map(_text, self._unrecorded_decks.pop(0))),
            moves=" ".join(map(_text, deal.moves)),
            trick_winners=[trick.holder for trick in tricks],
            points=points,
            game_points=game_points,
            think_us=self._think_us,
        )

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
        bank_us = max(0, self._banks_us[seat] - max(0, used_us - self.free_us))
        self._banks_us[seat] = bank_us + self._clock.increment_ms * 1000
        self._time_left_ms[seat] = self._left_ms(seat)

    def _left_ms(self, seat: int) -> int:
        if self._clock.unlimited:
            return LARGEST_NUMBER
        return min(self._clock.move_time_ms + self._banks_us[seat] // 1000, LARGEST_NUMBER - 1)
