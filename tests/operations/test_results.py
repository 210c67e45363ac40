import pytest

from sedma.v1 import tournaments_pb2 as pb
from sedma_referee.operations import ADMIN, PUBLIC, Caller, ResultOperations, Role
from sedma_referee.store import Database
from tests.operations.test_bot_logs import EVENT, start

STOPPED = "Play has stopped, and will be tried again: the disk is full"


@pytest.mark.parametrize(
    ("caller", "warnings"), [(ADMIN, [STOPPED]), (PUBLIC, []), (Caller(Role.ENTRANT, "ann"), [])]
)
def test_only_the_admin_is_told_that_play_has_stopped_in_a_list_too(tmp_path, caller, warnings):
    with Database(tmp_path, create=True) as database:
        with database.writing() as connection:
            start(connection, "cup", EVENT)
        reader = ResultOperations(database)
        reader.troubles["cup"] = "the disk is full"
        [listed] = reader.list_tournaments(caller, pb.ListTournamentsRequest()).tournaments
        assert listed == reader.get_tournament(caller, pb.GetTournamentRequest()).tournament
        assert listed.warnings == warnings
