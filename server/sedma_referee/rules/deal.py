"""One deal: all 32 cards, from the first lead to the last trick."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sedma import STOP, Card, Move, Rank, Rules, Trick

from .moves import IllegalMoveError
from .shuffling import DECK
from .view import View

if TYPE_CHECKING:
    from random import Random

HAND_SIZE = 4
LAST_TRICK_POINTS = 10
_SEVEN = Rank.SEVEN
_ALL_CARDS = frozenset(DECK)
_new_tuple = tuple.__new__  # Calling a NamedTuple class costs twice as much.


class Deal:
    """The whole state of a deal, hidden cards included. Read its attributes; change it by `play`.

    `seat` is to move, and `may_stop` says whether it is being asked to turn or stop. `hands` is by
    seat and `points` by side. `stock` has its top card first. `moves` is every move made so far.
    `leader`, `trick_cards` and `holder` describe the trick being played.
    """

    __slots__ = (
        "_players",
        "_takes",
        "_trick_points",
        "earlier_tricks",
        "hands",
        "holder",
        "is_over",
        "leader",
        "may_stop",
        "moves",
        "points",
        "rules",
        "seat",
        "stock",
        "trick_cards",
    )

    def __init__(self, rules: Rules, deck: Sequence[Card], leader: int = 0) -> None:
        players = rules.players
        if len(deck) != len(DECK) or _ALL_CARDS.difference(deck):
            raise ValueError("a deck must hold each of the 32 cards once")
        if not 0 <= leader < players:
            raise ValueError(f"there is no seat {leader} among {players} players")
        dealt = HAND_SIZE * players
        self.rules = rules
        self.hands: list[list[Card]] = [
            list(deck[(seat - leader) % players : dealt : players]) for seat in range(players)
        ]
        self.stock: list[Card] = list(deck[dealt:])
        self.earlier_tricks: list[Trick] = []
        self.moves: list[Move] = []
        self.points: list[int] = [0, 0]
        self.seat = leader
        self.may_stop = False
        self.is_over = False
        self._players = players
        self.leader = self.holder = leader
        self.trick_cards: list[Card] = []
        self._takes = _SEVEN  # The rank that takes the trick now, besides a seven.
        self._trick_points = 0

    @property
    def trick(self) -> Trick:
        """The trick being played."""
        return Trick(self.leader, tuple(self.trick_cards), self.holder)

    @property
    def game_points(self) -> tuple[int, int]:
        """What the deal gives sides 0 and 1: nothing until it is over."""
        if not self.is_over:
            return 0, 0
        loser = int(self.points[0] > self.points[1])
        if self.points[loser]:
            won = 1
        else:
            won = 2 if any(trick.holder % 2 == loser for trick in self.earlier_tricks) else 3
        return (won, 0) if loser else (0, won)

    def playable(self) -> list[Card]:
        """The cards that the seat to move may play."""
        if not self.may_stop:
            return self.hands[self.seat][:]
        rank = self.trick_cards[0].rank
        return [card for card in self.hands[self.seat] if card.rank is rank or card.rank is _SEVEN]

    def legal_moves(self) -> list[Move]:
        """The playable cards, and then `STOP` if it is allowed."""
        return [*self.playable(), STOP] if self.may_stop else [*self.hands[self.seat]]

    def play(self, move: Move) -> None:
        """Make a move for the seat to move, or raise `IllegalMoveError` and change nothing."""
        if move is STOP:
            if not self.may_stop:
                raise IllegalMoveError(self._why_not(move))
            self.moves.append(move)
            self._end_trick()
            return
        seat = self.seat
        hand = self.hands[seat]
        cards = self.trick_cards
        rank = move.rank
        if self.may_stop and rank is not cards[0].rank and rank is not _SEVEN:
            raise IllegalMoveError(self._why_not(move))
        try:
            hand.remove(move)
        except ValueError:
            raise IllegalMoveError(self._why_not(move)) from None

        self.may_stop = False
        if not cards:
            self._takes = rank
        elif rank is self._takes:
            self.holder = seat
        elif rank is _SEVEN:
            self.holder = seat
            if self.rules.sevens == "supreme":
                self._takes = _SEVEN
        cards.append(move)
        self.moves.append(move)
        self._trick_points += move.points

        self.seat = seat = (seat + 1) % self._players
        if seat == self.leader:
            if hand and (self.rules.turning == "always" or (self.holder - seat) % 2):
                self.may_stop = True
            else:
                self._end_trick()

    def view(self, seat: int) -> View:
        """What `seat` may know now."""
        to_move = seat == self.seat
        return View(
            rules=self.rules,
            seat=seat,
            hand=tuple(self.hands[seat]),
            playable=tuple(self.playable()) if to_move else (),
            may_stop=to_move and self.may_stop,
            trick=self.trick,
            earlier_tricks=tuple(self.earlier_tricks),
            points=tuple(self.points),
            stock_size=len(self.stock),
        )

    def copy(self) -> Deal:
        """A deal in the same state that can be played on without changing this one."""
        twin = Deal.__new__(Deal)
        twin.rules = self.rules
        twin.hands = [hand[:] for hand in self.hands]
        twin.stock = self.stock[:]
        twin.earlier_tricks = self.earlier_tricks[:]
        twin.moves = self.moves[:]
        twin.points = self.points[:]
        twin.seat = self.seat
        twin.may_stop = self.may_stop
        twin.is_over = self.is_over
        twin._players = self._players
        twin.leader = self.leader
        twin.holder = self.holder
        twin.trick_cards = self.trick_cards[:]
        twin._takes = self._takes
        twin._trick_points = self._trick_points
        return twin

    __copy__ = copy

    def redealt(self, seat: int, rng: Random) -> Deal:
        """A copy in which the cards that `seat` cannot see are shuffled among their places."""
        twin = self.copy()
        places = [twin.stock, *twin.hands[:seat], *twin.hands[seat + 1 :]]
        unseen = [card for place in places for card in place]
        rng.shuffle(unseen)
        for place in places:
            place[:], unseen = unseen[: len(place)], unseen[len(place) :]
        return twin

    def _end_trick(self) -> None:
        winner, players, stock = self.holder, self._players, self.stock
        cards = tuple(self.trick_cards)
        self.earlier_tricks.append(_new_tuple(Trick, (self.leader, cards, winner)))
        self.points[winner % 2] += self._trick_points
        if stock:
            hands = self.hands
            for place, card in enumerate(stock[: len(cards)], winner):
                hands[place % players].append(card)
            del stock[: len(cards)]
        elif not self.hands[winner]:
            self.points[winner % 2] += LAST_TRICK_POINTS
            self.is_over = True
        self.seat = self.leader = winner
        self.may_stop = False
        self.trick_cards = []
        self._trick_points = 0

    def _why_not(self, move: Move) -> str:
        if self.is_over:
            return f"{move} comes after the last trick"
        if move is STOP:
            duty = "play a card" if self.trick_cards else "lead a card"
            return (
                f"seat {self.seat} must {duty}: only the leader may stop, and only after a circuit"
            )
        if move not in self.hands[self.seat]:
            return f"{move} is not in the hand of seat {self.seat}"
        return f"{move} cannot turn a trick of {self.trick_cards[0].rank}s"
