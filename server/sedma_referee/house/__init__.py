"""The built-in bots. `python -m sedma_referee.house NAME` plays one.

Each is a module of that name with `choose` and `MAX_TABLES`. This file imports none of them, so
that asking for the names costs nothing.
"""

NAMES = ("random", "greedy", "expert")
