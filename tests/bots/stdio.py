"""The stdio twins of the bots beside this file. The first argument names the one to be."""

import json
import os
import subprocess
import sys
import time

TWIN = sys.argv[1]


def legal(turn):
    """The same choice as `raw.legal`."""
    return turn["playable"][turn["seed"] % len(turn["playable"])] if turn["playable"] else "stop"


def unheld(turn):
    return next(card for card in ("7C", "8C", "9C", "TC", "JC") if card not in turn["hand"])


def flood(descriptor, chunk):
    while True:
        os.write(descriptor, chunk * 4096)


def leave_a_child(turn):
    subprocess.Popen(["sleep", "600"])
    sys.exit(3)


ANSWERS = {
    "illegal_card": unheld,
    "stop_out_of_place": lambda _: "stop",
    "no_choice": lambda _: "",
    "garbage_frame": lambda _: "\x1b[2J\N{BLACK HEART SUIT}",
    "oversized_frame": lambda _: flood(1, b"x"),
    "floods_frames": lambda _: flood(1, b"\n"),
    "exits_mid_match": lambda _: sys.exit(3),
    "leaves_children": leave_a_child,
    "closes_stream": lambda _: (os.close(1), time.sleep(600)),
    "silent": lambda _: time.sleep(600),
    "slow": lambda turn: time.sleep(2.5) or legal(turn),
    "floods_output": lambda turn: os.write(2, b"x" * (1 << 20)) and legal(turn),
    "double_answer": lambda turn: f"{legal(turn)}\n{legal(turn)}",
    "untidy": lambda turn: f"\ufeff {legal(turn).lower()} \r",
}

if TWIN == "exits_at_start":
    sys.exit(7)
if TWIN == "never_connects":
    flood(1, b"loading\n")
if TWIN == "never_reads":
    os.read(0, 1)
    time.sleep(600)
if TWIN == "slow_starter":
    time.sleep(3)
for line in sys.stdin:
    os.write(1, f"{ANSWERS.get(TWIN, legal)(json.loads(line))}\n".encode())
