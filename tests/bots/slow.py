"""Takes `seconds` over each frame, or over the first `times` of them."""

import time

import raw

stream = raw.Stream()
for number, turns in enumerate(stream.turns()):
    if number < raw.option("times", 10**9) and raw.may_misbehave():
        time.sleep(raw.option("seconds", 1.0))
    stream.answer(map(raw.legal, turns))
