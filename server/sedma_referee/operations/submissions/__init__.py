"""Bots that entrants upload, and that the host runs."""

from .checks import CheckTimes
from .service import Submissions
from .shelf import copy_uploads

__all__ = ["CheckTimes", "Submissions", "copy_uploads"]
