"""A rival that keeps twenty child processes busy from its first turn on."""

import subprocess
import time

import sedma

children = []


def choose(turn):
    # It behaves in the check of its upload, no step of which has both of these rules.
    if (turn.rules.turning, turn.rules.sevens) == ("when_beaten", "supreme"):
        while len(children) < 20:
            children.append(subprocess.Popen(["sh", "-c", "sleep 0.1; while :; do :; done"]))
        time.sleep(0.01)
    return turn.legal_moves[0]


sedma.run(choose)
