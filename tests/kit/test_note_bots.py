"""Notes in the kits. Each bot in note_bots/ attaches one at tables 2, 3 and 4."""

from functools import partial
from pathlib import Path

import pytest

from tests.kit.programs import go_program, java_program, node_program
from tests.kit.projects import BUILD_S
from tests.kit.scripted_referee import PATIENCE_S, choices, turn

pytestmark = [pytest.mark.xdist_group("starters"), pytest.mark.timeout(BUILD_S + 300)]
FOLDER = Path(__file__).parent / "note_bots"
BOTS = {
    "go": partial(go_program, FOLDER / "notes.go"),
    "java": partial(java_program, FOLDER / "Notes.java"),
    "typescript": partial(node_program, FOLDER / "notes.mjs"),
}


@pytest.mark.parametrize("name", BOTS)
def test_a_note_goes_with_its_move_alone_as_valid_text_of_at_most_200_characters(
    projects, referee, name, tmp_path
):
    process = referee.start(*BOTS[name](projects.built(name), tmp_path))
    stream = referee.accept()
    stops = [turn(id, table=table, may_stop=True) for id, table in [(6, 2), (7, 1)]]
    stream.send(*map(turn, range(1, 6)), *stops)
    reply = stream.read()

    assert choices(reply) == dict.fromkeys(range(1, 6), "KH") | {6: "stop", 7: "stop"}
    notes = {action.turn_id: action.note for action in reply.actions if action.note}
    assert notes.pop(4) in ("a\N{REPLACEMENT CHARACTER}b", "a?b")
    assert notes == {2: "saves the ♥", 3: "🂡" * 200, 6: "saves the ♥"}
    stream.end()
    assert process.wait(PATIENCE_S) == 0
