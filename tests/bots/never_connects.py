"""Runs, and never dials the referee."""

import time

print("waiting for nothing", flush=True)
time.sleep(600)
