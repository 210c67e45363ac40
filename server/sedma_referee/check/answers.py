"""Sending a bot one seat's turns of recorded play, and collecting its answers."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sedma import Move

from ..arena import Arena, Bot
from ..errors import SedmaError
from ..rules import IllegalMoveError, View
from ..table import Fault, FaultKind
from .advice import Failure
from .checked_player import CheckedPlayer
from .games import BotSeat
from .recorded_play import RecordedPlay


class StartError(SedmaError):
    """The bot could not be started."""


class NoAnswerError(SedmaError):
    """The bot crashed or fell silent, and can be asked no more."""


@dataclass(frozen=True)
class Answer:
    """It answers move `number` of `deal`. If it is no legal move, `problem` says what it was."""

    deal: int
    number: int
    view: View
    move: Move | None
    problem: str
    note: str
    think_us: int
    recorded: Move | None
    """This move was played at the time. It is None where the recorded play ends."""


async def answers_of(
    arena: Arena, bot: Bot, play: RecordedPlay, seat: int, log_file: Path, startup_s: float
) -> list[Answer]:
    """Ask a new process at each turn of `seat`. Whatever it answers, play goes on as recorded."""
    game = BotSeat(play.new_table(arena.table_ids.take(play.rules.players)), seat)
    player = CheckedPlayer(arena, bot, log_file, startup_s)
    match, answers = game.table.match, []
    try:
        await player.start()
        for move, think_us in [*play.moves, (None, 0)]:
            if match.deal.seat == seat and not match.is_over:
                player.tell(game.take_news())
                await player.ask([game])
                answers.append(_take_answer(game, move))
            if move is not None:
                game.advance(move, think_us)
    except Failure as failure:
        await player.stop()  # Only then has all that it wrote been read.
        output = "".join(f"\n  | {line}" for line in player.log.last_lines().splitlines())
        if not player.has_started:
            story = f"{bot.name} could not start: it {failure.clause}. {player.hint()}"
            raise StartError(story.strip() + output) from None
        place = f"deal {match.deal_number}, move {len(match.deal.moves)}"
        raise NoAnswerError(f"at {place}, {bot.name} {failure.clause}{output}") from None
    finally:
        await player.stop()
    return answers


def _take_answer(game: BotSeat, recorded: Move | None) -> Answer:
    match, answer, notes = game.table.match, game.answer, game.table.record.notes.entries
    deal, move, problem = match.deal, None, ""
    assert answer is not None
    if isinstance(answer, Fault):
        if answer.kind is FaultKind.TIMEOUT:
            raise Failure("did not answer in time; see --move-time and --no-clock")
        problem = answer.explanation
    else:
        try:
            deal.copy().play(answer)
            move = answer
        except IllegalMoveError as error:
            problem = f"It played {answer}, but {error}."
    note = notes.pop().text if notes else ""
    view, number = deal.view(deal.seat), len(deal.moves)
    return Answer(match.deal_number, number, view, move, problem, note, game.used_us, recorded)
