"""The stdio bridge: a gRPC bot that asks a program for each move, in a line of JSON."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from sedma import Move, Resign, Turn
from sedma.bots import Bot

from ..bots import commands
from ..errors import InputError, SedmaError
from ..text import describe_status, printable
from . import lines
from .line_program import ExitedError, LineProgram, OutputClosedError

# A program that is this far past its limit is hung, and would keep the bridge waiting for ever.
GIVE_UP_S = 30.0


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
    name = lines.program_name(command)
    env = {key: value for key, value in os.environ.items() if key != "SEDMA_TOKEN"}
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        program = LineProgram(command, env)
    except OSError as error:
        raise SedmaError(printable(f"cannot start {command[0]}: {error.strerror}")) from None
    when = "before it read a turn"
    try:
        # gRPC loads while the program starts.
        from sedma.stream import play

        if not program.wait_until_reading(lines.SLOW_START_S):
            _say(lines.NOT_READING)
            program.wait_until_reading(float("inf"))
        when = "with a turn to answer; it must go on until its input ends"
        play(_Relay(program), 1, name, "")
    except ExitedError as exited:
        status = exited.status
        how = f"was killed by signal {-status}" if status < 0 else describe_status(status)
        _say(f"the program {how} {when}")
        return 128 - status if status < 0 else status
    except OutputClosedError:
        _say(lines.OUTPUT_CLOSED)
        program.kill()
        return 1
    finally:
        program.close()
    return 0


def turn_line(turn: Turn) -> bytes:
    # After a restart of the server, a table's id may name another match.
    return lines.TurnFormatter().line(turn)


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
            _say(lines.unasked(stray))
        limit_s = turn.time_left_ms / 1000
        began = time.monotonic()
        self._program.send(turn_line(turn))
        line = self._wait_for_line(began, limit_s)
        self._has_answered = True
        move = lines.read_move(line)
        if move is not None:
            turn.note = lines.read_note(line)
        else:
            _say(lines.unreadable(line))
            now = time.monotonic()
            self._skip_to_move(now + lines.noise_s(limit_s, now - began))
        return move

    def _wait_for_line(self, began: float, limit_s: float) -> bytes:
        patience_s = lines.patience_s(limit_s, self._has_answered)
        line = self._program.read_line(began + patience_s)
        if line is None:
            _say(lines.no_answer(patience_s, self._program.unread))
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
            if line is None or lines.read_move(line) is not None:
                return


def _say(news: str) -> None:
    print(lines.note(news), end="", file=sys.stderr, flush=True)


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
