"""What `sedma play` offers a person: a choice of tables, and one match at a time."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path

from .. import house
from ..arena import Arena, Bot
from ..bots.arguments import parse_bot
from ..bots.program import Program
from ..director import local_tournaments
from ..director.tournament import Tournament
from ..errors import ConflictError, InputError, NotFoundError, SedmaError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..formats import single_match_stage
from ..store import Database
from ..store.tournaments import Kind
from ..text import MAX_NAME_CHARACTERS, unused_name
from .host import Host
from .person_match import PersonMatch

# A key is typed on a phone, so it is short and has no two characters that look alike.
_KEY_ALPHABET, _KEY_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 10


def new_key() -> str:
    return "".join(secrets.choice(_KEY_ALPHABET) for _ in range(_KEY_LENGTH))


@dataclass(frozen=True)
class PlayChoices:
    """`event` has the rules and the bots' clock. A page can only choose among these bots."""

    event: Event
    person: str
    bots: dict[str, str]
    """Each bot's BOT text, by its name."""
    opponent: str
    partner: str

    @staticmethod
    def of(host: Host, event: Event, person: str, bot: str, partner: str | None) -> PlayChoices:
        """Read and build the bots now, so that a mistake shows before there is a page."""
        bots: dict[str, str] = {}
        names: list[str] = []
        for text in dict.fromkeys([bot, partner or bot]):
            name, program = parse_bot(text, Path.cwd())
            host.build({name: program})
            names.append(unused_name(name, [person, *names]))
            bots[names[-1]] = text
        for name in house.NAMES:
            if name not in bots.values():
                bots[unused_name(name, [person, *bots])] = name
        return PlayChoices(event, person, bots, names[0], names[-1])


class PersonPlay:
    def __init__(self, host: Host, database: Database, arena: Arena, choices: PlayChoices) -> None:
        self.choices = choices
        """These are the command's, and later those of the latest match."""
        self.latest: PersonMatch | None = None
        self._host, self._database, self._arena = host, database, arena
        self._starting = asyncio.Lock()

    def match(self, id_: str) -> PersonMatch:
        if self.latest is None or self.latest.id != id_:
            raise NotFoundError("that match is no longer at this table")
        return self.latest

    async def start(self, players: int, target: int, partner: str) -> None:
        choices = self.choices
        if partner not in choices.bots:
            raise InputError(f"the partner must be one of {', '.join(choices.bots)}")
        try:
            rules = replace(choices.event.rules, players=players, target=target)
        except ValueError as error:
            raise InputError(str(error)) from None
        choices = replace(choices, event=replace(choices.event, rules=rules), partner=partner)
        async with self._starting:
            if self.latest is not None and not self.latest.task.done():
                raise ConflictError("a match is being played; finish it, or give it up")
            stored, programs = await asyncio.to_thread(self._create, choices)
            bots = {choices.person: Bot(choices.person, Mode.PERSON), **self._host.bots(programs)}
            self.choices = choices
            self.latest = PersonMatch(self._database, self._arena, stored, bots)

    def _create(self, choices: PlayChoices) -> tuple[Tournament, dict[str, Program]]:
        """The bots are read and built anew, since an author changes them between matches."""
        seated = [choices.opponent, choices.partner, choices.opponent]
        programs: dict[str, Program] = {}
        for name in seated[: choices.event.rules.players - 1]:
            program = parse_bot(choices.bots[name], Path.cwd())[1]
            programs[unused_name(name, [choices.person, *programs])] = program
        try:
            programs = self._host.build(programs)
        except SedmaError as error:
            raise InputError(str(error)) from None
        entries = [Entry(choices.person, Mode.PERSON, "")]
        entries += [Entry(name, Mode.LAUNCHED, each.source) for name, each in programs.items()]
        event = replace(
            choices.event,
            name=f"{choices.person} against {choices.opponent}"[:MAX_NAME_CHARACTERS].strip(),
            stages=(single_match_stage(len(entries)),),
            entries=tuple(entries),
            duplicate=False,
        )
        origin = local_tournaments.describe_origin(event, programs, Path(), None, None)
        secret = local_tournaments.new_secret(event)
        with self._database.writing() as connection:
            return local_tournaments.create(connection, Kind.PLAY, event, origin, secret), programs


@contextlib.asynccontextmanager
async def open_person_play(
    host: Host, database: Database, choices: PlayChoices
) -> AsyncIterator[PersonPlay]:
    """A match that is in progress when the block ends has no result."""
    async with host.open() as (arena, _):
        play = PersonPlay(host, database, arena, choices)
        try:
            yield play
        finally:
            arena.is_stopping = True
            if play.latest is not None:
                play.latest.task.cancel()
                await asyncio.wait([play.latest.task])
