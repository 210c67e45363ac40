"""Bots that entrants upload, and that the host runs."""

from .check_queue import CheckTimes
from .storage import copy_uploads

__all__ = ["CheckTimes", "copy_uploads"]
