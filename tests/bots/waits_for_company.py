"""Answers nothing until `company` processes have each been sent a turn. It needs `diary`."""

import os

import raw

folder, stream = raw.option("diary", ""), raw.Stream()
for turns in stream.turns():
    open(f"{folder}/{os.getpid()}.asked", "w").close()
    raw.wait_for_files(folder, "*.asked", raw.option("company", 1))
    stream.answer(map(raw.legal, turns))
