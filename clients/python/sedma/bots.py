"""The three forms that a bot can take, and what happens when one raises an exception."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

from .game import Card, Move, Stop
from .notices import MatchAbandoned, MatchEnded, read_notice
from .turn import Turn

if TYPE_CHECKING:
    from .v1 import play_pb2

MAX_SAVED_TURNS = 20
MAX_NOTE_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Resign:
    """The answer that gives up a match."""

    reason: str = "resigned"


Answer: TypeAlias = Move | Resign
_ANSWER_TYPES = frozenset((Card, Stop, Resign))


def not_an_answer(answer: object) -> TypeError:
    hint = ""
    if isinstance(answer, str):
        hint = "; text is no card, but sedma.Card.parse makes one of it"
    elif hasattr(answer, "__index__"):  # as from NumPy
        hint = "; sedma.Card(number) makes a card of a card's number"
    return TypeError(f"a bot must return a card or sedma.STOP, not {answer!r}{hint}")


class TableBot(Protocol):
    """Plays one seat of one match. A method `notice(self, notice)`, if there is one, hears news."""

    def choose(self, turn: Turn, /) -> Answer: ...


class Bot:
    """A bot that answers one turn at a time. An exception resigns only that turn's table."""

    def __init__(self, choose: Callable[[Turn], Answer]) -> None:
        self.choose = choose
        self._saved = 0

    def answer(self, turns: list[Turn]) -> Sequence[Answer | None]:
        """Answer each turn. Only the stdio bridge gives None, for a line that it cannot read."""
        answers: list[Answer] = []
        for turn in turns:
            try:
                answer = self.choose(turn)
                if type(answer) not in _ANSWER_TYPES:
                    raise not_an_answer(answer)
            except Exception as error:
                traceback.print_exc()
                self._save(turn)
                answer = Resign(f"{type(error).__name__}: {error}")
            answers.append(answer)
        return answers

    def answer_again(self, turn: Turn) -> Answer:
        """Answer a saved turn. Whatever would forfeit the match is raised, for the debugger."""
        answer = self.choose(turn)
        if type(answer) not in _ANSWER_TYPES:
            raise not_an_answer(answer)
        if not isinstance(answer, Resign) and answer not in turn.legal_moves:
            raise ValueError(f"{answer} is not one of the legal moves, {turn.legal_moves}")
        return answer

    def hear(self, message: play_pb2.Notice) -> None:
        """Take a notice. Only a bot that keeps state has a use for it."""

    def forget(self) -> None:
        """Drop what was kept for tables: the server has restarted."""

    def _save(self, turn: Turn) -> None:
        if self._saved >= MAX_SAVED_TURNS:
            return
        self._saved += 1
        print(f"sedma: resigned this table. {_save_turn(turn)}", file=sys.stderr, flush=True)


def _save_turn(turn: Turn) -> str:
    """Save the turn to a file, and return a sentence that tells the author where to find it."""
    import shlex
    from pathlib import Path

    folder = os.environ.get("SEDMA_TURN_DIR", "sedma-turns")
    if not folder:  # As in a sandbox, whose files end with it.
        return "The match's replay has the turn, for SEDMA_TURN."
    path = Path(folder, f"turn-{os.getpid()}-{turn.id}.json").absolute()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(turn.to_json(), encoding="utf-8")
    except OSError as error:
        return f"The turn could not be saved: {error}"
    word = path if os.name == "nt" else shlex.quote(str(path))
    return f"To run this decision again, start the bot with SEDMA_TURN={word}"


class BatchBot(Bot):
    """A bot that answers all the turns of a frame in one call."""

    def __init__(self, choose_all: Callable[[list[Turn]], Sequence[Answer]]) -> None:
        super().__init__(lambda turn: self._choose_all([turn])[0])
        self._function = choose_all

    def _choose_all(self, turns: list[Turn]) -> Sequence[Answer]:
        answers = list(self._function(list(turns)))
        if len(answers) != len(turns):
            raise ValueError(f"the bot gave {len(answers)} answers to {len(turns)} turns")
        return answers

    def answer(self, turns: list[Turn]) -> Sequence[Answer | None]:
        if len(turns) > 1:
            try:
                answers = self._choose_all(turns)
                if _ANSWER_TYPES.issuperset(map(type, answers)):
                    return answers
            except Exception:
                traceback.print_exc()
        # Asking for each turn alone finds the ones at fault, and spares the other tables.
        return super().answer(turns)


class StatefulBot(Bot):
    """A bot that keeps an object for each table, made at the table's first turn."""

    def __init__(self, new_table: Callable[[], TableBot]) -> None:
        super().__init__(self._choose)
        self._new_table = new_table
        self._tables: dict[int, TableBot] = {}
        self._broken: dict[int, Exception] = {}

    def _choose(self, turn: Turn) -> Answer:
        if turn.table in self._broken:
            raise self._broken.pop(turn.table)
        if turn.table not in self._tables:
            self._tables[turn.table] = self._new_table()
        return self._tables[turn.table].choose(turn)

    def hear(self, message: play_pb2.Notice) -> None:
        notice = read_notice(message)
        listen = getattr(self._tables.get(message.table), "notice", None)
        if notice is not None and listen is not None:
            try:
                listen(notice)
            except Exception as error:
                # A notice cannot be answered, so the table resigns at its next turn.
                traceback.print_exc()
                self._broken[message.table] = error
        if isinstance(notice, MatchEnded | MatchAbandoned):
            self._tables.pop(message.table, None)
            self._broken.pop(message.table, None)

    def forget(self) -> None:
        self._tables.clear()
        self._broken.clear()
