"""Answers with bytes that are no message."""

import raw

stream = raw.Stream()
for _ in stream.turns():
    stream.send(b"\xff" * 40)
