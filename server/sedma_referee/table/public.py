"""The part of a match in progress that is hidden from nobody."""

from dataclasses import dataclass

from sedma import Trick


@dataclass(frozen=True)
class PublicTable:
    """What anyone standing beside a table could see."""

    id: str
    seats: tuple[str, ...]
    deal: int
    seat_to_move: int
    hand_sizes: tuple[int, ...]
    trick: Trick
    earlier_tricks: tuple[Trick, ...]
    points: tuple[int, ...]
    score: tuple[int, ...]
    stock_size: int
