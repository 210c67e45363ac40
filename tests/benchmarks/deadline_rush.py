"""A class uploads from the browser in the last minute, while an event plays under a tight clock.

    python -m tests.benchmarks.deadline_rush [--uploads 60] [--seconds 60] [--kilobytes 1000]

It fails unless every upload counts, and no match of the event has a fault.
"""

import argparse
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from time import monotonic, sleep

from sedma_referee.text import timestamp
from tests.benchmarks.measuring import scratch
from tests.submissions.uploading import Entrant, zipped
from tests.support import Server, wait_until
from tests.web.browsing import Visitor

LAST_MOMENT_S = 1
BOT = """
import sedma
sedma.run(lambda turn: turn.playable[0] if turn.playable else sedma.STOP, max_tables=64)
"""
EVENT = """
name = "Running"
matches = 1_000_000
[clock]
move_time = "100ms"
bank = "0s"
[[bots]]
submission = "player"
[[bots]]
run = "greedy"
"""


def bot(number, kilobytes):
    weights = random.Random(number).randbytes(kilobytes * 1024)
    files = {"bot.toml": 'run = "python bot.py"', "bot.py": BOT, "weights.bin": weights}
    return zipped(*((f"My bot\\{name}", content) for name, content in files.items()))


def rush(server, options):
    """Return the time that each upload took, and the deadline. They crowd towards it."""
    tokens = [server.admin.add_entrant(f"student {n}").token for n in range(options.uploads)]
    visitors = [Visitor(server.pages, token) for token in tokens]
    files = [bot(n, options.kilobytes).read() for n in range(options.uploads)]
    last = monotonic() + options.seconds - LAST_MOMENT_S
    deadline = timestamp(datetime.now(UTC) + timedelta(seconds=options.seconds))
    server.admin.set_deadline(deadline)

    def upload(number):
        early_s = (options.seconds - LAST_MOMENT_S) * (number / options.uploads) ** 3
        sleep(max(last - early_s - monotonic(), 0))
        began = monotonic()
        reply = visitors[number].post("/me/upload", file=("My bot.zip", files[number]))
        assert reply.status == 303, f"upload {number} was refused with status {reply.status}"
        return monotonic() - began

    with ThreadPoolExecutor(options.uploads) as pool:
        return list(pool.map(upload, range(options.uploads))), deadline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=60)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--kilobytes", type=int, default=1000)
    options = parser.parse_args()
    with scratch() as folder, Server(folder) as server:
        admin = server.admin
        Entrant(server, "player").submit(bot(-1, 0))
        event = admin.create_tournament(EVENT, start=True).id
        before = wait_until(lambda: admin.tournament(event).matches)
        times, deadline = rush(server, options)
        checked = [admin.wait_for_check(1, f"student {n}") for n in range(options.uploads)]
        late_s = (datetime.now(UTC) - datetime.fromisoformat(deadline)).total_seconds()
        played = admin.cancel(event).matches - before
        faults = sum(line.forfeits for line in admin.standings(event).standings)
    counted = sum(each.current and each.received_at < deadline for each in checked)
    print(f"{counted} of {options.uploads} uploads count; the slowest took {max(times):.1f} s")
    print(f"the last check ended {late_s:.0f} s after the deadline")
    print(f"{played:,} matches were played meanwhile, with {faults} faults")
    assert counted == options.uploads
    assert played
    assert not faults


main()
