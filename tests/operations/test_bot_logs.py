import pytest

from sedma_referee.errors import DamagedStoreError, NotFoundError
from sedma_referee.events.event import Entry, Event
from sedma_referee.events.mode import Mode
from sedma_referee.formats import Stage
from sedma_referee.operations.bot_logs import newest_tournament
from sedma_referee.store import Database, tournaments
from sedma_referee.store.origins import RequestOrigin
from sedma_referee.store.tournaments import Kind, State

ENTRIES = tuple(Entry(name, Mode.HOSTED, name) for name in ("ann", "bob"))
EVENT = Event("Cup", (Stage("round_robin", 2),), ENTRIES).to_json()


def start(connection, name, event):
    origin = RequestOrigin(request="", asked=event, warnings=())
    row = tournaments.create(
        connection, name, name=name, kind=Kind.SERVED, event=event, secret=bytes(32), origin=origin
    )
    tournaments.set_state(connection, row, State.RUNNING)


def test_a_damaged_event_hides_no_logs_of_another_tournament(tmp_path):
    with Database(tmp_path, create=True) as database, database.writing() as connection:
        start(connection, "whole", EVENT)
        with pytest.raises(NotFoundError, match="no upload of eve"):
            newest_tournament(connection, "eve")
        start(connection, "broken", EVENT[1:])
        assert newest_tournament(connection, "ann") == "whole"
        with pytest.raises(DamagedStoreError, match="the event of broken is damaged"):
            newest_tournament(connection, "eve")
