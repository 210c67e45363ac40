"""Two strategies compared in the caller's own process."""

import itertools
import secrets
from collections.abc import Callable

from sedma import STOP, Answer, Card, Clock, Resign, Rules, Turn
from sedma.bots import not_an_answer

from ..ratings import Difference, MatchOutcome, Tally, difference
from ..records import outcome
from ..rules import secret_from_seed
from ..table import Fault, FaultKind, Table
from .local_match import next_turn

Strategy = Callable[[Turn], Answer]

_RULES = Rules()
_PAIRING = "r1-p1"
"""The key of the one pairing of `sedma match`. The labels of its decks begin with it."""


def compare(
    a: Strategy, b: Strategy, matches: int = 100, *, rules: Rules = _RULES, seed: str | None = None
) -> Difference:
    """Play duplicate pairs, and return how much better `a` is, as `sedma match --json` does.

    The same `seed` as its `--seed` gives the same decks. An exception or an illegal move is raised.
    """
    if matches < 2 or matches % 2:
        raise ValueError(f"matches must be an even number from 2 up, not {matches}")
    secret = secrets.token_bytes(32) if seed is None else secret_from_seed(str(seed))
    tally, legs = Tally(("a", "b")), ({"a": a, "b": b}, {"b": b, "a": a})
    for number in range(matches // 2):
        tally.add([_play(sides, rules, secret, f"{_PAIRING}.{number}") for sides in legs])
    return difference(tally.counts, tally.points)


def _play(sides: dict[str, Strategy], rules: Rules, secret: bytes, label: str) -> MatchOutcome:
    table = Table(rules, Clock(), secret, label, range(1, rules.players + 1))
    table.record.seats.extend([*sides] * (rules.players // 2))
    strategies, turn_ids = [*sides.values()], itertools.count(1)
    while table.winner is None:
        turn = next_turn(table, next(turn_ids))
        answer = strategies[turn.side](turn)
        if isinstance(answer, Resign):
            table.forfeit(Fault(FaultKind.RESIGN, answer.reason))
        elif answer is STOP or isinstance(answer, Card):
            table.play(answer, 0)
        else:
            raise not_an_answer(answer)
    return outcome(table.record, ())
