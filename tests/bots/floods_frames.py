"""Answers its first turn with thousands of actions for turns that do not exist."""

import raw

stream = raw.Stream()
for _ in stream.turns():
    for _ in range(3):
        stream.answer([raw.Action(turn_id=0, stop=True)] * 4000)
