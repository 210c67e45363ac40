"""The strongest built-in bot."""

from .greedy import MAX_TABLES, choose

__all__ = ["MAX_TABLES", "choose"]
