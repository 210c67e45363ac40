import asyncio
from unittest.mock import Mock

from sedma.v1 import entrants_pb2 as pb
from sedma_referee.operations import ADMIN, Access
from sedma_referee.operations.entrants import EntrantOperations
from sedma_referee.store import Database, accounts, tournaments
from sedma_referee.store.tournaments import State
from tests.operations.test_bot_logs import EVENT, start


def test_a_damaged_event_stops_no_import(tmp_path):
    ann = pb.Entrant(name="ann", details=[{"column": "class", "value": "5B"}])
    with Database(tmp_path, create=True) as database:
        with database.writing() as connection:
            accounts.add(connection, "ann", {"class": "4B"})
            for name, event in (("whole", EVENT), ("broken", EVENT[1:])):
                start(connection, name, event)
                tournaments.set_state(connection, tournaments.get(connection, name), State.FINISHED)
        entrants = EntrantOperations(database, Access(), Mock())
        asyncio.run(entrants.import_entrants(ADMIN, pb.ImportEntrantsRequest(entrants=[ann])))
        with database.reading() as connection:
            assert accounts.get(connection, "ann").details == {"class": "5B"}
            assert tournaments.get(connection, "whole").origin.roster == {"ann": {"class": "4B"}}
