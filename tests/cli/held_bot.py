"""Plays as the built-in that it is told, but stops answering once HOLD_AT matches are stored.

However late a test is in interrupting a run, the run has then not got much further.
"""

import importlib
import os
import sqlite3
import sys
import threading

import sedma

built_in = importlib.import_module(f"sedma_referee.house.{sys.argv[1]}")
hold_at = int(os.environ.get("HOLD_AT", 0))
store = hold_at and sqlite3.connect(
    os.environ["HOLD_STORE"], timeout=600, uri=True, check_same_thread=False
)


def choose(turn):
    if store and store.execute("SELECT count(*) FROM matches").fetchall()[0][0] >= hold_at:
        threading.Event().wait()
    return built_in.choose(turn)


sedma.run(choose, max_tables=256)
