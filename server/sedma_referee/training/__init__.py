"""For bots that learn: matches without a referee process, batches of deals, and examples."""

from typing import TYPE_CHECKING

from ..errors import InputError
from .local_match import LocalMatch
from .moves import MOVES
from .recorded import Example, Outcome, examples, read_examples

if TYPE_CHECKING:
    from .deal_batch import DealBatch

__all__ = [
    "MOVES",
    "DealBatch",
    "Example",
    "InputError",
    "LocalMatch",
    "Outcome",
    "examples",
    "read_examples",
]


def __getattr__(name: str) -> object:
    # NumPy is slow to load, and a bot that imports this package may never need it.
    if name == "DealBatch":
        from .deal_batch import DealBatch

        return DealBatch
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
