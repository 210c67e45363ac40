"""What punctual bots are charged while a full-speed match runs in the same referee."""

import json
import statistics
import sys
import time

import sedma
from tests.benchmarks.measuring import scratch
from tests.support import Server, wait_until

TURNS = 5000
BOTS = 12
_FULL_SPEED = 'matches = 200000\n[[bots]]\nrun = "random"\n[[bots]]\nrun = "random"\n'
_PUNCTUAL = """
format = "swiss"
rounds = 1
matches = 24
entrants = "all"
[rules]
target = 1
[clock]
move_time = "100ms"
bank = "0s"
"""


def _take_half_the_limit(turn):
    began = time.perf_counter()
    time.sleep(0.05)
    print(json.dumps([turn.seed, (time.perf_counter() - began) * 1000]), flush=True)
    return turn.legal_moves[0]


def overcharge():
    """The turns played, the timeouts, and each turn's charge less the bot's own measure, in ms."""
    from sedma_referee.records import turns

    with scratch() as folder, Server(folder) as server:
        admin, logs = server.admin, [folder / f"{number}.log" for number in range(BOTS)]
        for log in logs:
            variables = server.variables(admin.add_entrant(log.stem).token)
            command = [sys.executable, "-m", __spec__.name, "bot"]
            server.run(command, log=log, cwd=".", **variables)
        wait_until(lambda: all(entrant.online for entrant in admin.entrants()))
        load = admin.create_tournament(_FULL_SPEED, file_name="load", start=True).id
        wait_until(lambda: admin.tournament(load).matches)
        punctual = admin.create_tournament(_PUNCTUAL, file_name="punctual", start=True).id
        for _ in admin.watch(punctual):
            pass
        assert admin.cancel(load).state == "cancelled"
        records = list(admin.records(punctual))
        lines = [line for log in logs for line in log.read_text().splitlines()]
    own = dict(json.loads(line) for line in lines if line.startswith("["))
    excess = [
        record.deals[sent.deal].think_us[sent.number] / 1000 - own[sent.turn.seed]
        for record in records
        if not record.forfeit
        for sent in turns(record)
    ]
    assert len(excess) >= TURNS
    return len(excess), sum(record.forfeit for record in records), excess


def percentile_99(excess):
    return statistics.quantiles(map(abs, excess), n=100)[-1]


if __name__ == "__main__":
    if sys.argv[1:] == ["bot"]:
        sedma.run(_take_half_the_limit)
    else:
        played, timeouts, excess = overcharge()
        print(
            f"{played} turns, {timeouts} timeouts; overcharged by {statistics.median(excess):.1f}"
        )
        print(f"ms at the median, {percentile_99(excess):.1f} at 99%, {max(excess):.1f} at most")
