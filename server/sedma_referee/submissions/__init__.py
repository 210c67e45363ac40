"""Bots that entrants upload, and that the host runs."""

from ..operations.submissions import Submissions
from .check_queue import CheckTimes
from .storage import copy_uploads

__all__ = ["CheckTimes", "Submissions", "copy_uploads"]
