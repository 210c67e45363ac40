"""Play, and those who follow it, through cut connections and kills of the server."""

import os
import random
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from tests.rpc.proxy import Proxy
from tests.rpc.remote_bots import begin, faults, finished, presence
from tests.support import PATIENCE_S, SEDMA, Server, python_command, sedma, wait_until

BOT = """
import os
import time
import sedma

def choose(turn):
    time.sleep(0.003)
    while time.time() > os.path.getmtime(os.environ["LEAVE"]):
        time.sleep(0.01)
    return turn.playable[0] if turn.playable else sedma.STOP

sedma.run(choose, max_tables=2)
"""
ROUNDS, MATCHES = 3, 8
IN_ALL = ROUNDS * 4 * MATCHES
CUTS_IN_EACH_LIFE = 8


def let_play(server, seconds):
    """Bots move only until the time on a file, so that they cannot run ahead of a slow test."""
    until = time.time() + seconds
    os.utime(server.folder / "leave", (until, until))


def bot_variables(server, entrant):
    (server.folder / "leave").touch()
    return server.variables(entrant.token) | {"LEAVE": server.folder / "leave"}


def cut_until(server, proxy, dice, id_, matches):
    """The cuts are spread over the matches, so that there are as many on a slow machine."""
    first = server.admin.tournament(id_).matches
    for cut in range(CUTS_IN_EACH_LIFE):
        due = first + (matches - first) * cut / CUTS_IN_EACH_LIFE
        wait_until(
            lambda due=due: server.admin.tournament(id_).matches >= due or let_play(server, 0.15)
        )
        time.sleep(dice.uniform(0, 0.05))
        wait_until(lambda: proxy.cut(dice) or let_play(server, 0.02))


def test_every_match_is_stored_once_and_nobody_is_blamed(tmp_path):
    dice = random.Random(7)
    with Server(tmp_path, tls=True) as server, Proxy(server.address) as proxy:
        field = [server.admin.add_entrant(f"bot {number}") for number in range(8)]
        logs = [tmp_path / f"{entrant.name}.log" for entrant in field]
        for entrant, log in zip(field, logs, strict=True):
            variables = bot_variables(server, entrant) | {"SEDMA_ADDRESS": proxy.address}
            server.run([sys.executable, "-c", BOT], log=log, **variables)
        wait_until(lambda: all(each.online for each in server.admin.entrants()))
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
        let_play(server, 3600)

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


def test_a_practice_a_watch_and_a_stream_of_records_outlast_a_kill(tmp_path, connect):
    with ThreadPoolExecutor() as threads, Server(tmp_path) as server:
        ann, bob, cat = map(server.admin.add_entrant, ("ann", "bob", "cat"))
        flags = ("--players", 2, "--target", 1, "--matches", 2, "--move-time", "60s")
        command, log = [*SEDMA, "practice", python_command("-c", BOT), *flags], tmp_path / "log"
        practice = server.run(command, log=log, **bot_variables(server, cat))
        wait_until(lambda: presence(server, cat).tables)
        connect(server, ann, max_tables=2), connect(server, bob).welcomed()
        connect(server, bob, held=True).welcomed()
        id_, public = begin(server, ann, bob), server.client()
        records, watch = public.records(id_, follow=True), public.watch(id_)
        first_record, first_state = next(records), next(watch)
        later_records, later_states = threads.submit(list, records), threads.submit(list, watch)

        server.kill()
        let_play(server, 3600)
        server.start()
        server.admin = server.client(server.admin_token)
        connect(server, ann), connect(server, bob)
        stored = [record.id for record in finished(server, id_)]
        assert [each.id for each in (first_record, *later_records.result(PATIENCE_S))] == stored
        states = [first_state, *later_states.result(PATIENCE_S)]
        assert all(one.revision < other.revision for one, other in pairwise(states))
        assert states[-1].state == "finished"
        assert practice.wait(PATIENCE_S) == 0, log.read_text()
        assert faults(finished(server, "practice-1")) == []


def test_nobody_loses_on_time_for_a_link_that_the_servers_stall_broke(tmp_path, connect):
    with Server(tmp_path) as server:
        ann, bob = map(server.admin.add_entrant, ("ann", "bob"))
        first = connect(server, ann, held=True).welcomed()
        connect(server, bob).welcomed()
        id_ = begin(server, ann, bob, clock='move_time = "2s"\nbank = 0')
        wait_until(lambda: first.turns)
        server.process.send_signal(signal.SIGSTOP)
        first.close()
        time.sleep(1.5)
        server.process.send_signal(signal.SIGCONT)
        time.sleep(3)  # The bot's back-off, which is longer than its clock.
        connect(server, ann, instance=first.instance)
        assert faults(finished(server, id_)) == []
