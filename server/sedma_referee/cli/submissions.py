"""The commands for uploads."""

from . import options

app = options.new_app("Uploads.")


def submit() -> None:
    """Upload a bot."""


def logs() -> None:
    """Show logs."""
