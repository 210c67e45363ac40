"""Records made at a real table, and files of them."""

import json
from pathlib import Path

from sedma_referee.records import to_json_line
from sedma_referee.table import Fault, FaultKind
from tests.table.playing import SECRET, new_table, play_on

FORMAT_1 = Path(__file__).with_name("format-1.jsonl")


def played(rules=None, seed=0):
    return revealed(play_on(new_table(rules, label=f"match-{seed}"), seed))


def forfeited(moves, rules=None, fault=None):
    table = play_on(new_table(rules), most=moves)
    table.forfeit(fault or Fault(FaultKind.TIMEOUT, "No answer came."), 1_200_000)
    return revealed(table)


def noted(rules=None, text="seat {seat} thinks"):
    """Every move has a note."""
    table = new_table(rules)
    while table.winner is None:
        table.note(text.format(seat=table.match.deal.seat))
        table.play(table.match.deal.legal_moves()[0], 1000)
    return revealed(table)


def never_begun(seat=1):
    table = new_table()
    table.forfeit_undealt(seat, Fault(FaultKind.NO_SHOW, "It was not connected."))
    return revealed(table)


def revealed(table):
    table.record.shuffle.secret = SECRET.hex()
    return table.record


def as_dict(record):
    return json.loads(to_json_line(record))


def write_lines(folder, *lines):
    """Each line is bytes, text, or something to write as JSON."""
    texts = [line if isinstance(line, str | bytes) else json.dumps(line) for line in lines]
    path = folder / "records.jsonl"
    path.write_bytes(b"".join((t.encode() if isinstance(t, str) else t) + b"\n" for t in texts))
    return path
