"""The referee's end of a stdio program's pipes: a line out for each turn, and a line back."""

from __future__ import annotations

import asyncio
import os
import select
from copy import copy
from time import monotonic
from typing import Any, cast

from sedma import STOP, Card, Move
from sedma.v1.play_pb2 import Action, Hello, PlayRequest

from ..launch import lines
from ..launch.pipes import Pipes
from ..launch.processes import Process
from ..table.turn_fields import TurnFields
from .connection import Connection, Receiver, Refusal, TokenHolder, Violation
from .timeouts import FrameTimer

MOST_NOTES = 100
_FIRST_POLL_S, _LONGEST_POLL_S = 0.001, 0.02
_FLOOD_REST_S = 0.01
"""Output that answers no turn is read this seldom, so a flood slows only its program."""
_PIPE_BYTES = 1 << 16
_MOVES: dict[bytes, Move] = {f"{move}\n".encode(): move for move in (*Card, STOP)}
_REQUESTS: dict[Move | None, PlayRequest] = {
    None: PlayRequest(actions=[Action()]),
    STOP: PlayRequest(actions=[Action(stop=True)]),
    **{card: PlayRequest(actions=[Action(card=cast(Any, card.value))]) for card in Card},
}


class PipeConnection(Connection):
    """It says hello for the program once that has begun to read, and never blocks.

    An answer is waited for however late it is, so that none can be taken for a later turn's.
    """

    def __init__(self, holder: TokenHolder, process: Process, pipes: Pipes, name: str) -> None:
        self.hello = Hello(name=name, max_tables=1)
        self.sent_at = monotonic()
        self._holder, self._process, self._pipes = holder, process, pipes
        self._loop = asyncio.get_running_loop()
        self._receiver: Receiver | None = None
        self._formatter = lines.TurnFormatter()
        self._sent_ahead = len(lines.OPENING)
        self._turn_id = 0
        """The turn that the program has yet to answer, if there is one."""
        self._limit_s = 0.0
        self._has_answered = False
        self._unread = b""
        self._output = select.poll()
        self._output.register(pipes.answers, select.POLLIN)
        self._notes = 0
        self.has_written_unasked = False
        self._is_closed = self._is_listening = False
        self._reminder: asyncio.TimerHandle | None = None
        self._noise: asyncio.TimerHandle | None = None
        self._listen()
        self._await_start(_FIRST_POLL_S, has_said=False)

    def send(self, frame: bytes, timer: FrameTimer | None = None) -> None:
        """A stdio program gets no notices, and its turns come through `ask`."""

    def ask(self, turn: TurnFields) -> None:
        if self._is_closed:
            return
        if self._unread or self._output.poll(0):
            self._drop_unasked(self._unread + (self._read(_PIPE_BYTES) or b""))
        self._turn_id, self._limit_s, self.sent_at = turn.id, turn.time_left_ms / 1000, monotonic()
        line, self._sent_ahead = self._formatter.line(turn)[self._sent_ahead :], 0
        if not self._write(line):
            # Not at once: the caller is in the middle of a frame.
            self._loop.call_soon(self.close, Violation("does not read its standard input"))
        if not self._is_listening:
            self._listen()
        if self._reminder is None:
            self._remind()

    def close(self, reason: Refusal | None = None) -> None:
        self._end(reason if isinstance(reason, Violation) else None)
        # A program that has had no turn would take the opening for a whole line, and complain.
        if self.has_had_turn:
            self._pipes.close_end(self._pipes.turns)

    @property
    def has_had_turn(self) -> bool:
        return not self._sent_ahead

    def welcome(self, epoch: int, entrant: str, max_tables: int, also: bytes = b"") -> None:
        pass

    def count_unsolicited(self, amount: int) -> None:
        pass

    def note(self, advice: str) -> None:
        """Advise the program's author, in its log."""
        self._notes += 1
        if self._notes <= MOST_NOTES:
            self._process.output.write(lines.note(advice).encode())

    def _await_start(self, delay_s: float, has_said: bool) -> None:
        if self._is_closed:
            return
        if self._pipes.is_being_read():
            self._receiver = self._holder.greet(self)
            return
        if not has_said and (has_said := monotonic() - self.sent_at > lines.SLOW_START_S):
            self.note(lines.NOT_READING)
        later_s = min(delay_s * 1.5, _LONGEST_POLL_S)
        self._loop.call_later(delay_s, self._await_start, later_s, has_said)

    def _remind(self) -> None:
        """Advise a program that is silent. One timer serves many turns, which is far cheaper."""
        self._reminder = None
        if self._turn_id:
            patience_s = lines.patience_s(self._limit_s, self._has_answered)
            if (left_s := self.sent_at + patience_s - monotonic()) > _FIRST_POLL_S:
                self._reminder = self._loop.call_later(left_s, self._remind)
            else:
                self.note(lines.no_answer(patience_s, self._unread))

    def _on_output(self) -> None:
        is_awaited = self._turn_id and self._noise is None
        output = self._read(lines.MAX_ANSWER_BYTES if self._turn_id else _PIPE_BYTES)
        if not output:
            if output is not None:
                self._on_end()
        elif is_awaited and not self._unread and (move := _MOVES.get(output)):
            self._answer(move)
        elif self._turn_id:
            self._unread += output
            self._take_lines()
        else:
            self._drop_unasked(output)
        if output and not is_awaited:
            self._stop_listening()
            self._loop.call_later(_FLOOD_REST_S, self._listen)

    def _take_lines(self) -> None:
        while self._turn_id:
            line, self._unread = lines.split_line(self._unread)
            if line is None:
                if len(self._unread) >= lines.MAX_ANSWER_BYTES:
                    self._skip_long_note()
                return
            if move := lines.read_move(line):
                self._answer(None if self._noise else move, lines.read_note(line))
                return
            if self._noise is None:
                self.note(lines.unreadable(line))
                wait_s = lines.noise_s(self._limit_s, monotonic() - self.sent_at)
                self._noise = self._loop.call_later(wait_s, self._answer, None)

    def _skip_long_note(self) -> None:
        """The rest of the note is read as a flood is, since it may never end."""
        line, self._unread = lines.split_line(self._unread + (self._read(_PIPE_BYTES) or b""))
        if line is not None:
            self._unread = line + b"\n" + self._unread
            self._take_lines()
        else:
            self._stop_listening()
            self._loop.call_later(_FLOOD_REST_S, self._listen)

    def _on_end(self) -> None:
        if self._noise is not None:
            self._answer(None)
        self._end(None)

    def _end(self, violation: Violation | None) -> None:
        if not self._is_closed:
            self._stop_listening()
            self._is_closed = True
            for timer in (self._reminder, self._noise):
                if timer is not None:
                    timer.cancel()
            self._holder.lose(self, violation)

    def _answer(self, move: Move | None, note: str = "") -> None:
        if self._noise is not None:
            self._noise.cancel()
            self._noise = None
        request = _REQUESTS[move]
        if note:
            request = copy(request)
            request.actions[0].note = note
        request.actions[0].turn_id, self._turn_id, self._has_answered = self._turn_id, 0, True
        assert self._receiver is not None
        self._receiver.receive(request)

    def _drop_unasked(self, output: bytes) -> None:
        self._unread = b""
        if output.strip():
            self.has_written_unasked = True
            self.note(lines.unasked(output.strip()))

    def _read(self, most_bytes: int) -> bytes | None:
        try:
            return os.read(self._pipes.answers, most_bytes)
        except BlockingIOError:
            return None

    def _write(self, line: bytes) -> bool:
        """Says whether the pipe had room."""
        try:
            return os.write(self._pipes.turns, line) == len(line)
        except BlockingIOError:
            return False
        except BrokenPipeError:
            return True  # A program that has closed its input shows itself by its exit or silence.

    def _listen(self) -> None:
        if not (self._is_listening or self._is_closed):
            self._is_listening = True
            self._loop.add_reader(self._pipes.answers, self._on_output)

    def _stop_listening(self) -> None:
        if self._is_listening:
            self._is_listening = False
            self._loop.remove_reader(self._pipes.answers)
