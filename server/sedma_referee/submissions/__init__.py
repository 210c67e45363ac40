"""Bots that entrants upload, and that the host runs."""

from ..operations.submissions import Submissions
from .checks import CheckTimes
from .shelf import copy_uploads

__all__ = ["CheckTimes", "Submissions", "copy_uploads"]
