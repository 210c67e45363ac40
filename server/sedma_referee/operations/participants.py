"""Who plays in a server's tournament, and how. Outside the sandbox it runs only built-in bots."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from .. import house
from ..arena import Bot
from ..bots.arguments import builtin_name, parse_bot
from ..bots.program import Program
from ..check.clock_fit import clock_warning
from ..director.dry_run import turns_per_match
from ..director.tournament import Tournament
from ..errors import ConflictError, InputError, SedmaError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..launch.sandbox import Limits
from ..store import Connection, Database, accounts, submissions
from ..store.origins import RequestOrigin
from ..submissions import deadlines
from ..text import did_you_mean, format_timestamp, timestamp, unused_name
from .submissions import SubmissionOperations


class Participants:
    def __init__(self, database: Database, submissions: SubmissionOperations) -> None:
        self._database = database
        self._submissions = submissions

    def resolve(
        self, connection: Connection, event: Event, *, is_final: bool = False
    ) -> tuple[Event, dict[str, str]]:
        """Return the event with everyone who would play if it began now, and why others would not.

        `is_final` says that it does begin now.
        """
        entries = [_checked(connection, entry) for entry in event.entries]
        listed = Counter(entry.source for entry in entries if not entry.mode.is_trusted)
        if twice := next((name for name, times in listed.items() if times > 1), None):
            raise InputError(f"the entrant {twice!r} is listed twice, and would see both sides")
        if event.group and event.group.casefold() not in (groups := accounts.groups(connection)):
            advice = did_you_mean(event.group, groups.values()) or "; put an entrant in it first"
            raise InputError(f"there is no group {event.group!r}{advice}")
        entries += _others(connection, event, entries)
        hosted = [entry for entry in entries if entry.mode.is_hosted]
        if (hosted or event.everyone == Mode.HOSTED) and self._submissions.refusal:
            raise ConflictError(self._submissions.refusal)
        if not hosted:
            return replace(event, entries=tuple(entries)), {}

        current = submissions.current(connection)
        unchecked = self._submissions.awaiting_check(connection)
        left_out = {
            entry.name: "has no upload that has passed its check"
            + " yet; one is waiting" * (entry.source in unchecked)
            for entry in hosted
            if entry.source not in current
        }
        if is_final and event.format.has_open_entry:
            # A ladder chooses versions for each pairing, and takes a first upload at any time.
            return replace(event, entries=tuple(entries)), {}
        if is_final:
            _require_checked(connection, [e.source for e in hosted if e.source in unchecked])
        entries = [_pinned(entry, current) for entry in entries if entry.name not in left_out]
        return replace(event, entries=tuple(entries)), left_out

    def sandbox_limits(self, event: Event) -> dict[str, object] | None:
        """Return the limits that an event which begins now must keep, if it has hosted bots."""
        modes = {event.everyone, *(entry.mode for entry in event.entries)}
        return asdict(self._submissions.limits) if Mode.HOSTED in modes else None

    async def bots_for(self, tournament: Tournament) -> Mapping[str, Bot]:
        # A toolchain or memory that a restart took away would pass for the bots' crashes.
        earlier = tournament.row.origin_as(RequestOrigin).limits
        if earlier and (flags := self._submissions.limits.lacking(Limits(**earlier))):
            raise ConflictError(f"it began with {' '.join(flags)}; start the server with that")
        if not tournament.event.format.has_open_entry:
            barred = tournament.disqualified
            listed = tournament.event.entries
            return await self.bots([e for e in listed if not (e.digest and e.name in barred)])
        entries = await self._database.read(self._open_entries, tournament.event)
        built = self._submissions.build_queue.program_if_built
        bots = [await _bot(entry, built) for entry in entries]
        return {bot.name: bot for bot in bots if bot}

    async def bots(self, entries: Sequence[Entry]) -> dict[str, Bot]:
        """This waits for uploads that must be built again, as after a restore from a backup."""

        async def rebuilt(entry: Entry) -> Bot | None:
            try:
                return await _bot(entry, self._submissions.build_queue.program)
            except (SedmaError, OSError) as error:
                raise ConflictError(
                    f"the upload of {entry.source} must be built again, which failed: {error}"
                ) from None

        return {bot.name: bot for bot in await asyncio.gather(*map(rebuilt, entries)) if bot}

    def _open_entries(self, connection: Connection, event: Event) -> list[Entry]:
        """Return all who could play a ladder now, each with its current version."""
        entries = [*event.entries, *_others(connection, event, event.entries)]
        if all(not entry.mode.is_hosted for entry in entries):
            return entries
        current = {} if self._submissions.refusal else submissions.current(connection)
        return [_pinned(e, current) for e in entries if not e.mode.is_hosted or e.source in current]


def clock_warnings(connection: Connection, event: Event) -> list[tuple[str, str]]:
    """Return the name of each hosted bot of a resolved event that may lose on time, and why."""
    turns = turns_per_match(event.rules) / event.rules.players
    hosted = (entry for entry in event.entries if entry.mode.is_hosted)
    reports = ((entry.name, submissions.get(connection, entry.source).report) for entry in hosted)
    warnings = ((name, clock_warning(report, event.clock, turns)) for name, report in reports)
    return [(name, warning) for name, warning in warnings if warning]


def extension_warnings(connection: Connection, asked: Event) -> list[tuple[str, str]]:
    """Return each entrant whose extension a start would cut short, and a clause about it."""
    ends = deadlines.open_extensions(submissions.all_deadlines(connection), timestamp())
    if not ends or asked.format.has_open_entry:
        return []
    entries = [_checked(connection, entry) for entry in asked.entries]
    clause = "has an extension until {}, but nothing that it uploads after the start will play"
    return [
        (entry.name, clause.format(format_timestamp(ends[entry.source])))
        for entry in (*entries, *_others(connection, asked, entries))
        if entry.mode.is_hosted and entry.source in ends
    ]


async def _bot(entry: Entry, program_of: Callable[[str], Awaitable[Program | None]]) -> Bot | None:
    """Return the bot as its mode has it played, or None for an upload that has no program yet."""
    if not entry.source:
        # The entrant was erased. If a ruling has it play again, it forfeits as one who is absent.
        return Bot(entry.name, Mode.REMOTE)
    match entry.mode:
        case Mode.REMOTE | Mode.PERSON:
            return Bot(entry.name, entry.mode, account=entry.source)
        case Mode.LAUNCHED:
            assert entry.source in house.NAMES
            return Bot(entry.name, entry.mode, parse_bot(entry.source, Path())[1])
        case Mode.HOSTED:
            program = await program_of(entry.digest)
            return Bot(entry.name, entry.mode, program, account=entry.source) if program else None


def _pinned(entry: Entry, current: Mapping[str, tuple[int, str]]) -> Entry:
    return replace(entry, digest=current[entry.source][1]) if entry.mode.is_hosted else entry


def _checked(connection: Connection, entry: Entry) -> Entry:
    if not entry.mode.is_trusted:
        account = accounts.get(connection, entry.source)
        if account.waiting:
            raise ConflictError(f"{account.name!r} waits for approval; approve it first")
        return replace(entry, source=account.name)
    if builtin_name(entry.source) is None:
        raise InputError(
            f"on a server, run may name only a built-in bot ({', '.join(house.NAMES)}); "
            f"make {entry.name!r} an entrant or a submission"
        )
    return entry


def _others(connection: Connection, event: Event, listed: Sequence[Entry]) -> list[Entry]:
    if event.everyone is None:
        return []
    taken = {entry.name for entry in listed}
    playing = {entry.source for entry in listed if not entry.mode.is_trusted}
    others = []
    for account in accounts.roster(connection, event.group):
        if account.token_hash is not None and account.name not in playing:
            others.append(Entry(unused_name(account.name, taken), event.everyone, account.name))
            taken.add(others[-1].name)
    return others


def _require_checked(connection: Connection, unchecked: Sequence[str]) -> None:
    """Wait for checks only after the deadline, or one entrant could delay the start for ever."""
    times, now = submissions.all_deadlines(connection), timestamp()
    if names := [name for name in unchecked if deadlines.missed(times, name, now)]:
        raise ConflictError(
            "uploads that came before the deadline have not been checked yet. Start again when "
            f"sedma submissions shows none queued, checking or held for {', '.join(names)}. "
            "One that is held goes on once the failure in the server's log is mended. "
            "To play an earlier version instead, roll back to it"
        )
