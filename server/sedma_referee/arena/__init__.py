"""Plays one pairing: the Play stream, frames and timers."""

from .arena import Arena
from .job import PRACTICE, Bot, Commit, Job, Result
from .live import PublicTable

__all__ = ["PRACTICE", "Arena", "Bot", "Commit", "Job", "PublicTable", "Result"]
