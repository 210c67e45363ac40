"""The release's entrants gain groups, and its store an audit log."""

import contextlib
import json
import sqlite3

from sedma_referee.operations import Access
from sedma_referee.operations.local_store import open_store
from sedma_referee.store import Database, accounts
from tests.compatibility.promises import released


def test_tokens_still_work_and_a_column_becomes_the_group(folder):
    details = {"Třída": "4", "Group": "4. B", "Číslo": "7"}
    with contextlib.closing(sqlite3.connect(folder / "sedma-data/sedma.db")) as old, old:
        old.execute("UPDATE accounts SET details = ? WHERE name = 'bob'", [json.dumps(details)])
    access, tokens = Access(), json.loads(released("tokens.json"))
    with Database(folder / "sedma-data") as database, database.reading() as connection:
        access.set_accounts(accounts.everyone(connection), [])
        group = accounts.roster(connection, "4. b")
    assert [each.name for each in group] == ["bob"]
    assert accounts.roster_columns(group) == list(details)
    for name in tokens.keys() - {"admin"}:
        assert access.admit(tokens[name], "Play").name == name


def test_a_local_ruling_is_logged(folder):
    with open_store(folder / "sedma-data") as store:
        key = next(store.pairings("finished")).key
        store.void("finished", key, "a power cut")
        (entry,) = store.audit_log()
    assert (entry.role, entry.operation, entry.tournament) == ("local", "VoidPairing", "finished")
    assert entry.details == f"reason: a power cut; pairing: {key}"
