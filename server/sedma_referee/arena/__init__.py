"""Plays one pairing: the Play stream, frames and timers."""

from .arena import Arena
from .connection import MAX_TABLES
from .job import PRACTICE, Bot, Commit, Failures, Job, Result

__all__ = ["MAX_TABLES", "PRACTICE", "Arena", "Bot", "Commit", "Failures", "Job", "Result"]
