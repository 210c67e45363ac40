"""Whether a late remote bot is ruled late, and a punctual one is not, on an overloaded server."""

import sys
import time

import sedma
from tests.benchmarks.measuring import scratch
from tests.support import Server, wait_until

MATCHES = 20
_THINKING_S = {"late": 0.165, "punctual": 0.07}
_BUSY_LOOP = "import time\nend = time.time() + 300\nwhile time.time() < end: pass"
_FULL_SPEED = 'matches = 200000\n[[bots]]\nrun = "random"\n[[bots]]\nrun = "greedy"\n'
_TIMED = f"""
matches = {MATCHES}
[rules]
players = 2
target = 1
[clock]
move_time = "100ms"
margin = "10ms"
bank = "0s"
[[bots]]
entrant = "late"
[[bots]]
entrant = "punctual"
"""


def rulings():
    """The late bot's first turns that were ruled late, and the punctual one's turns and faults."""
    with scratch() as folder, Server(folder) as server:
        admin, log = server.admin, folder / "bots.log"
        for name in (*_THINKING_S, "twin"):
            variables = server.variables(admin.add_entrant(name).token)
            server.run([sys.executable, "-m", __spec__.name, name], log=log, cwd=".", **variables)
        wait_until(lambda: all(entrant.online for entrant in admin.entrants()))
        load = admin.create_tournament(_FULL_SPEED, file_name="load", start=True).id
        wait_until(lambda: admin.tournament(load).matches)
        for _ in range(2):
            server.run([sys.executable, "-c", _BUSY_LOOP], log=log)
        events = {"late": _TIMED, "punctual": _TIMED.replace('"late"', '"twin"')}
        ids = [admin.create_tournament(text, file_name=name).id for name, text in events.items()]
        for id_ in ids:
            admin.start(id_)
            for _ in admin.watch(id_):
                pass
        assert admin.cancel(load).state == "cancelled"
        late, punctual = (list(admin.records(id_)) for id_ in ids)
    faults = [(r.seats[fault.seat], fault) for r in late + punctual for fault in r.faults]
    at_once = sum(name == "late" and fault.move < 2 for name, fault in faults)
    turns = sum(len(deal.think_us) for record in punctual for deal in record.deals)
    return at_once, turns, sum(name != "late" for name, _ in faults)


if __name__ == "__main__":
    if sys.argv[1:]:
        seconds = _THINKING_S.get(sys.argv[1], _THINKING_S["punctual"])
        sedma.run(lambda turn: time.sleep(seconds) or turn.legal_moves[0])
    else:
        print("{} first turns ruled late; {} punctual turns with {} faults".format(*rulings()))
