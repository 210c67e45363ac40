"""For bots that search or learn: matches in one process, batches of deals, and observations."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import InputError
from ..ratings import Difference
from . import strategies
from .comparison import compare
from .local_match import LocalMatch
from .moves import MOVES
from .recorded import Example, Outcome, examples, read_examples

if TYPE_CHECKING:
    from .deal_batch import DealBatch
    from .encoding import encode
    from .environment import env as env
    from .observation import ENCODING_VERSION, OBSERVATION_FIELDS, OBSERVATION_SIZE

# Not `env`: it needs an extra, without which `import *` must still work.
__all__ = [
    "ENCODING_VERSION",
    "MOVES",
    "OBSERVATION_FIELDS",
    "OBSERVATION_SIZE",
    "DealBatch",
    "Difference",
    "Example",
    "InputError",
    "LocalMatch",
    "Outcome",
    "compare",
    "encode",
    "examples",
    "read_examples",
    "strategies",
]

# NumPy is slow to load, and a bot that imports this package may never need it.
_LAZY_MODULES = {
    "DealBatch": "deal_batch",
    "ENCODING_VERSION": "observation",
    "OBSERVATION_FIELDS": "observation",
    "OBSERVATION_SIZE": "observation",
    "encode": "encoding",
    "env": "environment",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f".{_LAZY_MODULES[name]}", __name__), name)
    return found
