"""Notes its environment, tries its token and a made-up one on other streams, and plays well."""

import os

import raw

stream = raw.Stream()
next(stream.call)
raw.note(environment=dict(os.environ))
for token in (os.environ["SEDMA_TOKEN"], "made-up"):
    os.environ["SEDMA_TOKEN"] = token
    raw.note(other_stream=raw.Stream().call.code().name)
for turns in stream.turns():
    stream.answer(map(raw.legal, turns))
