"""Sends notes of every kind, in turn. The first argument is `kit`, `raw` or `stdio`."""

import itertools
import json
import os
import sys

NOTES = itertools.cycle(
    ["why # not ♥".encode(), b"", "ř".encode() * 100_000, "cut ♥".encode()[:-1], b"\x1b[2J<b>"]
)


def choose(turn):
    if note := next(NOTES):
        turn.note = note.decode(errors="replace")
    return turn.legal_moves[0]


way = sys.argv.pop()
if way == "kit":
    import sedma

    sedma.run(choose)
elif way == "raw":
    from raw import Stream, legal

    def field(tag, data):
        size = len(data)
        return bytes([tag, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + data

    stream = Stream()
    for (turn,) in stream.turns():
        stream.send(field(0x12, legal(turn).SerializeToString() + field(0x2A, next(NOTES))))
else:
    for line in sys.stdin:
        move = [*json.loads(line)["playable"], "stop"][0]
        os.write(1, move.encode() + b" # " + next(NOTES) + b"\r\n")
