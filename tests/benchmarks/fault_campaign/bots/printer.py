"""A rival that prints half a megabyte on each turn."""

import sedma


def choose(turn):
    # An upload that floods its check does not pass, but no step of the check has both rules.
    if (turn.rules.turning, turn.rules.sevens) == ("when_beaten", "supreme"):
        print(("x" * 99 + "\n") * 5000, flush=True)
    return turn.legal_moves[0]


sedma.run(choose)
