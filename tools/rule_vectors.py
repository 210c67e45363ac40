"""Writes the deals by which each kit's rules are tested. Run it with `make vectors`."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

from sedma_referee.rules import DECK, STOP, Card, Deal, IllegalMoveError, Move, Rules

FILE = Path(__file__).parents[1] / "tests/kit/rule_vectors.txt"
ALL_RULES = [
    Rules(players=players, turning=turning, sevens=sevens)
    for players, turning, sevens in itertools.product(
        (2, 4), ("always", "when_beaten"), ("equal", "supreme")
    )
]
_HEADER = """\
# `make vectors` generates this file. Each line is a deal, in words that one space separates:
#   PLAYERS TURNING SEVENS LEADER DECK MOVES = TRACE
# DECK (top card first), MOVES and LEGAL are lists with commas. TRACE has a word for each move:
#   SEAT/LEGAL/MOVE/POINTS_0/POINTS_1   as they were before the move, or
#   illegal                             for a move that is refused and changes nothing,
# and then end/POINTS_0/POINTS_1/GAME_POINTS_0/GAME_POINTS_1. The order within LEGAL means nothing.
"""


def listed(moves: Iterable[Move]) -> str:
    return ",".join(map(str, moves))


def trace(deal: Deal, moves: Iterable[Move]) -> list[str]:
    """Play the moves, and return the words that a kit must give for them."""
    words = []
    for move in moves:
        fields = [deal.seat, listed(deal.legal_moves()), move, *deal.points]
        try:
            deal.play(move)
        except IllegalMoveError:
            fields = ["illegal"]
        words.append("/".join(map(str, fields)))
    return [*words, "/".join(map(str, ["end", *deal.points, *deal.game_points]))]


def _holder_after(deal: Deal, move: Move) -> int:
    twin = deal.copy()
    twin.play(move)
    return twin.holder


def _play_at_random(deal: Deal, rng: Random) -> list[Move]:
    """Return the moves that were tried, among them some illegal ones and one after the end."""
    # Fair play would take thousands of deals to give a side every trick.
    favoured_side = rng.choice((0, 1, None))
    moves: list[Move] = []
    while not deal.is_over:
        legal = deal.legal_moves()
        if rng.random() < 0.1:
            tempting = [*deal.hands[deal.seat], STOP, rng.choice(DECK)]
            moves += [move for move in tempting if move not in legal]
        favours = [move for move in legal if _holder_after(deal, move) % 2 == favoured_side]
        moves.append(rng.choice(favours or legal))
        deal.play(moves[-1])
    return [*moves, STOP]


def _line(rules: Rules, deck: Sequence[Card], leader: int, moves: list[Move]) -> str:
    start = f"{rules.players} {rules.turning} {rules.sevens} {leader} {listed(deck)}"
    return " ".join([start, listed(moves), "=", *trace(Deal(rules, deck, leader), moves)])


def _lines(rules: Rules) -> Iterable[str]:
    """Yield a deal with a trick of four circuits, and then one for each of the six results."""
    rng = Random(0)
    # The leader has the eights and the next seat the sevens.
    ranks = [DECK[4:8], DECK[:4], DECK[8:12], DECK[12:16]][: rules.players]
    dealt = [card for circuit in zip(*ranks, strict=True) for card in circuit]
    deck: Sequence[Card] = [*dealt, *DECK[len(dealt) :]]
    deal = Deal(rules, deck)
    for card in dealt:
        deal.play(card)
    yield _line(rules, deck, 0, [*dealt, *_play_at_random(deal, rng)])

    wanted = {(1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (0, 3)}
    while wanted:
        deck, leader = rng.sample(DECK, len(DECK)), rng.randrange(rules.players)
        moves = _play_at_random(deal := Deal(rules, deck, leader), rng)
        if deal.game_points in wanted:
            wanted.remove(deal.game_points)
            yield _line(rules, deck, leader, moves)


def render() -> str:
    return _HEADER + "".join(f"{line}\n" for rules in ALL_RULES for line in _lines(rules))


if __name__ == "__main__":
    FILE.write_text(render(), encoding="utf-8", newline="\n")
