"""The examples on the pages about records and the protocol."""

import asyncio
import re
import sys
from pathlib import Path

from sedma import Clock, Rules
from sedma_referee.arena import Arena, Bot, Job
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.bots.program import Program
from sedma_referee.events.mode import Mode
from sedma_referee.records import from_json_line, read_records, render_replay, verify_record
from tests.records.samples import FORMAT_1
from tests.table.playing import SECRET

DOCS = Path(__file__).parents[2] / "docs/reference"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)\n```", (DOCS / page).read_text("utf-8"), re.S)[1]


def test_the_record_verifies():
    assert verify_record(from_json_line(example("records.md", "json").encode())) == []


def test_the_replay_is_what_is_printed():
    record = list(read_records(FORMAT_1))[3]
    assert "\n".join(render_replay(record)) == example("records.md", "text")


def test_the_raw_bot_plays(tmp_path):
    (tmp_path / "raw.py").write_text(example("protocol.md", "python"))
    program = Program("command", "raw.py", (sys.executable, "raw.py"), tmp_path)
    job = Job(
        tournament="page",
        pairing="1",
        prefix="1",
        lineup=(Bot("ann", Mode.LAUNCHED, program), Bot("bob", Mode.LAUNCHED, program)),
        numbers=range(4),
        duplicate=True,
        rules=Rules(players=2, target=2),
        clock=Clock(move_time_ms=60_000),
        secret=SECRET,
        logs=tmp_path,
    )
    records = []

    async def commit(_number, results):
        records.extend(result.record for result in results)

    async def play():
        async with Arena(concurrency=2) as arena:
            await arena.play(job, commit, asyncio.Event())

    run_loop(play())
    assert [(record.faults[:], verify_record(record)) for record in records] == [([], [])] * 8
    assert "".join(log.read_text() for log in tmp_path.rglob("*.log")) == ""
