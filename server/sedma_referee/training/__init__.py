"""For bots that learn: matches without a referee process, and records as examples."""

from ..errors import InputError
from .local_match import LocalMatch
from .recorded import Example, Outcome, examples, read_examples

__all__ = ["Example", "InputError", "LocalMatch", "Outcome", "examples", "read_examples"]
