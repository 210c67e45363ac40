"""Begins with an action in place of a hello."""

import raw

stream = raw.Stream(hello=False)
stream.answer([raw.Action(turn_id=1, stop=True)])
for _ in stream.frames():
    pass
