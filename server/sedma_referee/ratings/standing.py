"""An entrant's line in the standings, and the cross table. The formats decide the order."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .elo import UNRATED, Rating, fit_ratings
from .tally import Tally, add_up


@dataclass(slots=True)
class Standing:
    """One line of the standings. `matches` is wins, losses and excused matches together."""

    rank: int
    name: str
    matches: int
    wins: int
    losses: int
    forfeits: int
    forfeits_by_kind: dict[str, int]
    excused: int
    game_point_difference: int
    think_mean_ms: float
    think_worst_ms: float
    elo: float
    elo_low: float
    elo_high: float
    disqualified: bool = False
    rated: bool = True
    """False without a rated match, or if disqualified: Elo is then 0, with the widest interval."""
    stage: int = 0
    """The index of the last stage reached."""
    points: float | None = None
    """Swiss points; None, like `buchholz`, for an entrant that has been in no Swiss stage."""
    buchholz: float | None = None
    byes: int = 0
    decided_by: str = ""
    """What decided the place, in words, unless the format's first criterion alone did."""


class HeadToHead(NamedTuple):
    wins: int
    losses: int


def summarise(
    order: Sequence[str],
    tallies: Sequence[Tally],
    disqualified: Collection[str] = (),
    ratings: Mapping[str, Rating] | None = None,
) -> list[Standing]:
    """The lines of the entrants in `order`, ranked as given. `ratings` saves a fit."""
    sums = add_up(tallies)
    barred = set(disqualified)
    if ratings is None:
        ratings = fit_ratings(tally for tally in tallies if barred.isdisjoint(tally.entrants))
    lines = []
    for rank, name in enumerate(order, 1):
        totals, rating = sums[name], ratings.get(name, UNRATED)
        lines.append(
            Standing(
                rank=rank,
                name=name,
                matches=totals.wins + totals.losses + totals.excused,
                wins=totals.wins,
                losses=totals.losses,
                forfeits=totals.forfeits,
                forfeits_by_kind=dict(sorted(totals.forfeits_by_kind.items())),
                excused=totals.excused,
                game_point_difference=totals.game_point_difference,
                think_mean_ms=totals.think_us / max(totals.turns, 1) / 1000,
                think_worst_ms=totals.worst_us / 1000,
                elo=rating.elo,
                elo_low=rating.low,
                elo_high=rating.high,
                disqualified=name in barred,
                rated=name in ratings,
            )
        )
    return lines


def cross_table(tallies: Iterable[Tally]) -> dict[tuple[str, str], HeadToHead]:
    """Wins and losses by (name, opponent), for those who have sat on opposite sides."""
    wins: Counter[tuple[str, str]] = Counter()
    losses: Counter[tuple[str, str]] = Counter()
    for tally in tallies:
        if not tally.matches:
            continue
        for place, (name, totals) in enumerate(zip(tally.entrants, tally.totals, strict=True)):
            for opponent in tally.entrants[1 - place % 2 :: 2]:
                wins[name, opponent] += totals.wins
                losses[name, opponent] += totals.losses
    return {cell: HeadToHead(won, losses[cell]) for cell, won in wins.items()}
