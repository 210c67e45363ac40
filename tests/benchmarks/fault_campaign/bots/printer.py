"""A rival that prints half a megabyte on each turn."""

import sedma


def choose(turn):
    # It behaves in the check of its upload, no step of which has both of these rules.
    if (turn.rules.turning, turn.rules.sevens) == ("when_beaten", "supreme"):
        print(("x" * 99 + "\n") * 5000, flush=True)
    return turn.legal_moves[0]


sedma.run(choose)
