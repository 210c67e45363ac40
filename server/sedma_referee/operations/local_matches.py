"""`sedma match`: a tournament of one pairing, from flags."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..bots.arguments import parse_bot, parse_bots
from ..bots.program import Program
from ..director import local_tournaments
from ..director.tournament import Tournament
from ..errors import ConflictError, InputError
from ..events.event import MAX_MATCHES, Entry, Event
from ..events.mode import Mode
from ..formats import Stage
from ..ratings import Sprt
from ..store import Database, matches
from ..store.origins import CommandOrigin
from ..store.tournaments import Kind
from ..text import MAX_NAME_CHARACTERS
from .flags import clock_from, duration_ms, rules_from
from .playing import Session

USUAL_MATCHES = 100
SPRT_MATCHES = 100_000
_AGAIN = "add --resume to go on"


@dataclass(frozen=True)
class MatchFlags:
    """None, or false, stands for a flag that was not given."""

    matches: int | None
    rules: tuple[int | None, int | None, str | None, str | None]
    clock: tuple[str | None, str | None, str | None, str | None]
    startup_time: str | None
    no_clock: bool
    seed: str | None
    no_duplicate: bool
    sprt: tuple[float, float] | None
    alpha: float | None
    beta: float | None

    def over(self, base: Event) -> Event:
        matches = base.stages[0].matches if self.matches is None else self.matches
        if matches % 2 or not 2 <= matches <= MAX_MATCHES:
            raise InputError(
                f"--matches counts both legs, so it must be even, from 2 to {MAX_MATCHES:,}, "
                f"not {matches}"
            )
        if self.seed == "":
            raise InputError("--seed cannot be empty")
        clock = clock_from(base.clock, *self.clock)
        startup_ms = duration_ms("--startup-time", self.startup_time, base.startup_ms)
        if not startup_ms:
            raise InputError("--startup-time must be more than 0")
        return replace(
            base,
            stages=(Stage("round_robin", matches),),
            rules=rules_from(base.rules, *self.rules),
            clock=replace(clock, unlimited=clock.unlimited or self.no_clock),
            duplicate=base.duplicate and not self.no_duplicate,
            startup_ms=startup_ms,
            seed=self.seed,
            sprt=self._sprt(base.sprt),
        )

    def _sprt(self, base: Sprt | None) -> Sprt | None:
        given = {"alpha": self.alpha, "beta": self.beta}
        risks = {key: value for key, value in given.items() if value is not None}
        if self.sprt is not None:
            risks |= {"elo0": self.sprt[0], "elo1": self.sprt[1]}
        elif base is None and risks:
            raise InputError("--alpha and --beta are for a test; add --sprt ELO0 ELO1")
        try:
            return replace(base, **risks) if base else Sprt(**risks) if risks else None
        except ValueError as error:
            raise InputError(str(error)) from None


def play_match(
    session: Session, bots: list[str], flags: MatchFlags, *, resume: bool, from_match: str | None
) -> None:
    if len(bots) != 2 and (bots or not resume):
        raise InputError(
            f"name two bots, not {len(bots)}, as in: sedma match greedy random. "
            "A command with spaces needs quotes"
        )
    if resume and from_match is not None:
        raise InputError("--from starts a new match, so leave out --from or --resume")
    programs = parse_bots(bots, Path.cwd())
    if resume:
        _resume(session, programs, flags)
        return
    base = _event(programs, SPRT_MATCHES if flags.sprt else USUAL_MATCHES)
    event = flags.over(base)
    secret = local_tournaments.new_secret(event)
    if from_match is not None:
        event, secret = _same_decks(session.data, from_match, base, flags)
    programs = session.build(programs)
    origin = local_tournaments.describe_origin(event, programs, Path(), None, session.limits)
    with Database(session.data, create=True) as database:
        with database.writing() as connection:
            tournament = local_tournaments.create(connection, Kind.MATCH, event, origin, secret)
        session.play(database, tournament, programs, _AGAIN)


def _event(programs: dict[str, Program], matches: int) -> Event:
    return Event(
        name=" against ".join(name[: MAX_NAME_CHARACTERS // 2 - 5] for name in programs),
        stages=(Stage("round_robin", matches),),
        entries=tuple(Entry(name, Mode.LAUNCHED, each.source) for name, each in programs.items()),
    )


def _resume(session: Session, programs: dict[str, Program], flags: MatchFlags) -> None:
    with Database(session.data) as database:
        with database.reading() as connection:
            tournament = local_tournaments.interrupted_match(connection, list(programs))
        stored, before = tournament.event, tournament.row.origin_as(CommandOrigin)
        if not programs:
            base = Path(before.base)
            programs = {e.name: parse_bot(e.source, base)[1] for e in stored.entries}
        event = replace(flags.over(stored), entries=_event(programs, 2).entries)
        programs = session.build(programs)
        origin = local_tournaments.describe_origin(event, programs, Path(), None, session.limits)
        origin = replace(origin, seeded=origin.seeded or before.seeded)
        local_tournaments.require_unchanged(
            tournament.row, event, origin, "leave out --resume to start afresh"
        )
        session.play(database, tournament, programs, _AGAIN)


def _same_decks(data: Path, match: str, base: Event, flags: MatchFlags) -> tuple[Event, bytes]:
    if flags.seed is not None or flags.sprt or flags.no_duplicate or flags.matches not in (None, 2):
        raise InputError(
            "--from plays one match's decks as a pair, "
            "so leave out --seed, --sprt, --matches and --no-duplicate"
        )
    with Database(data) as database, database.reading() as connection:
        row = matches.get(connection, match)
        source = Tournament.load(connection, row.record.tournament)
    shuffle = source.published(row).shuffle
    if not shuffle.secret:
        raise ConflictError(f"the decks of {match} are secret until {source.id} has ended")
    pair = (Stage("round_robin", 2),)
    base = replace(base, stages=pair, rules=source.event.rules, label=shuffle.label)
    return flags.over(base), bytes.fromhex(shuffle.secret)
