"""Failures that are told to the user in a sentence, with no traceback."""


class SedmaError(Exception):
    """The work could not be finished. A command exits with 1."""


class InputError(SedmaError):
    """What the user typed or wrote is wrong. A command exits with 2."""


class NotFoundError(InputError):
    """The user named something that does not exist."""


class ConflictError(InputError):
    """The request makes sense, but not in the state that things are in."""


class OpenExtensionError(ConflictError):
    """An event would start while one of its entrants may still upload."""


class WithheldError(ConflictError):
    """The request would show decks that other pairings have still to play."""

    def __init__(self, tournament: str) -> None:
        super().__init__(
            f"every pairing of {tournament} has the same decks, so its records and logs are "
            "withheld; ask again when it has ended"
        )


class ExistsError(InputError):
    """The user wants to make something that is already there."""


class TokenError(InputError):
    """The request has no token that the server knows."""


class RoleError(InputError):
    """The request's token is good, but not for this."""


class BusyError(SedmaError):
    """The server is at one of its limits. The same request may succeed later."""


class AddressLimitError(BusyError):
    """The request's network address is at one of its limits, though others are still served."""


class UnreadStreamError(SedmaError):
    """A client stopped reading its stream. It may open another where it left off."""


class DamagedStoreError(SedmaError):
    def __init__(self, damage: str, store: str = "the store") -> None:
        super().__init__(damage)
        self.damage = damage
        self.store = store

    def __str__(self) -> str:
        return (
            f"cannot read {self.store}: {self.damage}; restore a backup: "
            "move the data folder aside, and put in its place one that `sedma backup` made"
        )

    @property
    def without_path(self) -> str:
        """The message for a server's visitors, who are not told where its files are."""
        return str(DamagedStoreError(self.damage))
