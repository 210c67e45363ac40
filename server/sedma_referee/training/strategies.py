"""The built-in bots as functions. Each takes a `Turn` or a `View`, and returns a move."""

from ..house.expert import choose as expert
from ..house.greedy import choose as greedy
from ..house.random import choose as random

__all__ = ["expert", "greedy", "random"]
