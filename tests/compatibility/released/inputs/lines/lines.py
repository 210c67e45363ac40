"""A stdio bot that crashes unless a turn has every released key. With HOLD set it never answers."""

import json
import os
import sys

KEYS = (
    "id table seat hand playable may_stop time_left_ms seed rules clock trick deal "
    "earlier_tricks points score stock_size"
)

for line in sys.stdin:
    turn = json.loads(line)
    assert turn.keys() >= set(KEYS.split())
    if "HOLD" not in os.environ:
        print(turn["playable"][0] if turn["playable"] else "stop", flush=True)
