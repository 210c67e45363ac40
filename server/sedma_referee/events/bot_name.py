"""What an event file needs to know of a BOT. `bots.arguments.name_bot` works it out."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class BotName(NamedTuple):
    name: str
    is_given: bool
    """Whether it was written as `NAME=`, and not made from the bot's path or bot.toml."""
    source: str
    """The BOT without `NAME=`."""


BotNamer = Callable[[str, Path | None], BotName]
"""Takes a BOT and the folder that it is relative to. With no folder, the disk is not read."""
