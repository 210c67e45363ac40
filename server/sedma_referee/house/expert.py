"""The bot that tries each move in many deals that it could be playing.

It samples the unseen cards, makes each move in every sample, and lets greedy play on for all four
seats. The work for a turn is fixed, so the same turn always gets the same move.
"""

import math
import random

from sedma import Card, Move, Rank, Turn

from ..rules import Deal, View, sample_deal
from .greedy import best_move

MAX_TABLES = 8
"""Enough to spread the cost of a round trip, and few enough to answer a frame within 100 ms."""

PLAY_OUTS = 128
"""For one turn, shared among its moves."""

# What a side can expect to gain, in points, from what it holds between tricks; and the spread of
# the final lead around that, for the square root of the points left. Fitted to greedy's own play.
_SEVEN_WORTH = 18
_PAIR_WORTH = 4
_LEAD_WORTH = 5
_SPREAD = 5.5

_SEVEN = Rank.SEVEN


def choose(turn: Turn | View) -> Move:
    moves = _distinct(turn.legal_moves)
    if len(moves) == 1:
        return moves[0]
    rng = random.Random(turn.seed)
    seat = turn.seat
    deal = sample_deal(turn, rng)
    totals = dict.fromkeys(moves, 0.0)
    # Every move meets the same samples, so that luck cancels out of the comparison.
    for _ in range(PLAY_OUTS // len(moves)):
        deal = deal.redealt(seat, rng)
        for move in moves:
            totals[move] += _play_out(deal.copy(), move)
    return (min if seat % 2 else max)(moves, key=totals.__getitem__)


def _distinct(moves: tuple[Move, ...]) -> list[Move]:
    """Suits never matter, so one card of each rank will do."""
    return list({move.rank if isinstance(move, Card) else move: move for move in moves}.values())


def _play_out(deal: Deal, move: Move) -> float:
    """Side 0's lead in game points after `move`.

    While there is a stock, the later tricks are mostly luck, so an estimate replaces them.
    """
    sevens = deal.rules.sevens
    deal.play(move)
    while not deal.is_over:
        if deal.stock and not deal.trick_cards:
            return _estimate(deal)
        ours = (deal.holder - deal.seat) % 2 == 0
        deal.play(best_move(deal.playable(), deal.trick_cards, ours, deal.may_stop, sevens))
    won = deal.game_points
    # The small share for points keeps the bot trying when every sample ends the same way.
    return won[0] - won[1] + (deal.points[0] - deal.points[1]) / 200


def _estimate(deal: Deal) -> float:
    points = deal.points
    lead = points[0] - points[1] + (-_LEAD_WORTH if deal.seat % 2 else _LEAD_WORTH)
    for seat, hand in enumerate(deal.hands):
        ranks = [card.rank for card in hand if card.rank is not _SEVEN]
        worth = _SEVEN_WORTH * (len(hand) - len(ranks))
        worth += _PAIR_WORTH * (len(ranks) - len(set(ranks)))
        lead += -worth if seat % 2 else worth
    spread = _SPREAD * math.sqrt(90 - points[0] - points[1])
    return math.erf(lead / spread / math.sqrt(2)) + lead / 200
