"""Says stop on every turn."""

import raw

raw.play(lambda turn: raw.Action(turn_id=turn.id, stop=True))
