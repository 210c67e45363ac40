"""The stdio bridge: a gRPC bot that asks a program for each move, in a line of JSON."""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from sedma import STOP, Card, Move, Resign, Trick, Turn
from sedma.bots import Bot

from ..bots import commands
from ..errors import InputError, SedmaError
from ..text import format_duration, printable
from .line_program import ExitedError, LineProgram, OutputClosedError

SLOW_START_S = 3.0
# A program that is this far past its limit is hung, and would keep the bridge waiting for ever.
GIVE_UP_S = 30.0
_AFTER_NOISE_S = 0.1
_TEXT = {card: str(card) for card in Card}


def run_bridge(words: Sequence[str]) -> int:
    """Play with the program `words` until the referee says goodbye. Returns the exit status."""
    if not words:
        raise InputError("name the program to run: sedma bridge -- COMMAND")
    command = commands.resolve(words, Path.cwd())
    if missing := commands.why_not_runnable(command, Path.cwd()):
        raise InputError(printable(missing))
    if not (os.environ.get("SEDMA_ADDRESS") and os.environ.get("SEDMA_TOKEN")):
        raise InputError(
            "SEDMA_ADDRESS and SEDMA_TOKEN are not both set. To play on this machine, run: "
            f'sedma match "stdio:{printable(" ".join(words))}" greedy'
        )
    name = Path(commands.script_of(command) or command[0]).name[:64]
    env = {key: value for key, value in os.environ.items() if key != "SEDMA_TOKEN"}
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        program = LineProgram(command, env, opening=b"{")
    except OSError as error:
        raise SedmaError(printable(f"cannot start {command[0]}: {error.strerror}")) from None
    when = "before it read a turn"
    try:
        # gRPC loads while the program starts.
        from sedma.stream import play

        if not program.wait_until_reading(SLOW_START_S):
            _say("waiting for the program to read its standard input")
            program.wait_until_reading(float("inf"))
        when = "with a turn to answer; it must go on until its input ends"
        play(_Relay(program), 1, name, "")
    except ExitedError as exited:
        status = exited.status
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        _say(f"the program {how} {when}")
        return 128 - status if status < 0 else status
    except OutputClosedError:
        _say("the program closed its standard output; it must keep that open for its answers")
        program.kill()
        return 1
    finally:
        program.close()
    return 0


def turn_line(turn: Turn) -> bytes:
    """The proto's fields under their own names, with cards as text."""
    fields = {
        "id": turn.id,
        "table": turn.table,
        "seat": turn.seat,
        "hand": _cards(turn.hand),
        "playable": _cards(turn.playable),
        "may_stop": turn.may_stop,
        "time_left_ms": turn.time_left_ms,
        "seed": turn.seed,
        "rules": asdict(turn.rules),
        "clock": asdict(turn.clock),
        "trick": _trick(turn.trick),
        "deal": turn.deal,
        "earlier_tricks": list(map(_trick, turn.earlier_tricks)),
        "points": turn.points,
        "score": turn.score,
        "stock_size": turn.stock_size,
    }
    return json.dumps(fields, separators=(",", ":")).encode()


def _cards(cards: Iterable[Card]) -> list[str]:
    return [_TEXT[card] for card in cards]


def _trick(trick: Trick) -> dict[str, object]:
    return {"leader": trick.leader, "cards": _cards(trick.cards), "holder": trick.holder}


def _read_move(line: bytes) -> Move | None:
    text = line.decode("utf-8-sig", errors="replace").strip()
    try:
        return STOP if text.lower() == "stop" else Card.parse(text)
    except ValueError:
        return None


class _Relay(Bot):
    """Waits for each answer, however late, so that none can be taken for a later turn's."""

    def __init__(self, program: LineProgram) -> None:
        super().__init__(lambda _: Resign())
        self._program = program
        self._has_answered = False

    def answer(self, turns: list[Turn]) -> list[Move | None]:
        return [self._ask(turn) for turn in turns]

    def _ask(self, turn: Turn) -> Move | None:
        if stray := self._program.discard_output().strip():
            _say(f"ignored {_quoted(stray)}, which answers no turn; print notes to standard error")
        limit_s = turn.time_left_ms / 1000
        began = time.monotonic()
        self._program.send(turn_line(turn))
        line = self._wait_for_line(began, limit_s)
        self._has_answered = True
        move = _read_move(line)
        if move is None:
            _say(
                f"cannot read the answer {_quoted(line)}: write one line with a card, such as KH "
                "or TS, or stop, and print everything else to standard error"
            )
            self._skip_to_move(min(time.monotonic() + _AFTER_NOISE_S, began + limit_s / 2))
        return move

    def _wait_for_line(self, began: float, limit_s: float) -> bytes:
        # The hint must be in the log by the time that the referee rules.
        patience_s = limit_s * 0.7 if self._has_answered else min(limit_s * 0.4, 1.0)
        line = self._program.read_line(began + patience_s)
        if line is None:
            partial = self._program.unread
            _say(
                f"no answer after {format_duration(patience_s)}. "
                + (f"The program wrote {_quoted(partial)} with no newline. " if partial else "")
                + "Unless it is still thinking, it must end each answer with a newline and flush "
                "standard output."
            )
            line = self._program.read_line(began + limit_s + GIVE_UP_S)
        if line is None:
            sys.exit(f"sedma bridge: gave up on the program, {GIVE_UP_S:.0f} s after its limit")
        return line

    def _skip_to_move(self, deadline: float) -> None:
        """After a debugging print, the real answer is on its way and belongs to this turn."""
        while time.monotonic() < deadline:
            try:
                line = self._program.read_line(deadline)
            except (ExitedError, OutputClosedError):
                return
            if line is None or _read_move(line) is not None:
                return


def _quoted(output: bytes) -> str:
    return repr(output[:80].decode(errors="replace").strip())


def _say(news: str) -> None:
    print(f"sedma bridge: {news}", file=sys.stderr, flush=True)


def _main(arguments: list[str]) -> int:
    # The launcher sets this. It would hide a missing flush until the program met a server.
    os.environ.pop("PYTHONUNBUFFERED", None)
    try:
        return run_bridge(arguments[1:] if arguments[:1] == ["--"] else arguments)
    except SedmaError as error:
        _say(str(error))
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
