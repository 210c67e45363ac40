"""Playing games with the bot under check, frame by frame, and timing it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from sedma import Card, Clock, Move, Rules
from sedma.v1.play_pb2 import ActionIgnored, Notice, PlayResponse

from ..arena import Arena
from ..table import Fault, FaultKind, wire
from ..text import format_duration
from . import advice
from .advice import Failure
from .checked_player import CheckedPlayer
from .games import Game
from .report import ThinkTimes

# So that a frame of a thousand tables does not hold up a server's clocks.
_TABLES_BETWEEN_BREAKS = 16
_FIXES = {FaultKind.RESOURCE_LIMIT: advice.OVER_LIMIT, FaultKind.PROTOCOL_ERROR: advice.NO_MOVE}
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
    player: CheckedPlayer
    """The bot's latest process."""

    def __init__(self, arena: Arena, clock: Clock) -> None:
        self.kinds: list[str] = []
        """What kind of position each turn that was sent alone was."""
        self.turns = 0
        self.single_us: list[int] = []
        self.frames_us: list[int] = []
        self.frame_turns = 0
        self._arena, self._clock = arena, clock

    def new_game(
        self, rules: Rules, label: str, seat: int, deck: Sequence[Card] | None = None
    ) -> Game:
        table_ids = self._arena.table_ids.take(rules.players)
        return Game(rules, self._clock, label, seat, table_ids, deck)

    async def play(self, game: Game, alter: Callable[[bytes], bytes] = bytes) -> None:
        """Play to the end. Each frame of turns goes through `alter`."""
        self.player.alter_frame = alter
        while not game.is_over:
            await self.play_turn(game)
        self.player.alter_frame = bytes
        self.player.flush()

    async def play_turn(self, game: Game) -> None:
        self.kinds.append(game.kind())
        self.single_us.append(await self._play_frame([game]))

    async def play_at_once(self, rules: Rules, most_tables: int) -> None:
        """Play at as many tables as fit in a frame, as in play, or else at two by turns."""
        fitting = ThinkTimes.of(self.single_us, 0, []).safe_tables(self._clock) or 1
        self.frame_turns = min(most_tables, fitting)
        games = []
        for number in range(max(self.frame_turns, 2)):
            games.append(self.new_game(rules, f"table {number}", 0))
            await _take_a_break(number)
        while games := [game for game in games if not game.is_over]:
            frame, rest = games[: self.frame_turns], games[self.frame_turns :]
            self.frames_us.append(await self._play_frame(frame))
            games = rest + frame
        self.player.flush()

    async def rule_late(self, game: Game) -> None:
        """Take the bot's next answer, and tell it what it would hear had that been late."""
        await self.player.ask([game])
        self._move_in(game, [game])
        game.time_out()
        reason = "The answer came after its time had run out."
        ignored = ActionIgnored(turn_id=self.player.last_turn_id, reason=reason)
        for news in (game.take_news(), wire.notice(Notice(action_ignored=ignored))):
            self.player.tell(news)
            self.player.flush()

    async def _play_frame(self, games: list[Game]) -> int:
        """Returns how long the slowest answer took."""
        self.turns += len(games)
        game = games[0]
        try:
            await self.player.ask(games)
            moves = []
            for game in games:
                moves.append(self._move_in(game, games))
            for number, (game, move) in enumerate(zip(games, moves, strict=True)):
                game.make_move(move)
                self.player.tell(game.take_news())
                await _take_a_break(number)
        except Failure as failure:
            failure.position = game.position()
            raise
        return max(game.used_us for game in games)

    def _move_in(self, game: Game, frame: list[Game]) -> Move:
        """The bot's answer in one game of the frame, if it was a move and came in time."""
        answer, limit = game.answer, format_duration(game.limit_us() / 1e6)
        crowded = advice.SLOW_FRAME if len(frame) > 1 else ""
        if isinstance(answer, Fault) and answer.kind is FaultKind.TIMEOUT:
            if answered := sum(not isinstance(each.answer, Fault) for each in frame):
                raise Failure(f"answered only {answered} of the {len(frame)} turns of a frame")
            raise Failure(f"did not answer within {limit}", crowded or advice.SILENT)
        if isinstance(answer, Fault):
            clause = answer.explanation.removeprefix(self.player.name).strip().rstrip(".")
            raise Failure(clause, _FIXES.get(answer.kind, ""))
        if game.used_us > game.limit_us():
            clause = f"answered after {format_duration(game.used_us / 1e6)}, but had {limit}"
            raise Failure(clause, crowded or advice.TOO_SLOW)
        assert answer is not None
        return answer


async def _take_a_break(number: int) -> None:
    if number % _TABLES_BETWEEN_BREAKS == _TABLES_BETWEEN_BREAKS - 1:
        await asyncio.sleep(0)
