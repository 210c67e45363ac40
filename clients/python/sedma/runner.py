"""The functions that start a bot: `run`, `run_batch` and `run_tables`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence

from .bots import Answer, BatchBot, Bot, StatefulBot, TableBot
from .turn import NO_NOTE, Turn


def run(
    choose: Callable[[Turn], Answer], *, max_tables: int = 1, name: str = "", version: str = ""
) -> None:
    """Play until the referee says goodbye, calling `choose` for each turn.

    The referee is found through SEDMA_ADDRESS, SEDMA_TOKEN and SEDMA_CA_FILE. If SEDMA_TURN names
    a saved turn, that one decision is made instead, and an exception is left to the debugger.

    With `max_tables` above 1 the bot plays that many matches at once. The clocks of all the turns
    in a frame run together, so `choose` must be quick enough to answer them all within one limit.
    """
    _play(Bot(choose), max_tables, name, version)


def run_batch(
    choose_all: Callable[[list[Turn]], Sequence[Answer]],
    *,
    max_tables: int = 256,
    name: str = "",
    version: str = "",
) -> None:
    """Like `run`, but `choose_all` gets a whole frame of turns and returns an answer for each."""
    _play(BatchBot(choose_all), max_tables, name, version)


def run_tables(
    new_table: Callable[[], TableBot], *, max_tables: int = 1, name: str = "", version: str = ""
) -> None:
    """Like `run`, but `new_table()`, usually a class, makes an object for each seat of each match.

    Its `choose(turn)` answers that table's turns, and its `notice(notice)`, if any, hears the news.
    """
    _play(StatefulBot(new_table), max_tables, name, version)


def _play(bot: Bot, max_tables: int, name: str, version: str) -> None:
    if max_tables < 1:
        raise ValueError(f"max_tables must be at least 1, not {max_tables}")
    if saved := os.environ.get("SEDMA_TURN"):
        try:
            turn = Turn.load(saved)
        except (OSError, ValueError) as error:
            sys.exit(f"sedma: cannot read SEDMA_TURN: {error}")
        print(turn)
        print(bot.answer_again(turn))
        if turn.note is not NO_NOTE:
            print(f"Note: {turn.note}")
        return

    try:
        from .stream import play
    except ModuleNotFoundError as error:
        error.add_note("The kit needs two packages in this Python: pip install grpcio protobuf")
        raise

    play(bot, max_tables, name or os.path.basename(sys.argv[0])[:64], version)
