"""A pure function of the turn, which waits at its third while the file `$GATE/closed` exists.

It leaves its process id and its working folder in `$GATE`.
"""

import itertools
import os
import time
from pathlib import Path

import sedma

turns = itertools.count(1)


def choose(turn):
    if next(turns) == 3 and "GATE" in os.environ:
        gate = Path(os.environ["GATE"])
        (gate / f"{os.getpid()}.pid").symlink_to(os.getcwd())
        while (gate / "closed").exists():
            time.sleep(0.05)
    turn.note = f"seed {turn.seed} ♥"
    return turn.playable[turn.seed % len(turn.playable)] if turn.playable else sedma.STOP


print("gated is here")
sedma.run(choose)
