import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

import sedma
from sedma import STOP, Rules
from sedma_referee.house import greedy
from sedma_referee.records import to_json_line
from sedma_referee.rules import IllegalMoveError, sample_deal, secret_from_seed
from sedma_referee.training import InputError, LocalMatch, Outcome, examples, read_examples
from tests.rules.positions import EVERY_RULES


@pytest.mark.parametrize("rules", EVERY_RULES, ids=str)
def test_a_local_match_gives_the_turns_of_the_referee(refereed, rules):
    rules = replace(rules, target=4)
    record, made = refereed(rules)
    match, points = LocalMatch(rules, seed="42", label="a"), []
    for turn, move in made:
        assert match.turn().message.SerializeToString() == turn.message.SerializeToString()
        assert sample_deal(turn, random.Random(0)).view(turn.seat) == match.deal().view(turn.seat)
        if deal := match.play(move):
            points.append(deal.points)
    assert points == [list(deal.points) for deal in record.deals]
    assert (match.winner, list(match.score)) == (record.winner, list(record.score))
    with pytest.raises(ValueError, match="the match is over"):
        match.turn()


def test_the_seed_may_be_the_secret_itself(refereed):
    record, _ = refereed()
    match = LocalMatch(Rules(target=4), seed=secret_from_seed("42"), label="a")
    assert match.play_out(greedy.choose, greedy.choose) == record.winner
    assert list(match.score) == list(record.score)


def test_a_number_is_refused_as_a_seed():
    with pytest.raises(TypeError, match=r"seed=str\(42\)"):
        LocalMatch(seed=42)


@pytest.mark.parametrize(("move", "hint"), [("KH", "Card.parse"), (133, r"Card\(number\)")])
def test_what_is_no_move_is_refused_as_the_kit_would(move, hint):
    with pytest.raises(TypeError, match=hint):
        LocalMatch(seed="1").play(move)


def test_neither_an_illegal_move_nor_a_copy_of_the_deal_changes_the_match():
    match = LocalMatch(seed="42")
    before = match.turn()
    with pytest.raises(IllegalMoveError):
        match.play(STOP)
    match.deal().play(before.playable[0])
    assert match.turn().message == before.message


def test_a_record_gives_each_turn_with_its_move_and_outcome(refereed):
    record, made = refereed()
    for (turn, action, outcome), (sent, move) in zip(
        examples(to_json_line(record)), made, strict=True
    ):
        turn.message.id = sent.id
        assert (turn.message, action) == (sent.message, move)
        deal, order = record.deals[turn.deal], -1 if turn.side else 1
        assert outcome == Outcome(
            entrant=("even", "odd")[turn.side],
            points=tuple(deal.points)[::order],
            game_points=tuple(deal.game_points)[::order],
            score=tuple(record.score)[::order],
            won=record.winner == turn.side,
            forfeit=False,
        )


def test_a_deal_cut_short_by_a_forfeit_has_no_points(refereed):
    record, _ = refereed(resign_after=50)
    found = list(examples(to_json_line(record)))
    first, last = found[0].outcome, found[-1].outcome
    assert (len(found), sum(first.points), first.forfeit) == (50, 90, True)
    assert (last.points, last.game_points) == (None, None)


def test_a_false_record_is_refused(refereed):
    record, _ = refereed()
    record.winner = 1 - record.winner
    with pytest.raises(InputError, match="does not verify"):
        examples(to_json_line(record))


def test_a_file_is_read_as_windows_saves_it_until_a_bad_line(refereed, tmp_path):
    record, made = refereed()
    line, path, found = to_json_line(record).strip(), tmp_path / "games.jsonl", []
    path.write_text(f"{line}\n\n{line}\nnonsense\n", encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(InputError, match="line 4: the line is not JSON"):
        found.extend(read_examples(path))
    assert [example.action for example in found] == [move for _, move in made] * 2


def python_blocks(page):
    text = (Path(__file__).parents[2] / "docs/reference" / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", ["search.md", "training.md", "rules.md"])
def test_the_examples_in_the_docs_run(page, refereed, tmp_path, monkeypatch):
    (tmp_path / "games.jsonl").write_text(to_json_line(refereed()[0]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        sedma, "run", lambda bot: LocalMatch(Rules(target=1), seed="").play_out(bot, bot)
    )
    assert python_blocks(page)
    for block in python_blocks(page):
        exec(block, {})
