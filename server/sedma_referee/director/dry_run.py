"""What can be found out about a tournament without playing it."""

import asyncio
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sedma import Rules
from sedma.v1.tournaments_pb2 import DryRunResponse, Readiness

from ..arena import Arena, Bot, Job
from ..events.event import Event
from ..formats import expected_matches
from ..table.table import LARGEST_NUMBER

# Means for two equal bots. The first game point takes one deal, and each further one this many.
_TURNS_PER_DEAL = {2: 44, 4: 37}
_DEALS_PER_GAME_POINT = 1.4


def report(
    event: Event,
    problems: Mapping[str, str],
    at_once: int,
    warnings: Sequence[tuple[str, str]] = (),
) -> DryRunResponse:
    """Make the report, for `at_once` bots thinking at a time. `problems` may name absentees.

    Each warning is an entrant's name and a clause about it.
    """
    everyone = dict.fromkeys(event.names, "") | dict(problems)
    return DryRunResponse(
        matches=min(expected_matches(event.stages, len(event.entries)) or 0, LARGEST_NUMBER),
        longest_seconds=longest_seconds(event, at_once),
        entrants=[
            Readiness(name=name, problem=problem, warnings=[w for of, w in warnings if of == name])
            for name, problem in everyone.items()
        ],
    )


def longest_seconds(event: Event, at_once: int) -> float:
    """About how long it takes if every turn uses its whole time; 0 if there is no such limit."""
    matches = expected_matches(event.stages, len(event.entries))
    if matches is None or event.clock.unlimited:
        return 0.0
    rules, clock = event.rules, event.clock
    turns = turns_per_match(rules)
    match_ms = turns * (clock.move_time_ms + clock.increment_ms) + rules.players * clock.bank_ms
    return math.ceil(matches / at_once) * match_ms / 1000


def turns_per_match(rules: Rules) -> float:
    """Return the mean number of turns that all seats take together."""
    deals = 1 + (rules.target - 1) * _DEALS_PER_GAME_POINT
    return deals * _TURNS_PER_DEAL[rules.players]


async def start_each(arena: Arena, event: Event, bots: Iterable[Bot], logs: Path) -> dict[str, str]:
    """Start each bot that the referee runs, once, and return what went wrong with each."""
    limit = asyncio.Semaphore(arena.concurrency)

    async def start(bot: Bot) -> tuple[str, str]:
        job = Job(
            tournament="dry-run",
            pairing="",
            prefix="",
            lineup=(bot,),
            numbers=(),
            duplicate=False,
            rules=event.rules,
            clock=event.clock,
            secret=b"",
            logs=logs,
            startup_ms=event.startup_ms,
        )
        async with limit:
            return bot.name, await arena.try_start(job)

    return dict(await asyncio.gather(*(start(bot) for bot in bots if bot.program is not None)))
