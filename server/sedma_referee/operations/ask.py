"""Asking a bot what it plays at positions: a stored match's, or those of a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..arena import Arena, Bot
from ..check import log_file
from ..check.answers import Answer, NoAnswerError, answers_of
from ..check.position_file import SavedPosition
from ..store.database import make_data_folder
from .host import Host
from .local_play import run_in_arena


@dataclass(frozen=True)
class PositionResult:
    """`answer` is None if the bot failed at the position or on its way there."""

    position: SavedPosition
    answer: Answer | None
    problem: str
    earlier: Sequence[Answer] = ()

    @property
    def is_right(self) -> bool:
        """Where no answers are listed as accepted, any legal move is right."""
        if self.answer is None or self.problem:
            return False
        return not self.position.accepted or self.position.accepts(self.answer.move)

    @property
    def departures(self) -> int:
        """At this many turns on the way, the bot did not answer with the move that was played."""
        return sum(each.move is not each.recorded for each in self.earlier)


def fresh_log_file(host: Host, bot: Bot) -> Path:
    make_data_folder(host.data)
    path = log_file(host.data / "logs" / "ask", bot)
    path.unlink(missing_ok=True)
    return path


def ask(
    host: Host,
    bot: Bot,
    positions: Sequence[SavedPosition],
    startup_s: float,
    on_result: Callable[[PositionResult], None],
) -> tuple[list[PositionResult], Path]:
    """Return the results and the bot's log. Each position gets a process, so none sways another."""
    log, results = fresh_log_file(host, bot), []

    async def ask_each(arena: Arena) -> None:
        for position in positions:
            play = position.play
            try:
                *earlier, last = await answers_of(
                    arena, bot, play, play.end.deal.seat, log, startup_s
                )
                results.append(PositionResult(position, last, last.problem, earlier))
            except NoAnswerError as error:
                results.append(PositionResult(position, None, str(error)))
            on_result(results[-1])

    run_in_arena(host, ask_each)
    return results, log
