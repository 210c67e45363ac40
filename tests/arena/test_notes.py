"""Notes on their way from a bot to the record."""

import itertools
import sys

import pytest

from sedma_referee.arena import Bot
from sedma_referee.bots.program import Program
from sedma_referee.events.mode import Mode
from sedma_referee.records import replay_deals
from tests.arena.pairings import BOTS, job, play
from tests.arena.test_pipes import stdio

STORED = ["why # not ♥", "", "ř" * 200, "cut \ufffd", "\x1b[2J<b>"]
BRIDGE = (sys.executable, "-m", "sedma_referee.launch.bridge", "--")


@pytest.mark.parametrize("way", ["kit", "raw", "stdio", "bridge"])
def test_each_note_is_stored_with_its_move_and_none_is_a_fault(tmp_path, way):
    command = (*BRIDGE * (way == "bridge"), sys.executable, str(BOTS / "writes_notes.py"), way)
    writer = Bot(
        "writer", Mode.LAUNCHED, Program("command", way, command, BOTS, is_stdio=way == "stdio")
    )
    (record,) = play(job(tmp_path, writer, stdio("punctual", "innocent"), duplicate=False))
    assert not record.forfeit
    (deal,) = replay_deals(record)
    own = [step.note for step in deal.steps if step.seat == 0]
    assert own == list(itertools.islice(itertools.cycle(STORED), len(own)))
    assert len(record.notes.entries) == len(list(filter(None, own))) > 10
