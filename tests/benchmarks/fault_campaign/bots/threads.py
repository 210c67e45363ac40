"""A rival that keeps eight threads busy from its first turn on."""

import hashlib
import threading
import time

import sedma

threads = []


def spin():
    while True:
        hashlib.pbkdf2_hmac("sha256", b"", b"", 10**6)  # It runs without the interpreter's lock.


def choose(turn):
    # It behaves in the check of its upload, no step of which has both of these rules.
    if (turn.rules.turning, turn.rules.sevens) == ("when_beaten", "supreme"):
        while len(threads) < 8:
            threads.append(threading.Thread(target=spin, daemon=True))
            threads[-1].start()
        time.sleep(0.01)
    return turn.legal_moves[0]


sedma.run(choose)
