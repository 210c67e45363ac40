"""Prints `kilobytes` to each of its two streams on every turn, and plays well."""

import sys

import raw

NOISE = ("x" * 1023 + "\n") * raw.option("kilobytes", 256)


def choose(turn):
    for output in (sys.stdout, sys.stderr):
        print(NOISE + "thought enough", file=output, flush=True)
    return raw.legal(turn)


raw.play(choose)
