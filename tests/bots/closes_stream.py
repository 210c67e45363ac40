"""Closes its stream on getting a turn, and stays alive."""

import time

import raw

stream = raw.Stream()
turns = stream.turns()
next(turns)
stream.send(None)
time.sleep(600)
