"""A stdio bot that remembers its turns. Its argument is the index of its move, a move or `exit`."""

import json
import sys

sys.stderr.write("counting\n")
hands = []
for line in sys.stdin:
    turn = json.loads(line)
    hands += turn["hand"]
    moves = turn["playable"] + ["stop"] * turn["may_stop"]
    move = moves[int(sys.argv[1]) % len(moves)] if sys.argv[1][-1].isdigit() else sys.argv[1]
    if move == "exit":
        sys.exit("no idea")
    print(f"{move} # saw {len(hands)}, seed {turn['seed']}, score {turn['score']}", flush=True)
