"""The ways in which an entrant takes part."""

import enum


class Mode(enum.StrEnum):
    LAUNCHED = "launched"
    """The referee starts a program that it trusts."""
    HOSTED = "hosted"
    """The referee starts the program in the sandbox. On a server, it is an entrant's upload."""
    REMOTE = "remote"
    """The bot connects by itself."""
    PERSON = "person"
    """A person plays in a browser, with no clock."""

    @property
    def is_trusted(self) -> bool:
        """Whether the bot is the organiser's own, and so belongs to no entrant of a server."""
        return self is Mode.LAUNCHED

    @property
    def is_hosted(self) -> bool:
        return self is Mode.HOSTED

    @property
    def is_remote(self) -> bool:
        return self is Mode.REMOTE

    @property
    def is_person(self) -> bool:
        return self is Mode.PERSON
