"""Gives up every match."""

import raw

raw.play(lambda turn: raw.Action(turn_id=turn.id, resign=raw.option("reason", "bad cards")))
