"""Turns and notices in protobuf's wire format.

Building a Turn message for each decision would cost more than all the rest of refereeing it. Most
of a turn is the same as the last one, and a serialised message is only its fields one after
another, so the table keeps each part as bytes and joins them. The tests compare the result with
protobuf's.
"""

import struct
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache, lru_cache

from sedma import Card, Clock, Rules
from sedma.v1.play_pb2 import Clock as ClockMessage
from sedma.v1.play_pb2 import DealEnded, MatchEnded, Notice, PlayResponse, Turn
from sedma.v1.play_pb2 import Rules as RulesMessage
from sedma.v1.play_pb2 import Trick as TrickMessage

_DELIMITED, _FIXED32 = 2, 5
_LONGEST_TURN = 512
_LONGEST_TRICK = 32


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


@cache
def _prefixes(field: int) -> list[bytes]:
    """What goes before a message or a packed list in this field, by its length in bytes."""
    return [_varint(field << 3 | _DELIMITED) + _varint(size) for size in range(_LONGEST_TURN)]


def _trick_prefixes(field: int) -> list[list[list[bytes]]]:
    """All that goes before the cards of a trick in this field, by leader, holder and length."""
    outer, cards = _prefixes(field), _prefixes(TrickMessage.CARDS_FIELD_NUMBER)

    def by_length(leader: int, holder: int) -> list[bytes]:
        seats = TrickMessage(leader=leader, holder=holder).SerializeToString()
        heads = [seats + prefix for prefix in cards[: _LONGEST_TRICK + 1]]
        return [outer[len(head) + size] + head for size, head in enumerate(heads)]

    return [[by_length(leader, holder) for holder in range(4)] for leader in range(4)]


TURN = _prefixes(PlayResponse.TURNS_FIELD_NUMBER)
HAND = _prefixes(Turn.HAND_FIELD_NUMBER)
PLAYABLE = _prefixes(Turn.PLAYABLE_FIELD_NUMBER)
TRICK = _trick_prefixes(Turn.TRICK_FIELD_NUMBER)
EARLIER_TRICK = _trick_prefixes(Turn.EARLIER_TRICKS_FIELD_NUMBER)
ENDED_TRICK = _trick_prefixes(DealEnded.TRICKS_FIELD_NUMBER)
_NOTICE = _prefixes(PlayResponse.NOTICES_FIELD_NUMBER)
_DEAL_ENDED = _prefixes(Notice.DEAL_ENDED_FIELD_NUMBER)

MAY_STOP = Turn(may_stop=True).SerializeToString()

ID_TAG = Turn.ID_FIELD_NUMBER << 3 | _FIXED32
TIME_LEFT_TAG = Turn.TIME_LEFT_MS_FIELD_NUMBER << 3 | _FIXED32
SEED_TAG = Turn.SEED_FIELD_NUMBER << 3 | _FIXED32
three_fixed32 = struct.Struct("<BIBIBI").pack
"""Takes a tag and a value for each of three fields."""

CARD = {card: _varint(card) for card in Card}
"""No card's bytes occur within or across those of others, so one can be cut out of a list."""


def cards(listed: Iterable[Card]) -> bytes:
    return b"".join(map(CARD.__getitem__, listed))


@lru_cache(maxsize=64)
def options(rules: Rules, clock: Clock) -> bytes:
    message = Turn(rules=RulesMessage(**asdict(rules)), clock=ClockMessage(**asdict(clock)))
    return message.SerializeToString()


def seat(table_id: int, number: int) -> bytes:
    return Turn(table=table_id, seat=number).SerializeToString()


@lru_cache(maxsize=4096)
def deal(number: int, score: tuple[int, int]) -> bytes:
    return Turn(deal=number, score=score).SerializeToString()


@cache
def progress(points_0: int, points_1: int, stock_size: int) -> bytes:
    return Turn(points=(points_0, points_1), stock_size=stock_size).SerializeToString()


def notice(message: Notice) -> bytes:
    """One entry of `PlayResponse.notices`."""
    return PlayResponse(notices=[message]).SerializeToString()


def address(table_id: int) -> bytes:
    """The start of every notice for one table."""
    return Notice(table=table_id).SerializeToString()


def addressed(address: bytes, event: bytes) -> bytes:
    """Like `notice`, for an event that is serialised once and told to every seat."""
    return _NOTICE[len(address) + len(event)] + address + event


def deal_ended(news: DealEnded, tricks: bytes) -> bytes:
    """The event, from `news` without its tricks and the tricks as bytes."""
    body = news.SerializeToString() + tricks
    return _DEAL_ENDED[len(body)] + body


@lru_cache(maxsize=1024)
def match_ended(winner: int, score: tuple[int, int], forfeit: bool) -> bytes:
    event = MatchEnded(winner=winner, score=score, forfeit=forfeit)
    return Notice(match_ended=event).SerializeToString()
