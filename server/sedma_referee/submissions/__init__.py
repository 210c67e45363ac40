"""Uploaded bots: receiving, storing, building and checking them, with deadlines and quotas."""

from .check_queue import CheckTimes
from .storage import copy_uploads

__all__ = ["CheckTimes", "copy_uploads"]
