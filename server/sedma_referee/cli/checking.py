"""`sedma check`."""


def check() -> None:
    """Walk a bot through the protocol."""
