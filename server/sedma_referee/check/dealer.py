"""Playing games with the bot under check, frame by frame, and timing it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from sedma import Card, Clock, Rules
from sedma.v1.play_pb2 import ActionIgnored, Notice, PlayResponse

from ..arena import Arena
from ..table import wire
from ..table.table import LARGEST_NUMBER
from .advice import Failure
from .checked_player import CheckedPlayer
from .games import Game

# So that a frame of a thousand tables does not hold up a server's clocks.
_TABLES_BETWEEN_BREAKS = 16
_UNKNOWN = b"\xc2\x3e\x05later\xc8\x3e\x07"
"""Field 1000, some bytes, and field 1001, a number."""


def with_unknown_fields(frame: bytes) -> bytes:
    """The frame as a later release might send it."""
    response = PlayResponse.FromString(frame)
    response.notices.add(table=response.turns[0].table)
    parts = [part for turn in response.turns for part in (turn, turn.rules, turn.trick)]
    for message in (response, *response.notices, *parts):
        message.MergeFromString(_UNKNOWN)
    return response.SerializeToString()


class Dealer:
    def __init__(self, arena: Arena, candidate: CheckedPlayer, clock: Clock) -> None:
        self.kinds: dict[int, str] = {}
        """What kind of position each turn that was sent alone was, by id."""
        self.turns = 0
        self.single_us: list[int] = []
        self.frames_us: list[int] = []
        self._arena, self._candidate, self._clock = arena, candidate, clock

    def new_game(
        self, rules: Rules, label: str, seat: int, deck: Sequence[Card] | None = None
    ) -> Game:
        table_ids = self._arena.table_ids.take(rules.players)
        return Game(rules, self._clock, label, seat, table_ids, deck)

    async def play(self, game: Game, alter: Callable[[bytes], bytes] = bytes) -> None:
        """Play to the end. Each frame of turns goes through `alter`."""
        while not game.is_over:
            await self.play_turn(game, alter)
        self._candidate.tell(game.take_news())

    async def play_turn(self, game: Game, alter: Callable[[bytes], bytes] = bytes) -> None:
        [turn_id] = self._arena.turn_ids.take(1)
        self.kinds[turn_id] = game.kind()
        self.single_us.append(await self._play_frame({turn_id: game}, b"", alter))

    async def play_at_once(self, rules: Rules, tables: int) -> None:
        games = []
        for number in range(tables):
            games.append(self.new_game(rules, f"table {number}", 0))
            await _take_a_break(number)
        news = b""
        while games:
            asked = dict(zip(self._arena.turn_ids.take(len(games)), games, strict=True))
            self.frames_us.append(await self._play_frame(asked, news, bytes))
            news = b"".join(game.take_news() for game in games if game.is_over)
            games = [game for game in games if not game.is_over]
        self._candidate.tell(news)

    async def rule_late(self, game: Game) -> None:
        """Take the bot's next answer, and tell it what it would hear had that been late."""
        [turn_id] = self._arena.turn_ids.take(1)
        frame = game.take_news() + game.table.turn(turn_id)
        await self._candidate.ask(frame, {turn_id: _allowed_us(game)})
        game.time_out()
        self._candidate.tell(game.take_news())
        ignored = ActionIgnored(
            turn_id=turn_id, reason="The answer came after its time had run out."
        )
        self._candidate.tell(wire.notice(Notice(action_ignored=ignored)))

    async def _play_frame(
        self, games: dict[int, Game], news: bytes, alter: Callable[[bytes], bytes]
    ) -> int:
        """Returns how long the slowest answer took."""
        turns = [game.take_news() + game.table.turn(turn_id) for turn_id, game in games.items()]
        allowed_us = {turn_id: _allowed_us(game) for turn_id, game in games.items()}
        self.turns += len(games)
        try:
            answers = await self._candidate.ask(alter(news + b"".join(turns)), allowed_us)
            for number, (turn_id, (action, used_us)) in enumerate(answers.items()):
                games[turn_id].answer(action, used_us)
                await _take_a_break(number)
        except Failure as failure:
            if failure.turn_id in games:
                failure.position = games[failure.turn_id].position()
            raise
        return max(used_us for _, used_us in answers.values())


def _allowed_us(game: Game) -> int:
    return game.table.allowed_us() or LARGEST_NUMBER * 1000


async def _take_a_break(number: int) -> None:
    if number % _TABLES_BETWEEN_BREAKS == _TABLES_BETWEEN_BREAKS - 1:
        await asyncio.sleep(0)
