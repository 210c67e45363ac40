"""A person's side of play. It has no clock, and a move that is refused costs nothing."""

from __future__ import annotations

from time import monotonic
from typing import cast

from sedma import STOP, Card, Move, Rank

from ..errors import ConflictError, InputError
from ..events.mode import Mode
from ..rules import Deal
from ..table import Fault, FaultKind
from ..table.table import LARGEST_NUMBER
from .frame_queue import FrameQueue
from .live_match import LiveMatch
from .player import Player
from .resources import ArenaResources


class PersonPlayer(Player):
    """It plays one match, which it learns of with its first turn."""

    def __init__(self, arena: ArenaResources, name: str) -> None:
        super().__init__(arena, name, Mode.PERSON, FrameQueue())
        self.match: LiveMatch | None = None
        self._asked_at: float | None = None

    def send_frame(self) -> None:
        """The turn only waits here, so no alarm is set and no slot is held."""
        self.match, self._asked_at = cast(LiveMatch, self.waiting.pop()), monotonic()
        self.frame_queue.frame_done()

    def play(self, move: Move, deal: int, number: int) -> None:
        """Make move `number` of that deal, or raise an error that says why not."""
        match, asked_at = self._pending_turn(deal, number)
        if move not in match.table.match.deal.legal_moves():
            raise InputError(_why_not(move, match.table.match.deal))
        self._asked_at = None
        match.play(move, min(int((monotonic() - asked_at) * 1e6), LARGEST_NUMBER))

    def resign(self, deal: int, number: int) -> None:
        match, _ = self._pending_turn(deal, number)
        match.forfeit(Fault(FaultKind.RESIGN, f"{self.name} gave up."))

    def _pending_turn(self, deal: int, number: int) -> tuple[LiveMatch, float]:
        if self.match is None or self.match.is_over or self._asked_at is None:
            raise ConflictError("it is not your turn")
        now = self.match.table.match
        if (deal, number) != (now.deal_number, len(now.deal.moves)):
            raise ConflictError("that turn is over; it may have been played in another window")
        return self.match, self._asked_at

    def tell(self, notices: bytes) -> None:
        """A person follows the table itself."""

    def match_over(self, is_forfeit: bool) -> None:
        self._asked_at = None

    def _hang(self) -> None:
        """With no clock, a person is never late."""


def _why_not(move: Move, deal: Deal) -> str:
    if move is STOP:
        return "you must play a card: only the trick's leader may stop, once all have played to it"
    assert isinstance(move, Card)
    if move not in deal.hands[deal.seat]:
        return "that card is not in your hand"
    led = deal.trick_cards[0].rank
    takers = "sevens" if led is Rank.SEVEN else f"{led}s and sevens"
    advice = "play one, or stop" if deal.playable() else "you have none, so stop"
    return f"your {move.rank} cannot turn this trick. Only {takers} can: {advice}"
