"""Answers with a frame of `megabytes`."""

import raw

raw.play(lambda turn: raw.Action(turn_id=turn.id, resign="x" * (raw.option("megabytes", 5) << 20)))
