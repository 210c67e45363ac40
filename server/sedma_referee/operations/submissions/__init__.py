"""Bots that entrants upload, and that the host runs."""

from .service import Submissions
from .shelf import copy_uploads

__all__ = ["Submissions", "copy_uploads"]
