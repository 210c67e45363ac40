"""The stdio protocol: a turn as a line of JSON, an answer as a line of text, and advice on both."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from sedma import STOP, Card, Clock, Move, Rules, Turn

from ..bots import commands
from ..text import format_duration

if TYPE_CHECKING:
    from ..table.turn_fields import TurnFields

OPENING = b"{"
"""Every line begins so. It is sent ahead, and the program has started once it has read it."""
MAX_ANSWER_BYTES = 4096
SLOW_START_S = 3.0

NOT_READING = "waiting for the program to read its standard input"
OUTPUT_CLOSED = "the program closed its standard output; it must keep that open for its answers"

_QUOTED_CARD = {card: f'"{card}"' for card in Card}.__getitem__
_AFTER_NOISE_S = 0.1
_NOTE_MARK = b"#"
"""Without a mark, a hand that was printed for debugging would pass for a move with a note."""


class TurnFormatter:
    """Writes the proto's fields under their own names, with cards as text.

    It keeps the parts that change seldom, so one formatter must see no table's id used twice.
    """

    def __init__(self) -> None:
        self._table, self._deal, self._tricks = -1, -1, 0
        self._options = self._earlier = ""

    def line(self, turn: Turn | TurnFields) -> bytes:
        table, deal, earlier = turn.table, turn.deal, turn.earlier_tricks
        if table != self._table:
            self._options = f'"rules":{_object(turn.rules)},"clock":{_object(turn.clock)}'
        if table != self._table or deal != self._deal:
            self._table, self._deal, self._tricks, self._earlier = table, deal, 0, ""
        for trick in earlier[self._tricks :]:
            self._earlier += f",{_trick(*trick)}"
        self._tricks = len(earlier)
        hand, playable, points, score = turn.hand, turn.playable, turn.points, turn.score
        cards = ",".join(map(_QUOTED_CARD, hand))
        return (
            f'{{"id":{turn.id},"table":{table},"seat":{turn.seat},"hand":[{cards}],'
            f'"playable":[{cards if playable is hand else ",".join(map(_QUOTED_CARD, playable))}],'
            f'"may_stop":{"true" if turn.may_stop else "false"},'
            f'"time_left_ms":{turn.time_left_ms},"seed":{turn.seed},{self._options},'
            f'"trick":{_trick(*turn.trick)},"deal":{deal},"earlier_tricks":[{self._earlier[1:]}],'
            f'"points":[{points[0]},{points[1]}],"score":[{score[0]},{score[1]}],'
            f'"stock_size":{turn.stock_size}}}\n'
        ).encode()


def _trick(leader: int, cards: Sequence[Card], holder: int) -> str:
    return f'{{"leader":{leader},"cards":[{",".join(map(_QUOTED_CARD, cards))}],"holder":{holder}}}'


def _object(options: Rules | Clock) -> str:
    return json.dumps(asdict(options), separators=(",", ":"))


def read_move(line: bytes) -> Move | None:
    text = line.partition(_NOTE_MARK)[0].decode("utf-8-sig", errors="replace").strip()
    try:
        return STOP if text.lower() == "stop" else Card.parse(text)
    except ValueError:
        return None


def read_note(line: bytes) -> str:
    return line.partition(_NOTE_MARK)[2].decode(errors="replace").strip()


def split_line(output: bytes) -> tuple[bytes | None, bytes]:
    """Return the first line, or None if it is yet to end, and what is left to read.

    A line that is too long ends there, unless it is a move with a long note, which is cut.
    """
    line, newline, rest = output.partition(b"\n")
    if newline:
        return line, rest
    if len(line) < MAX_ANSWER_BYTES:
        return None, line
    head = line[:MAX_ANSWER_BYTES]
    return (None, head) if _NOTE_MARK in head and read_move(head) else (line, b"")


def program_name(command: Sequence[str]) -> str:
    """What stands in the program's hello."""
    return Path(commands.script_of(command) or command[0]).name[:64]


def patience_s(limit_s: float, has_answered: bool) -> float:
    """When to advise a silent program. The advice must be in its log by the time of the ruling."""
    return limit_s * 0.7 if has_answered else min(limit_s * 0.4, 1.0)


def noise_s(limit_s: float, used_s: float) -> float:
    """For how long after a debugging print the real answer is waited for, to be dropped too."""
    return min(_AFTER_NOISE_S, limit_s / 2 - used_s)


def note(advice: str) -> str:
    """A line for the program's log."""
    return f"sedma bridge: {advice}\n"


def no_answer(waited_s: float, partial: bytes) -> str:
    return (
        f"no answer after {format_duration(waited_s)}. "
        + (f"The program wrote {_quoted(partial)} with no newline. " if partial else "")
        + "Unless it is still thinking, it must end each answer with a newline and flush "
        "standard output."
    )


def unreadable(line: bytes) -> str:
    return (
        f"cannot read the answer {_quoted(line)}: write one line with a card, such as KH "
        "or TS, or stop, with any note after a #, and print everything else to standard error"
    )


def unasked(output: bytes) -> str:
    return f"ignored {_quoted(output)}, which answers no turn; print such things to standard error"


def _quoted(output: bytes) -> str:
    return repr(output[:80].decode(errors="replace").strip())
