"""Long ladders in the schema of release 0.1.0, written quickly and with no bot."""

import contextlib
import hashlib
import json
import sqlite3
import zlib
from pathlib import Path
from random import Random

from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from sedma import Rules
from sedma.v1.records_pb2 import BotRecord, MatchRecord
from sedma_referee import store
from sedma_referee.ratings import expected_score
from tests.table.playing import SECRET
from tests.web.filling import samples

RULES = Rules(players=2, target=1)
TIME = "2026-01-01T00:00:00.000Z"


def digest_of(name, version):
    return hashlib.sha256(f"{name} {version}".encode()).hexdigest()


def write_ladder(data, pairings, hosted, remote=(), upload_every=0):
    """Store a paused ladder. With `upload_every`, the hosted entrants take turns to upload."""
    data.mkdir()
    with create_engine(f"sqlite:///{data}/sedma.db").connect() as connection:
        connection.exec_driver_sql("PRAGMA page_size = 16384")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(store.__file__).with_name("migrations")))
        command.upgrade(config, "0001")
        connection.commit()
    modes = dict.fromkeys(hosted, "hosted") | dict.fromkeys(remote, "remote")
    event = {
        "name": "Ladder",
        "stages": [{"format": "ladder", "matches": 2, "challengers": []}],
        "entries": [{"name": name, "mode": mode, "source": name} for name, mode in modes.items()],
        "rules": {"players": RULES.players, "target": RULES.target},
        "clock": {"move_time_ms": 600_000},
        "sprt": None,
        "everyone": None,
    }
    origin = {"request": "", "asked": json.dumps(event), "warnings": []}
    with contextlib.closing(sqlite3.connect(data / "sedma.db")) as connection, connection:
        connection.execute(
            "INSERT INTO tournaments VALUES "
            "(1, 'ladder', 'Ladder', 'served', 'paused', ?, ?, 0, ?, '', NULL, '{}', ?, 0, 0, 0, "
            "?, ?, '')",
            (json.dumps(event), SECRET, json.dumps(origin), pairings + 1, TIME, TIME),
        )
        chance, versions = Random(0), dict.fromkeys(hosted, 1)
        elo = {name: chance.gauss(0, 150) for name in modes}
        digests = {name: digest_of(name, 1) for name in hosted}
        for number in range(1, pairings + 1):
            if upload_every and number % upload_every == 0:
                name = hosted[(number // upload_every - 1) % len(hosted)]
                versions[name] += 1
                digests[name] = digest_of(name, versions[name])
                elo[name] += chance.gauss(20, 80)
            two = chance.sample(list(modes), 2)
            won = [chance.random() < expected_score(elo[two[0]] - elo[two[1]]) for _ in "ab"]
            bots = [BotRecord(mode=modes[name], digest=digests.get(name, "")) for name in two]
            _insert_pairing(connection, number, two, bots, won)


def _insert_pairing(connection, number, two, bots, won):
    key, wins = f"r{number}-p1", sum(won)
    legs = [samples(RULES)[False, leg if won[leg] else 1 - leg].record for leg in (0, 1)]
    scores = [samples(RULES)[False, each.winner].outcome.score for each in legs]
    lead = scores[0][0] - scores[0][1] + scores[1][1] - scores[1][0]
    sums = ((wins, lead), (2 - wins, -lead))
    totals = [[each, 2 - each, 0, points, 32, 9000, 400, {}] for each, points in sums]
    tally = [1, 2, [int(wins == each) for each in range(3)], [0, 0], totals]
    think = [[0] * 8 + [10, 22]] * 2
    connection.execute(
        "INSERT INTO pairings VALUES (?, 1, ?, ?, 0, ?, '', ?, 2, ?, ?, 0, 0, ?, '', '')",
        (number, number, key, number, *map(json.dumps, (two, tally, think)), SECRET),
    )
    for leg, step in enumerate((1, -1)):
        record, stem = MatchRecord(), f"ladder.{key}.0"
        record.CopyFrom(legs[leg])
        record.id, record.other_leg = stem + "ab"[leg], stem + "ba"[leg]
        record.tournament, record.pairing, record.seats[:] = "ladder", key, two[::step]
        del record.bots[:]
        record.bots.extend(bots[::step])
        connection.execute(
            "INSERT INTO matches VALUES (NULL, ?, 1, ?, 0, ?, NULL, ?)",
            (record.id, number, leg, zlib.compress(record.SerializeToString(), 1)),
        )
