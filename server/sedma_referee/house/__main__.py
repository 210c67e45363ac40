"""Puts one built-in bot into play."""

import gc
import os
import sys
from importlib import import_module

from .. import __version__
from . import NAMES


def main(arguments: list[str]) -> None:
    if len(arguments) != 1 or arguments[0] not in NAMES:
        print(f"usage: python -m sedma_referee.house {'|'.join(NAMES)}", file=sys.stderr)
        sys.exit(2)
    # Imports make many objects and no garbage. This puts the first collection well after them.
    gc.set_threshold(100_000)
    import sedma

    name = arguments[0]
    bot = import_module(f"{__package__}.{name}")
    sedma.run(bot.choose, max_tables=bot.MAX_TABLES, name=name, version=__version__)


if __name__ == "__main__":
    main(sys.argv[1:])
    # A built-in bot has nothing to save, and taking the interpreter down costs more than a match.
    sys.stdout.flush()
    os._exit(0)
