"""Playing a pairing of the test bots in this process, and reading what they were sent."""

import asyncio
import sys
from collections import Counter
from dataclasses import dataclass

import psutil

from sedma import Clock, Rules
from sedma.v1.play_pb2 import PlayResponse
from sedma_referee.arena import Arena, Bot, Job
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.bots.program import Program
from sedma_referee.events.mode import Mode
from sedma_referee.records import verify_record
from tests.support import PATIENCE_S, ROOT, json_lines, python_command

BOTS = ROOT / "tests" / "bots"
GENEROUS = Clock(move_time_ms=60_000)
TIGHT = Clock(move_time_ms=2000, bank_ms=0)
"""Short enough to wait out, and long enough for an innocent bot on a loaded machine."""
ONE_DEAL = ("--players", 2, "--target", 1)


def words(script, options):
    return [str(BOTS / f"{script}.py"), *(f"{key}={value}" for key, value in options.items())]


def bot(script, name="rogue", **options):
    command = (sys.executable, *words(script, options))
    return Bot(name, Mode.LAUNCHED, Program("command", script, command, BOTS))


def bot_text(script, name="rogue", **options):
    """The same bot for the command line."""
    return f"{name}={python_command(*words(script, options))}"


def job(folder, first, second=None, *, pairs=1, players=2, **settings):
    usual = {"duplicate": True, "clock": GENEROUS, "startup_ms": PATIENCE_S * 1000}
    return Job(
        tournament="test",
        pairing="p",
        prefix="p",
        lineup=(first, second or bot("punctual", "innocent", tables=64)),
        numbers=range(pairs),
        rules=Rules(players=players, target=1),
        secret=bytes(32),
        logs=folder / "logs",
        **usual | settings,
    )


async def play_in(arena, job, records):
    async def commit(_number, results):
        records.extend(result.record for result in results)

    async with asyncio.timeout(PATIENCE_S):
        await arena.play(job, commit, asyncio.Event())


def play(job, concurrency=2, **settings):
    """All the records, which must verify and must never blame the bot named `innocent`."""
    records = []

    async def main():
        async with Arena(concurrency, **settings) as arena:
            await play_in(arena, job, records)

    run_loop(main())
    assert len(records) == len(job.numbers) * len(job.legs(0))
    for record in records:
        assert verify_record(record) == []
        for fault in record.faults:
            assert record.seats[fault.seat] != "innocent", fault
            assert record.winner != fault.seat % 2
    return sorted(records, key=lambda record: record.id)


def faults(records):
    return [fault for record in records for fault in record.faults]


def kinds(records):
    return Counter(fault.kind for fault in faults(records))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass
class Diary:
    """What one process noted."""

    entries: list

    def all(self, key):
        return [entry[key] for entry in self.entries if key in entry]

    @property
    def frames(self):
        return [PlayResponse.FromString(bytes.fromhex(frame)) for frame in self.all("frame")]

    @property
    def turns(self):
        return [turn for frame in self.frames for turn in frame.turns]

    def notices(self, event):
        notices = [notice for frame in self.frames for notice in frame.notices]
        return [getattr(notice, event) for notice in notices if notice.HasField(event)]

    def thinking(self):
        """From when to when it had each frame of turns that it answered."""
        arrivals = [entry["at"] for entry in self.entries if "frame" in entry]
        starts = [at for at, frame in zip(arrivals, self.frames, strict=True) if frame.turns]
        ends = [entry["at"] for entry in self.entries if "answers" in entry]
        return list(zip(starts, ends, strict=False))


def diaries(folder):
    return [Diary(json_lines(path.read_text())) for path in folder.glob("*.diary")]
