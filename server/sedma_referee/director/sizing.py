"""How a pairing's matches are shared out over bot processes."""

from __future__ import annotations

import math

from .tournament import Tournament


def label_count(matches: int, duplicate: bool) -> int:
    return matches // 2 if duplicate else matches


def process_sets(concurrency: int, pairings_at_once: int, labels: int) -> int:
    """How many sets of processes each pairing needs for that many bots to be thinking."""
    return max(1, min(math.ceil(concurrency / (2 * pairings_at_once)), labels))


def first_processes(tournament: Tournament, concurrency: int) -> int:
    """How many a director starts when it takes up this tournament of launched bots."""
    played = {(p.pairing.key, p.pairing.entrants): p.tally.matches for p in tournament.history}
    left = (p.matches - played.get((p.key, p.entrants), 0) for p in tournament.plan.pairings)
    event, first = tournament.event, [matches for matches in left if matches > 0][:concurrency]
    sets = (process_sets(concurrency, len(first), label_count(n, event.duplicate)) for n in first)
    return sum(sets) * 2 * event.rules.players
