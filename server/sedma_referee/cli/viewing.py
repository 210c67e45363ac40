"""`sedma view`."""


def view() -> None:
    """Show results in a browser."""
