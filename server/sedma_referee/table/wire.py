"""Turns and notices in protobuf's wire format.

Building a Turn message for each decision would cost more than all the rest of refereeing it. Most
of a turn is the same as the last one, and a serialised message is only its fields one after another,
so the table keeps each part as bytes and joins them. The tests compare the result with protobuf's.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache, lru_cache

from sedma import Card, Clock, Rules, Trick
from sedma.v1.play_pb2 import Clock as ClockMessage
from sedma.v1.play_pb2 import DealEnded, Notice, PlayResponse, Turn
from sedma.v1.play_pb2 import Rules as RulesMessage
from sedma.v1.play_pb2 import Trick as TrickMessage

_DELIMITED, _FIXED32 = 2, 5
_LONGEST_TURN = 512


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _prefixes(field: int) -> list[bytes]:
    """What goes before a message or a packed list in this field, by its length in bytes."""
    return [_varint(field << 3 | _DELIMITED) + _varint(size) for size in range(_LONGEST_TURN)]


TURN = _prefixes(PlayResponse.TURNS_FIELD_NUMBER)
HAND = _prefixes(Turn.HAND_FIELD_NUMBER)
PLAYABLE = _prefixes(Turn.PLAYABLE_FIELD_NUMBER)
TRICK = _prefixes(Turn.TRICK_FIELD_NUMBER)
EARLIER_TRICK = _prefixes(Turn.EARLIER_TRICKS_FIELD_NUMBER)
TRICK_CARDS = _prefixes(TrickMessage.CARDS_FIELD_NUMBER)
_NOTICE = _prefixes(PlayResponse.NOTICES_FIELD_NUMBER)
_DEAL_ENDED = _prefixes(Notice.DEAL_ENDED_FIELD_NUMBER)
_ENDED_TRICK = _prefixes(DealEnded.TRICKS_FIELD_NUMBER)

MAY_STOP = Turn(may_stop=True).SerializeToString()
TRICK_SEATS = [
    [TrickMessage(leader=leader, holder=holder).SerializeToString() for holder in range(4)]
    for leader in range(4)
]
"""A trick without its cards, by leader and holder."""

ID_TAG = Turn.ID_FIELD_NUMBER << 3 | _FIXED32
TIME_LEFT_TAG = Turn.TIME_LEFT_MS_FIELD_NUMBER << 3 | _FIXED32
SEED_TAG = Turn.SEED_FIELD_NUMBER << 3 | _FIXED32
three_fixed32 = struct.Struct("<BIBIBI").pack
"""Takes a tag and a value for each of three fields."""

card = {card: _varint(card) for card in Card}.__getitem__


def trick(finished: Trick) -> bytes:
    cards = b"".join(map(card, finished.cards))
    return TRICK_SEATS[finished.leader][finished.holder] + TRICK_CARDS[len(cards)] + cards


@lru_cache(maxsize=64)
def options(rules: Rules, clock: Clock) -> bytes:
    message = Turn(rules=RulesMessage(**asdict(rules)), clock=ClockMessage(**asdict(clock)))
    return message.SerializeToString()


def seat(table_id: int, number: int) -> bytes:
    return Turn(table=table_id, seat=number).SerializeToString()


def deal(number: int, score: Iterable[int]) -> bytes:
    return Turn(deal=number, score=score).SerializeToString()


@cache
def progress(points_0: int, points_1: int, stock_size: int) -> bytes:
    return Turn(points=(points_0, points_1), stock_size=stock_size).SerializeToString()


def notice(message: Notice) -> bytes:
    """One entry of `PlayResponse.notices`."""
    return PlayResponse(notices=[message]).SerializeToString()


def deal_ended(table_ids: Iterable[int], news: DealEnded, tricks: Iterable[bytes]) -> list[bytes]:
    """The notice for each seat, from `news` without its tricks and the tricks as bytes."""
    body = news.SerializeToString() + b"".join([_ENDED_TRICK[len(t)] + t for t in tricks])
    event = _DEAL_ENDED[len(body)] + body
    notices = [Notice(table=table_id).SerializeToString() + event for table_id in table_ids]
    return [_NOTICE[len(each)] + each for each in notices]
