"""The errors that a cluster gives its callers."""

from ..errors import SedmaError


class HeldError(SedmaError):
    """The pairing cannot be played until the organiser has looked into it. It has no result."""
