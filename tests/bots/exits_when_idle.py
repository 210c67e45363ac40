"""Exits with status 4 as soon as it is welcomed."""

import os

import raw

stream = raw.Stream()
for frame in stream.frames():
    if frame.HasField("welcome") and raw.may_misbehave():
        os._exit(4)
    if frame.turns:
        stream.answer(map(raw.legal, frame.turns))
