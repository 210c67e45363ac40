"""The things that Sedma is played with: cards, moves, tricks, and a match's options."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Final, NamedTuple, TypeAlias


class Rank(enum.IntEnum):
    SEVEN = 7
    EIGHT = 8
    NINE = 9
    TEN = 10
    JACK = 11
    QUEEN = 12
    KING = 13
    ACE = 14

    def __str__(self) -> str:
        return self.name.lower()


class Suit(enum.IntEnum):
    CLUBS = 1
    DIAMONDS = 2
    HEARTS = 3
    SPADES = 4

    def __str__(self) -> str:
        return self.name.lower()


class Card(enum.IntEnum):
    """One of the 32 cards. It prints as `KH`, and its value is the one on the wire."""

    rank: Rank
    suit: Suit
    points: int
    """What the card is worth to the side that wins it: 10 for an ace or a ten, or else 0."""

    SEVEN_CLUBS, SEVEN_DIAMONDS, SEVEN_HEARTS, SEVEN_SPADES = 71, 72, 73, 74
    EIGHT_CLUBS, EIGHT_DIAMONDS, EIGHT_HEARTS, EIGHT_SPADES = 81, 82, 83, 84
    NINE_CLUBS, NINE_DIAMONDS, NINE_HEARTS, NINE_SPADES = 91, 92, 93, 94
    TEN_CLUBS, TEN_DIAMONDS, TEN_HEARTS, TEN_SPADES = 101, 102, 103, 104
    JACK_CLUBS, JACK_DIAMONDS, JACK_HEARTS, JACK_SPADES = 111, 112, 113, 114
    QUEEN_CLUBS, QUEEN_DIAMONDS, QUEEN_HEARTS, QUEEN_SPADES = 121, 122, 123, 124
    KING_CLUBS, KING_DIAMONDS, KING_HEARTS, KING_SPADES = 131, 132, 133, 134
    ACE_CLUBS, ACE_DIAMONDS, ACE_HEARTS, ACE_SPADES = 141, 142, 143, 144

    def __init__(self, value: int) -> None:
        self.rank = Rank(value // 10)
        self.suit = Suit(value % 10)
        self.points = 10 if self.rank in (Rank.TEN, Rank.ACE) else 0
        self._text = "789TJQKA"[self.rank - 7] + "CDHS"[self.suit - 1]

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__

    def __format__(self, spec: str) -> str:
        return format(self._text, spec)

    @staticmethod
    def parse(text: str) -> Card:
        """The card that `text` names, such as `KH` or `ts`."""
        try:
            return _BY_TEXT[text.strip().upper()]
        except KeyError:
            raise ValueError(
                f"{text!r} is not a card: write a rank (7 8 9 T J Q K A) and a suit (C D H S)"
            ) from None


_BY_TEXT = {str(card): card for card in Card}


class Stop(enum.IntEnum):
    """The type of `STOP`. Its value is one that no card has."""

    STOP = 1

    def __str__(self) -> str:
        return "stop"

    __repr__ = __str__

    def __format__(self, spec: str) -> str:
        return format("stop", spec)


STOP: Final = Stop.STOP
"""The leader's move that ends a trick."""

Move: TypeAlias = Card | Stop


class Trick(NamedTuple):
    """Card `i` came from seat `(leader + i) % players`. `holder` wins the trick if it ends now."""

    leader: int
    cards: tuple[Card, ...]
    holder: int

    @property
    def rank(self) -> Rank | None:
        """The rank that was led; None before the first card."""
        return self.cards[0].rank if self.cards else None

    @property
    def points(self) -> int:
        """What the cards in the trick are worth."""
        return sum(card.points for card in self.cards)


@dataclass(frozen=True, slots=True)
class Rules:
    """The options of a match."""

    players: int = 4
    target: int = 10
    turning: str = "always"
    sevens: str = "equal"

    def __post_init__(self) -> None:
        if self.players not in (2, 4):
            raise ValueError(f"players must be 2 or 4, not {self.players!r}")
        if not 1 <= self.target <= 1000:
            raise ValueError(f"target must be from 1 to 1000, not {self.target!r}")
        if self.turning not in ("always", "when_beaten"):
            raise ValueError(f"turning must be always or when_beaten, not {self.turning!r}")
        if self.sevens not in ("equal", "supreme"):
            raise ValueError(f"sevens must be equal or supreme, not {self.sevens!r}")


@dataclass(frozen=True, slots=True)
class Clock:
    """The time limits of a match.

    A turn may take `move_time_ms` plus `margin_ms`. Beyond that it draws on the seat's bank, which
    starts at `bank_ms` and gains `increment_ms` after each move.
    """

    move_time_ms: int = 1000
    bank_ms: int = 5000
    increment_ms: int = 0
    margin_ms: int = 50
    unlimited: bool = False
