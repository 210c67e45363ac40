"""A Swiss event over TLS, through cut connections and two kills of its server."""

import random
import sys
import threading
import time
from collections import Counter

from tests.server.proxy import Proxy
from tests.server.remote_bots import begin, faults, finished
from tests.support import Server, sedma, wait_until

BOT = """
import time
import sedma

def choose(turn):
    time.sleep(0.003)
    return turn.playable[0] if turn.playable else sedma.STOP

sedma.run(choose, max_tables=2)
"""
ROUNDS, MATCHES = 3, 8
IN_ALL = ROUNDS * 4 * MATCHES
CUTS_IN_EACH_LIFE = 8


def cut_until(server, proxy, dice, id_, matches):
    """The cuts are spread over the matches, so that there are as many on a slow machine."""
    first = server.admin.tournament(id_).matches
    for cut in range(CUTS_IN_EACH_LIFE):
        due = first + (matches - first) * cut / CUTS_IN_EACH_LIFE
        wait_until(lambda due=due: server.admin.tournament(id_).matches >= due)
        time.sleep(dice.uniform(0, 0.05))
        wait_until(lambda: proxy.cut(dice))


def test_every_match_is_stored_once_and_nobody_is_blamed(tmp_path):
    dice = random.Random(7)
    with Server(tmp_path, tls=True) as server, Proxy(server.address) as proxy:
        field = [server.admin.add_entrant(f"bot {number}") for number in range(8)]
        logs = [tmp_path / f"{entrant.name}.log" for entrant in field]
        for entrant, log in zip(field, logs, strict=True):
            variables = server.variables(entrant.token) | {"SEDMA_ADDRESS": proxy.address}
            server.run([sys.executable, "-c", BOT], log=log, **variables)
        swiss = f'format = "swiss"\nrounds = {ROUNDS}'
        id_ = begin(server, *field, top=swiss, players=4, matches=MATCHES)
        shown, watch = set(), server.client().watch(id_)
        watched = [next(watch)]
        watcher = threading.Thread(target=lambda: watched.extend(watch))
        watcher.start()

        for matches in (IN_ALL * 0.25, IN_ALL * 0.6):
            cut_until(server, proxy, dice, id_, matches)
            shown |= {record.id for record in server.admin.records(id_)}
            assert len(shown) < IN_ALL
            server.kill()
            server.start()
            server.admin = server.client(server.admin_token)
        cut_until(server, proxy, dice, id_, IN_ALL)

        records = finished(server, id_)
        assert faults(records) == []
        assert list(Counter(record.pairing for record in records).values()) == [MATCHES] * 12
        assert shown < {record.id for record in records}
        assert len({record.deals[0].deck for record in records}) == IN_ALL
        assert any("_" in record.shuffle.label for record in records), "no match was interrupted"
        assert sum(log.read_text().count("connected to") for log in logs) > 8 * 3
        watcher.join(60)
        assert watched[-1].state == "finished"
        sedma("export", id_, "-o", "records.jsonl", cwd=tmp_path)
        assert f"Verified {IN_ALL} matches" in sedma("verify", "records.jsonl", cwd=tmp_path).stdout
        assert "Traceback" not in server.log
