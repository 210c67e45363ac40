"""Plays two tricks, saves the cards that it has seen played in `waiting`, and waits for `go`."""

import time
from pathlib import Path

import sedma


def choose(turn):
    if len(turn.earlier_tricks) >= 2 and not Path("go").exists():
        played = [card for trick in (*turn.earlier_tricks, turn.trick) for card in trick.cards]
        Path("draft").write_text(" ".join(map(str, played)))
        Path("draft").replace("waiting")
        while not Path("go").exists():
            time.sleep(0.05)
    return turn.legal_moves[0]


sedma.run(choose)
