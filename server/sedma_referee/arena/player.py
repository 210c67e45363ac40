"""One bot's side of play: sending it frames, and taking its actions or ruling on their lack."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod

from sedma import STOP, Card
from sedma.v1 import play_pb2, records_pb2

from ..events.mode import Mode
from ..table import Fault, FaultKind, wire
from ..table.table import LARGEST_NUMBER
from ..text import format_duration
from .connection import MAX_TABLES, Connection
from .frame_queue import FrameQueue
from .frame_size import FrameSizer
from .resources import ArenaResources
from .timeouts import FrameTimer, PendingTurn

HANG_S = 3.0
"""How long after its frame has been ruled on a bot may still answer, before it counts as hung."""
MAX_REASON_CHARACTERS = 500

# Each turn's own deadline is worked out only for a frame that is still out after this long.
_FIRST_LOOK_S = 0.005
_CARDS = {card.value: card for card in Card}


def _microseconds(seconds: float) -> int:
    return min(int(seconds * 1e6), LARGEST_NUMBER)


class Player(ABC):
    """A launched process, or one instance of a remote bot. It has at most one frame out."""

    def __init__(
        self,
        arena: ArenaResources,
        name: str,
        mode: Mode,
        frame_queue: FrameQueue,
        timer: FrameTimer | None = None,
    ) -> None:
        self.name = name
        self.frame_queue = frame_queue
        self.waiting: list[PendingTurn] = []
        """Matches in which it is this bot's turn, not yet sent and so not on its clock."""
        self.notices: list[bytes] = []
        self.max_tables = 1
        self.pace = FrameSizer()
        self.about = records_pb2.BotRecord(mode=mode)
        self.hello = play_pb2.Hello()
        self.connection: Connection | None = None
        self._arena = arena
        self._clock = arena.clock
        self._pending: dict[int, PendingTurn] = {}
        self._overdue: set[int] = set()
        self._stray_id: int | None = None
        self._timer = timer or FrameTimer(arena.clock)
        frame_queue.players.append(self)

    def turns_ready(self) -> int:
        # A bot that is still busy with a turn that it lost would lose the next ones as well.
        return 0 if self._overdue or self._pending else len(self.waiting)

    def send_frame(self) -> None:
        if self.max_tables == len(self.waiting) == 1 and not self.waiting[0].is_over:
            self._pending = {self._arena.turn_ids.take(1)[0]: self.waiting.pop()}  # The quick way.
        else:
            self._pending = self._take_turns()
        if not self._pending:
            self.frame_queue.frame_done()
            return
        self._timer.turns = len(self._pending)
        self._stray_id = None
        self._send_pending()
        self._clock.hold()
        self._timer.start()
        self._clock.set_alarm(self._check_clocks, _FIRST_LOOK_S)

    def receive(self, request: play_pb2.PlayRequest) -> None:
        began = self._clock.now()
        waited = self._clock.backlog.waited(self._timer.started_at, began)
        used_us = _microseconds(self._timer.used_s(began) - waited)
        pending = self._pending
        before = len(pending)
        strays = []
        for action in request.actions[:]:
            match = pending.pop(action.turn_id, None)
            if match is None:
                strays.append(action.turn_id)
                continue
            if match.is_over:
                continue
            if action.note:
                match.table.note(action.note)
            if move := _CARDS.get(action.card) or (action.stop and STOP):
                match.play(move, used_us)
            else:
                match.forfeit(self._not_a_move(action), used_us)
        if before and not pending:
            self._end_frame(used_us)
        if strays or len(pending) == before:
            self._ignore(strays)
        self._clock.backlog.worked(began, self._clock.now())

    def tell(self, notices: bytes) -> None:
        """Send news with the next frame."""
        self.notices.append(notices)

    def flush(self) -> None:
        """Send the news now."""
        if self.notices and self.connection is not None:
            self.connection.send(b"".join(self.notices))
            self.notices.clear()

    @abstractmethod
    def match_over(self, is_forfeit: bool) -> None:
        """A match at which this player sat has ended, and its last notices have been told."""

    @abstractmethod
    def _hang(self) -> None:
        """The bot has not answered, long after its time ran out."""

    def output(self) -> dict[str, str]:
        """What the organiser's log should show with a fault of this bot's."""
        return {}

    def _welcome(self, connection: Connection, most_tables: int, also: bytes = b"") -> None:
        if not connection.hello.instance or connection.hello.instance != self.hello.instance:
            self.pace = FrameSizer()
        self.hello = hello = connection.hello
        self.connection = connection
        self.about.name, self.about.version = hello.name, hello.version
        self.max_tables = max(1, min(hello.max_tables, most_tables, MAX_TABLES))
        connection.welcome(self._arena.epoch, self.name, self.max_tables, also)
        self._forget_overdue()

    def _take_turns(self) -> dict[int, PendingTurn]:
        matches = [match for match in self.waiting if not match.is_over]
        # A replacement may claim fewer tables than the bot whose seats it took.
        is_sized = matches and self.max_tables > 1
        size = self._frame_size(matches[: self.max_tables]) if is_sized else 1
        self.waiting = matches[size:]
        del matches[size:]
        return dict(zip(self._arena.turn_ids.take(len(matches)), matches, strict=True))

    def _frame_size(self, turns: list[PendingTurn]) -> int:
        return self.pace.size(turns)

    def _send_pending(self) -> None:
        if self.connection is not None:
            self.connection.send(self._frame(), self._timer)
            self.notices.clear()

    def _frame(self) -> bytes:
        turns = [match.table.turn(turn_id) for turn_id, match in self._pending.items()]
        return b"".join(self.notices + turns)

    def _used_us(self) -> int:
        return _microseconds(self._timer.used_s(self._clock.now()))

    def _end_frame(self, used_us: int) -> None:
        self._clock.clear_alarm(self._check_clocks)
        self._arena.pace_s[self.name] = used_s = used_us / 1e6
        self.pace.add(self._timer.turns, used_s)
        self._clock.release()
        self._arena.decisions += self._timer.turns
        if self._overdue:
            # No sooner: other turns of the frame may have had more in their banks.
            self._clock.set_alarm(self._hang, HANG_S)
        self.frame_queue.frame_done()

    def _check_clocks(self) -> None:
        """Rule on the turns whose time had run out when this alarm was due, and set the next."""
        used_us = self._used_us()
        late, next_due_s = self._timer.late_turns(self._pending)
        for turn_id, allowed_us in late.items():
            if self.connection is not None:
                self._overdue.add(turn_id)
            self._pending.pop(turn_id).forfeit(self._timeout(turn_id, allowed_us), used_us)
        if not self._pending:
            self._end_frame(used_us)
        elif next_due_s is not None:
            self._clock.set_alarm(self._check_clocks, next_due_s)
        self.flush()

    def _forfeit_pending(self, fault: Fault, used_us: int) -> None:
        pending, self._pending = self._pending, {}
        for match in pending.values():
            match.forfeit(fault, used_us)
        if pending:
            self._end_frame(used_us)

    def _forget_overdue(self) -> None:
        self._overdue.clear()
        self._clock.clear_alarm(self._hang)
        self.frame_queue.wake()

    def _ignore(self, turn_ids: list[int]) -> None:
        if self.connection is None:
            return
        self.connection.count_unsolicited(len(turn_ids) or 1)
        for turn_id in turn_ids:
            if turn_id in self._overdue:
                reason = "The answer came after its time had run out."
                self._overdue.remove(turn_id)
                if not self._overdue:
                    self._forget_overdue()
            else:
                reason = "No such turn is pending: it was answered already, or never sent."
                self._stray_id = turn_id
            ignored = play_pb2.ActionIgnored(turn_id=turn_id, reason=reason)
            self.tell(wire.notice(play_pb2.Notice(action_ignored=ignored)))
        if turn_ids:
            asyncio.get_running_loop().call_soon(self.flush)

    def _timeout(self, turn_id: int, allowed_us: int) -> Fault:
        story = f"{self.name} did not answer within {format_duration(allowed_us / 1e6)}"
        if self.connection is None:
            story += ": it had lost its connection"
        elif self._stray_id is not None:
            story += f": it answered turn {self._stray_id}, but turn {turn_id} was pending"
        elif self._timer.turns > 1:
            story += f", in a frame of {self._timer.turns} turns"
        return Fault(FaultKind.TIMEOUT, story + ".")

    def _not_a_move(self, action: play_pb2.Action) -> Fault:
        choice = action.WhichOneof("choice")
        if choice == "resign":
            reason = action.resign[:MAX_REASON_CHARACTERS]
            story = f"{self.name} resigned: {reason}" if reason else f"{self.name} resigned."
            return Fault(FaultKind.RESIGN, story, reason)
        sent = {"card": f"card {action.card}", "stop": "stop = false"}.get(choice or "", "")
        story = f"{self.name} sent an action with {sent or 'no choice'}, which is not a move."
        return Fault(FaultKind.PROTOCOL_ERROR, story, sent)
