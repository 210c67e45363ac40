"""Says hello, and never reads its stream."""

import time

import raw

stream = raw.Stream()
time.sleep(600)
