"""Answers `after` frames, and exits with status 3 on getting the next."""

import os

import raw

stream = raw.Stream()
for number, turns in enumerate(stream.turns()):
    if number == raw.option("after", 2) and raw.may_misbehave():
        print("out of ideas", flush=True)
        os._exit(3)
    stream.answer(map(raw.legal, turns))
