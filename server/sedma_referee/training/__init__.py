"""For bots that learn: matches without a referee process, and records as examples."""

from ..errors import InputError
from .recorded import Example, Outcome, examples, read_examples
from .local_match import LocalMatch

__all__ = ["Example", "InputError", "LocalMatch", "Outcome", "examples", "read_examples"]
