"""Answers with neither a card nor stop."""

import raw

raw.play(lambda turn: raw.Action(turn_id=turn.id))
