"""Analysing one deal that has been played. A deal is the unit of work that a worker is given."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from sedma import Card, Move, Rules
from sedma.v1.records_pb2 import MatchRecord

from ..records.conversions import deck_of, moves_of, rules_of
from ..rules import Deal
from ..training.deal_batch import DealBatch
from ..training.moves import MOVE_INDEX
from .judge import SAMPLES, MoveValue, distinct_moves, judge
from .kinds import MistakeKind, kind_of
from .playouts import greedy_moves

_GRAPH_SAMPLES = 256


@dataclass(frozen=True, slots=True)
class PlayedDeal:
    rules: Rules
    deck: tuple[Card, ...]
    leader: int
    moves: tuple[Move, ...]

    @classmethod
    def of(cls, record: MatchRecord, number: int) -> PlayedDeal:
        entry = record.deals[number]
        return cls(rules_of(record), tuple(deck_of(entry)), entry.leader, tuple(moves_of(entry)))


@dataclass(frozen=True, slots=True)
class JudgedMove:
    """`kind` is None unless the move was a mistake."""

    number: int
    seat: int
    played: Move
    best: Move
    value: MoveValue
    kind: MistakeKind | None


def judge_deal(
    played: PlayedDeal, seats: Container[int] = range(4), samples: int = SAMPLES
) -> list[JudgedMove]:
    """Judge the moves at which one of `seats` had a choice."""
    deal, judged = Deal(played.rules, played.deck, played.leader), []
    for number, move in enumerate(played.moves):
        if deal.seat in seats and len(distinct_moves(view := deal.view(deal.seat))) > 1:
            judgement = judge(view, [move], samples)
            best, value = judgement.best, judgement.values[move]
            kind = kind_of(deal, move, best) if value.is_mistake else None
            judged.append(JudgedMove(number, deal.seat, move, best, value, kind))
        deal.play(move)
    return judged


def expected_leads(played: PlayedDeal) -> list[float]:
    """Return side 0's expected lead in game points after each number of moves, from none on.

    This is an onlooker's view, with every hand known and only the stock shuffled.
    """
    rng, deal = np.random.default_rng(0), Deal(played.rules, played.deck, played.leader)
    stock_sizes = [len(deal.stock)]
    for move in played.moves:
        deal.play(move)
        stock_sizes.append(len(deal.stock))
    deck = np.array([MOVE_INDEX[card] for card in played.deck], np.uint8)
    decks = {size: np.tile(deck, (_GRAPH_SAMPLES, 1)) for size in stock_sizes}
    for size, shuffled in decks.items():
        stock = shuffled[:, len(deck) - size :]
        rng.permuted(stock, axis=1, out=stock)

    # Group `n` of the batch makes the first `n` moves that were played, and then goes its own way.
    all_decks = np.concatenate([decks[size] for size in stock_sizes])
    batch, made = DealBatch(played.rules, all_decks, played.leader), 0
    while not batch.is_over.all():
        luck = np.tile(rng.random(_GRAPH_SAMPLES, np.float32), len(stock_sizes))
        moves = greedy_moves(batch, luck)
        if made < len(played.moves):
            moves[(made + 1) * _GRAPH_SAMPLES :] = MOVE_INDEX[played.moves[made]]
        batch.play(moves)
        made += 1
    won = batch.game_points
    leads: list[float] = (won[:, 0] - won[:, 1]).reshape(len(stock_sizes), -1).mean(axis=1).tolist()
    return leads


@dataclass(frozen=True, slots=True)
class DealAnalysis:
    moves: list[JudgedMove]
    expected_leads: list[float]


def analyse_deal(played: PlayedDeal) -> DealAnalysis:
    return DealAnalysis(judge_deal(played), expected_leads(played))
