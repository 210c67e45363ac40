"""Who plays in a server's tournament, and how. No request can make the server run a command."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .. import house
from ..arena import Bot
from ..director.event import Entry, Event
from ..director.tournament import Tournament
from ..errors import InputError
from ..launch.naming import builtin_name, parse_bot, unused_name
from ..store import Connection, Database, accounts
from .submissions import Submissions


class Field:
    def __init__(self, database: Database, submissions: Submissions) -> None:
        self._database = database
        self._submissions = submissions

    def settle(self, connection: Connection, event: Event) -> tuple[Event, dict[str, str]]:
        """The event with everyone who would play if it began now, and why others are left out."""
        entries = [self._checked(connection, entry) for entry in event.entries]
        listed = [entry.source for entry in entries if entry.mode != "launched"]
        if twice := next((name for name in listed if listed.count(name) > 1), None):
            raise InputError(f"the entrant {twice!r} is listed twice, and would see both sides")
        entries += self._others(connection, event, entries)
        return replace(event, entries=tuple(entries)), {}

    async def cast(self, tournament: Tournament) -> Mapping[str, Bot]:
        return await self._database.read(self._cast, tournament)

    def bot(self, entry: Entry) -> Bot:
        if entry.mode == "remote":
            return Bot(entry.name, "remote", account=entry.source)
        assert entry.source in house.NAMES
        return Bot(entry.name, "launched", parse_bot(entry.source, Path())[1])

    def _cast(self, connection: Connection, tournament: Tournament) -> dict[str, Bot]:
        entries = list(tournament.event.entries)
        if tournament.is_ladder:
            entries += self._others(connection, tournament.event, entries)
        return {entry.name: self.bot(entry) for entry in entries}

    def _checked(self, connection: Connection, entry: Entry) -> Entry:
        if entry.mode == "hosted":
            raise InputError("this server takes no submissions")
        if entry.mode != "launched":
            return replace(entry, source=accounts.get(connection, entry.source).name)
        if builtin_name(entry.source) is None:
            raise InputError(
                f"on a server, run may name only a built-in bot ({', '.join(house.NAMES)}); "
                f"make {entry.name!r} an entrant or a submission"
            )
        return entry

    def _others(self, connection: Connection, event: Event, listed: Sequence[Entry]) -> list[Entry]:
        if event.everyone is None:
            return []
        if event.everyone == "hosted":
            raise InputError("this server takes no submissions")
        taken = {entry.name for entry in listed}
        playing = {entry.source for entry in listed if entry.mode != "launched"}
        others = []
        for account in accounts.everyone(connection):
            if account.token_hash is not None and account.name not in playing:
                others.append(Entry(unused_name(account.name, taken), event.everyone, account.name))
                taken.add(others[-1].name)
        return others
