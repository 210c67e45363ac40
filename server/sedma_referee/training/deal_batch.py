"""Many deals played in step, on NumPy arrays."""

from __future__ import annotations

import copy
import random

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sedma import Card, Rules, Turn

from ..rules import DECK, IllegalMoveError, View, sample_deal
from ..rules.deal import HAND_SIZE, LAST_TRICK_POINTS
from .card_masks import (
    ALL_CARDS,
    SEVENS,
    TENS_AND_ACES,
    Flags,
    Indices,
    Masks,
    card_masks,
    first_cards,
    mask_of,
    rank_masks,
    unpack,
)
from .moves import MOVE_INDEX, MOVES, STOP_INDEX
from .observation import Observations, SeatKnowledge, observations


class DealBatch:
    """N deals that each make one move at a time. Read its arrays; change it by `play`.

    The first axis of every array is the deal. A move is an index into `MOVES`, and a set of cards
    is a mask in which bit `i` is `DECK[i]`. `hands` is by seat, and `won`, the cards of finished
    tricks, by side. `seat`, `may_stop`, `playable`, `leader`, `holder` and `trick_cards` mean what
    they do in a `Deal`. `led_rank` has the cards of the trick's rank, and `takers` those that would
    take the trick now. Both are empty before the lead.
    """

    def __init__(self, rules: Rules, decks: ArrayLike, leader: ArrayLike = 0) -> None:
        cards = _checked_decks(decks)
        count, players = len(cards), rules.players
        leaders = np.asarray(leader)
        if leaders.shape not in ((), (count,)) or leaders.dtype.kind not in "iu":
            raise ValueError(f"leader must be one seat number, or {count} of them")
        if (wrong := leaders[(leaders < 0) | (leaders >= players)]).size:
            raise ValueError(f"there is no seat {wrong[0]} among {players} players")
        self._start(rules, cards, np.full(count, leaders, np.uint8))
        self._draw(np.arange(count), self.leader, np.uint8(HAND_SIZE * players))
        self._find_playable()

    @classmethod
    def sample(cls, turn: Turn | View, count: int, rng: np.random.Generator) -> DealBatch:
        """`count` deals that agree with all that the seat has seen, as `sample_deal` gives one."""
        # Only what is public, and the seat's own hand, is read from this deal.
        deal = sample_deal(turn, random.Random(0))
        seat, players = turn.seat, deal.rules.players
        seen = {*deal.hands[seat], *deal.moves}
        unseen = np.array([MOVE_INDEX[card] for card in DECK if card not in seen], np.uint8)
        cards = card_masks(rng.permuted(np.tile(unseen, (count, 1)), axis=1))

        batch = cls.__new__(cls)
        stock, cards = np.split(cards, [len(deal.stock)], axis=1)
        batch._start(deal.rules, stock, np.full(count, deal.leader, np.uint8))
        for other, hand in enumerate(deal.hands):
            if other == seat:
                batch.hands[:, other] = mask_of(hand)
            else:
                held, cards = np.split(cards, [len(hand)], axis=1)
                batch.hands[:, other] = np.bitwise_or.reduce(held, axis=1)
        played: list[list[Card]] = [[] for _ in range(players)]
        for trick in (*deal.earlier_tricks, deal.trick):
            for place, card in enumerate(trick.cards, trick.leader):
                played[place % players].append(card)
        batch._received = batch.hands | np.array([mask_of(each) for each in played])
        for side in (0, 1):
            tricks = [trick for trick in deal.earlier_tricks if trick.holder % 2 == side]
            batch.won[:, side] = mask_of(card for trick in tricks for card in trick.cards)
        if deal.trick_cards:
            batch.trick_cards[:] = mask_of(deal.trick_cards)
            batch.led_rank[:] = rank_masks(np.array([MOVE_INDEX[deal.trick_cards[0]]], np.uint8))
        batch.seat[:], batch.holder[:] = deal.seat, deal.holder
        batch.may_stop[:], batch.is_over[:] = deal.may_stop, deal.is_over
        batch._moves = [np.full(count, MOVE_INDEX[move], np.uint8) for move in deal.moves]
        batch._find_playable()
        return batch

    def _start(self, rules: Rules, stock: Masks, leaders: Indices) -> None:
        """Put every card of `stock` in the stock, with nothing dealt or played."""
        (count, size), players = stock.shape, rules.players
        self.rules = rules
        self.hands: Masks = np.zeros((count, players), np.uint32)
        self.won: Masks = np.zeros((count, 2), np.uint32)
        self.trick_cards: Masks = np.zeros(count, np.uint32)
        self.led_rank: Masks = np.zeros(count, np.uint32)
        self.stock_size: Indices = np.full(count, size, np.uint8)
        self.seat, self.leader, self.holder = leaders, leaders.copy(), leaders.copy()
        self.may_stop: Flags = np.zeros(count, np.bool_)
        self.is_over: Flags = np.zeros(count, np.bool_)
        self._received = self.hands.copy()
        self._moves: list[Indices] = []
        # [deal, n, k] has the cards that the kth seat from the winner would get if the last n
        # circuits of the stock were drawn. Any draw is then the difference of two of these.
        circuits = stock.reshape(count, size // players, players)
        self._stock_tails: Masks = np.zeros((count, size // players + 1, players), np.uint32)
        np.cumsum(circuits[:, ::-1], axis=1, out=self._stock_tails[:, 1:])

    def __len__(self) -> int:
        return len(self.seat)

    @property
    def played(self) -> Masks:
        """The cards that each seat has played, those of the current trick included."""
        return self._received ^ self.hands

    @property
    def moves(self) -> Indices:
        """Every move so far, as [deal, move]. A deal that ended earlier is padded with `STOP`."""
        return np.array(self._moves, np.uint8).reshape(len(self._moves), len(self)).T

    @property
    def legal_mask(self) -> Flags:
        """Whether each move is legal, as [deal, move]. None is in a finished deal."""
        return np.column_stack([unpack(self.playable), self.may_stop])

    @property
    def observations(self) -> Observations:
        """What the seat to move may know of each deal, as `encode` gives it."""
        known = SeatKnowledge(
            seat=self.seat,
            hand=self._hand,
            playable=self.playable,
            may_stop=self.may_stop,
            trick_cards=self.trick_cards,
            led_rank=self.led_rank,
            leader=self.leader,
            holder=self.holder,
            played=self.played,
            won=self.won,
            points=self.points,
            stock_size=self.stock_size,
        )
        return observations(self.rules, known)

    @property
    def points(self) -> NDArray[np.int16]:
        """The points of sides 0 and 1."""
        points: NDArray[np.int16] = np.bitwise_count(self.won & TENS_AND_ACES) * np.int16(10)
        ended = np.flatnonzero(self.is_over)
        points[ended, self.holder[ended] & 1] += LAST_TRICK_POINTS
        return points

    @property
    def game_points(self) -> NDArray[np.int16]:
        """What each deal gives sides 0 and 1: nothing until it is over."""
        ours = self.points
        theirs, their_cards = ours[:, ::-1], self.won[:, ::-1]
        worth = np.int16(1) + (theirs == 0) + (their_cards == 0)
        return np.where((ours > theirs) & self.is_over[:, None], worth, np.int16(0))

    def random_moves(self, rng: np.random.Generator) -> Indices:
        """A legal move for each deal, each equally likely."""
        cards = self.playable.copy()
        choices = np.bitwise_count(cards) + (self.may_stop | self.is_over)
        skipped = (rng.random(len(self), np.float32) * choices).astype(np.uint8)
        for place in range(HAND_SIZE):
            cards &= cards - (skipped > place)
        return first_cards(cards)

    def play(self, moves: ArrayLike) -> None:
        """Make a move in each unfinished deal, or raise `IllegalMoveError` and change nothing."""
        indices = self._checked_moves(moves)
        cards, is_card = card_masks(indices), indices != STOP_INDEX
        stops = self.may_stop & ~is_card
        self._moves.append(indices)

        self.hands.ravel()[self._places] = self._hand ^ cards
        self.holder = self.holder ^ (self.holder ^ self.seat) * ((cards & self.takers) != 0)
        self.led_rank = self.led_rank | rank_masks(indices) * (self.trick_cards == 0)
        self.trick_cards = self.trick_cards | cards
        self.seat = (self.seat + is_card) & np.uint8(self.rules.players - 1)

        # Hands are equal after a circuit, so the leader has cards if the last to play has.
        circuit_ends = is_card & (self.seat == self.leader)
        self.may_stop = circuit_ends & (self._hand != cards)
        if self.rules.turning == "when_beaten":
            self.may_stop &= (self.holder ^ self.leader) & 1 != 0
        self._end_tricks(np.flatnonzero(stops | (circuit_ends ^ self.may_stop)))
        self._find_playable()

    def take(self, deals: ArrayLike) -> DealBatch:
        """A new batch of copies of the deals with these indices, which may repeat."""
        rows = np.asarray(deals)
        if rows.ndim != 1 or rows.dtype.kind not in "iu":
            raise ValueError("take needs a list of deal numbers; np.flatnonzero gives a mask's")
        twin = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(twin, name, value.take(rows, axis=0))
        twin._moves = [moves.take(rows) for moves in self._moves]
        twin._find_playable()
        return twin

    def _find_playable(self) -> None:
        players = self.rules.players
        self._places = np.arange(0, len(self) * players, players) + self.seat
        self._hand: Masks = self.hands.take(self._places)
        self.playable: Masks = self._hand & ~(~(self.led_rank | SEVENS) * self.may_stop)
        by_rank = self.led_rank
        if self.rules.sevens == "supreme":
            by_rank = by_rank * (self.trick_cards & SEVENS == 0)
        self.takers: Masks = by_rank | SEVENS * (self.trick_cards != 0)

    def _end_tricks(self, deals: NDArray[np.intp]) -> None:
        winners, cards = self.holder[deals], self.trick_cards[deals]
        self.won.ravel()[2 * deals + (winners & 1)] |= cards
        self.trick_cards[deals] = self.led_rank[deals] = 0
        self.seat[deals] = self.leader[deals] = winners
        drawing = np.flatnonzero(self.stock_size[deals])
        self._draw(deals[drawing], winners[drawing], np.bitwise_count(cards[drawing]))
        self.is_over[deals] = self.hands.take(deals * self.rules.players) == 0

    def _draw(self, deals: NDArray[np.intp], first: Indices, wanted: Indices | np.uint8) -> None:
        players, before = self.rules.players, self.stock_size[deals]
        self.stock_size[deals] = after = before - np.minimum(before, wanted)
        tails = self._stock_tails.reshape(-1, players)
        rows = deals * self._stock_tails.shape[1]
        drawn = tails.take(rows + before // players, 0) ^ tails.take(rows + after // players, 0)
        for place in range(players):
            seats = deals * players + ((first + place) & (players - 1))
            self.hands.ravel()[seats] |= drawn[:, place]
            self._received.ravel()[seats] |= drawn[:, place]

    def _checked_moves(self, moves: ArrayLike) -> Indices:
        """The moves as a new array, in which those of finished deals are `STOP`."""
        given = np.asarray(moves)
        if given.shape != (len(self),) or given.dtype.kind not in "iu":
            raise ValueError(
                f"moves must be {len(self)} whole numbers, one index into MOVES for each deal, "
                f"not {given.dtype} of shape {given.shape}"
            )
        indices = given.astype(np.uint8)
        is_legal = (card_masks(indices) & self.playable) != 0
        is_legal |= self.may_stop & (indices == STOP_INDEX)
        is_legal = (is_legal & (indices == given)) | self.is_over
        if not is_legal.all():
            deal = int(is_legal.argmin())
            raise IllegalMoveError(f"deal {deal}: {self._why_not(deal, int(given[deal]))}")
        return indices ^ (indices ^ np.uint8(STOP_INDEX)) * self.is_over

    def _why_not(self, deal: int, index: int) -> str:
        move = f" ({MOVES[index]})" if 0 <= index < len(MOVES) else ""
        legal = ", ".join(f"{i} ({MOVES[i]})" for i in np.flatnonzero(self.legal_mask[deal]))
        return f"seat {self.seat[deal]} may not play {index}{move}; its legal moves are {legal}"


def _checked_decks(decks: ArrayLike) -> Masks:
    given = np.asarray(decks)
    if given.ndim != 2 or given.shape[1] != len(DECK) or given.dtype.kind not in "iu":
        raise ValueError(
            "decks must be whole numbers of shape (N, 32), each an index into DECK, "
            f"not {given.dtype} of shape {given.shape}"
        )
    indices = given.astype(np.uint8, order="C")
    cards: Masks = card_masks(indices) * (indices == given)
    if (wrong := np.flatnonzero(np.bitwise_or.reduce(cards, axis=1) != ALL_CARDS)).size:
        raise ValueError(f"deck {wrong[0]} must hold each index from 0 to 31 once")
    return cards
