"""Notes from the Rust and C++ kits. Given an argument, their rules programs are bots with notes."""

import grpc
import pytest

from tests.kit.projects import BUILD_S
from tests.kit.scripted_referee import turn

pytestmark = [pytest.mark.xdist_group("starters"), pytest.mark.timeout(BUILD_S + 300)]


def notes(stream, *turns):
    stream.send(*turns)
    return [action.note for action in stream.read().actions]


@pytest.mark.parametrize("name", ["rust", "cpp"])
def test_a_note_goes_with_its_own_move_only_and_outlives_a_link(rules_program, referee, name):
    referee.start(*rules_program(name), "bot")
    stream = referee.accept()
    assert notes(stream, turn(1), turn(3), turn(2)) == ["král", "", "ž" * 200]

    stream.end(grpc.StatusCode.UNAVAILABLE)
    # A new answer for table 3 would have no note.
    assert notes(referee.accept(), turn(1, table=3), turn(4)) == ["král", ""]


def test_a_cpp_note_that_is_not_utf_8_does_not_spoil_the_frame(rules_program, referee):
    referee.start(*rules_program("cpp"), "bot")
    assert notes(referee.accept(), turn(9)) == ["?|??|???|????|♥🂡|??"]
