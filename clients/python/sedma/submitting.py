"""The API client's calls for uploads and their logs."""

from __future__ import annotations

from .calling import Caller


class Submitter(Caller):
    pass
