import pytest

from sedma import Clock, Rules, Turn
from sedma.v1.play_pb2 import PlayResponse
from sedma_referee.house import greedy
from sedma_referee.rules import secret_from_seed
from sedma_referee.table import Fault, FaultKind, Table


@pytest.fixture
def refereed():
    """Plays greedy at the referee's own table, and gives the record and each turn with its move."""

    def play(rules=None, resign_after=None):
        rules, secret, made = rules or Rules(target=4), secret_from_seed("42"), []
        table = Table(rules, Clock(), secret, "a", range(1, rules.players + 1))
        while table.winner is None and len(made) != resign_after:
            turn = Turn(PlayResponse.FromString(table.turn(len(made) + 1)).turns[0])
            made.append((turn, greedy.choose(turn)))
            table.play(made[-1][1], 0)
        if table.winner is None:
            table.forfeit(Fault(FaultKind.RESIGN, "gave up"), 0)
        record = table.record
        record.id, record.shuffle.secret = "1", secret.hex()
        record.seats.extend(["even", "odd"] * (rules.players // 2))
        return record, made

    return play
