import hashlib
import random

import numpy as np
import pytest

from sedma import Card
from sedma_referee.records import to_json_line
from sedma_referee.rules import DECK, Deal, Rules, secret_from_seed, shuffle
from sedma_referee.training import (
    MOVES,
    OBSERVATION_FIELDS,
    OBSERVATION_SIZE,
    DealBatch,
    LocalMatch,
    encode,
    env,
    examples,
    strategies,
)
from tests.support import ROOT, sedma
from tests.training.test_deal_batch import EVERY_OPTION


@pytest.mark.parametrize("rules", EVERY_OPTION, ids=str)
def test_a_turn_a_view_the_batch_and_the_environment_give_one_array_with_nothing_hidden(rules):
    rng, environment = random.Random(1), env(rules)
    environment.reset(seed=7)
    match = LocalMatch(rules, seed="7", label="0")
    deal = match.deal()
    batch = DealBatch(rules, [[DECK.index(c) for c in shuffle(secret_from_seed("7"), "0", 0)]])
    while not deal.is_over:
        turn = match.turn()
        expected = encode(turn)
        assert (expected.shape, expected.dtype) == ((OBSERVATION_SIZE,), np.int8)
        for other in (
            encode(deal.view(deal.seat)),
            encode(deal.redealt(deal.seat, rng).view(deal.seat)),
            encode([turn])[0],
            encode(batch)[0],
            environment.last()[0]["observation"],
        ):
            assert other.tolist() == expected.tolist()
        move = rng.choice(turn.legal_moves)
        match.play(move)
        deal.play(move)
        batch.play([MOVES.index(move)])
        environment.step(MOVES.index(move))
    assert encode(batch)[0].tolist() == encode(deal.view(deal.seat)).tolist()


def test_each_field_holds_what_the_manual_says():
    dealt = [*map(Card.parse, ["KH", "AS", "8C", "8D", "9C", "KS", "7H", "QD"])]
    deal = Deal(Rules(2, sevens="supreme"), dealt + [card for card in DECK if card not in dealt])
    for move in ("KH", "AS", "stop", "9C"):
        deal.play(next(each for each in MOVES if str(each) == move))
    observation = encode(deal.view(1))
    ones = {n: np.flatnonzero(observation[at]).tolist() for n, at in OBSERVATION_FIELDS.items()}

    def cards(text, start=0):
        return sorted(start + DECK.index(Card.parse(each)) for each in text.split())

    assert ones == {
        "legal": cards("7D 8D KS QD"),
        "hand": cards("7D 8D KS QD"),
        "trick": cards("9C"),
        "unseen": sorted(set(range(32)) - set(cards("7D 8D KS QD KH AS 9C"))),
        "won": cards("KH AS", 32),
        "played": cards("AS") + cards("KH 9C", 32),
        "led_rank": [2],
        "leader": [1],
        "holder": [1],
        "points": [9],
        "stock": list(range(22)),
        "rules": [2],
    }
    manual = (ROOT / "docs/reference/training.md").read_text("utf-8")
    for name, at in OBSERVATION_FIELDS.items():
        assert f"| `{name}` | {at.start} | {at.stop - at.start} |" in manual


def test_version_1_never_changes(refereed):
    turns = [turn for rules in EVERY_OPTION for turn, _ in refereed(rules, resign_after=30)[1]]
    assert hashlib.sha256(encode(turns, version=1)).hexdigest()[:16] == "3f281be0c95e7421"
    with pytest.raises(ValueError, match="has encoding version 1, not 2"):
        encode(turns, version=2)


def test_a_whole_deal_is_refused():
    with pytest.raises(TypeError, match=r"deal\.view\(seat\)"):
        encode(Deal(Rules(), DECK))


def test_exported_examples_are_the_encoded_turns_with_their_outcomes(refereed, tmp_path):
    played = [refereed(), refereed(resign_after=0), refereed(Rules(2), resign_after=50)]
    lines = [to_json_line(record) for record, _ in played]
    (tmp_path / "games.jsonl").write_text("\n".join(lines))
    sedma("export", "games.jsonl", "--examples", "out.npz", cwd=tmp_path)

    saved = np.load(tmp_path / "out.npz")
    made = [(number, *each) for number, (_, made) in enumerate(played) for each in made]
    outcomes = [example.outcome for line in lines for example in examples(line)]
    assert np.array_equal(saved["observations"], encode([turn for _, turn, _ in made]))
    assert saved["masks"].tolist() == [[m in t.legal_moves for m in MOVES] for _, t, _ in made]
    assert [MOVES[index] for index in saved["moves"]] == [move for *_, move in made]
    assert saved["match"].tolist() == [number for number, *_ in made]
    assert saved["entrants"][saved["entrant"]].tolist() == [each.entrant for each in outcomes]
    for name in ("points", "game_points"):
        assert saved[name].tolist() == [[*(getattr(o, name) or (0, 0))] for o in outcomes]
    for name in ("won", "forfeit"):
        assert saved[name].tolist() == [getattr(each, name) for each in outcomes]
    assert saved["version"] == 1

    before = (tmp_path / "out.npz").read_bytes()
    (tmp_path / "games.jsonl").write_text(lines[0] + "\nnonsense")
    failed = sedma("export", "games.jsonl", "--examples", "out.npz", cwd=tmp_path, status=2)
    assert "line 2" in failed.stderr
    assert (tmp_path / "out.npz").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["games.jsonl", "out.npz"]


def test_the_built_in_strategies_play_on_a_view():
    for name in strategies.__all__:
        deal = Deal(Rules(), DECK)
        while len(deal.moves) < 6:
            view = deal.view(deal.seat)
            deal.play(move := getattr(strategies, name)(view))
            assert move in view.legal_moves
