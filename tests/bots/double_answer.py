"""Follows each answer with a resignation of the same turn, which must change nothing."""

import raw

stream = raw.Stream()
for turns in stream.turns():
    stream.answer(map(raw.legal, turns))
    stream.answer(raw.Action(turn_id=turn.id, resign="second thoughts") for turn in turns)
