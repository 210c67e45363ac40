"""What is worked out from a record: its states, its turns, its outcome and its text."""

from dataclasses import replace

import pytest

from sedma import STOP, Card, Rules
from sedma_referee.errors import InputError, NotFoundError
from sedma_referee.ratings import Think
from sedma_referee.records import (
    outcome,
    read_records,
    render_replay,
    replay_deals,
    turn_at,
    turns,
)
from sedma_referee.records.outcomes import think_us_by_seat
from sedma_referee.table import Fault, FaultKind
from tests.records.samples import FORMAT_1, forfeited, never_begun, played, revealed
from tests.table.playing import ALL_OPTIONS, CLOCK, new_table, play_on, random_moves, turn_of


@pytest.mark.parametrize("rules", ALL_OPTIONS, ids=str)
def test_a_walk_accounts_for_every_card_and_point(rules):
    record = played(rules)
    deals = list(replay_deals(record))
    for deal, entry in zip(deals, record.deals, strict=True):
        steps = deal.steps
        assert [step.before for step in steps] == [deal.start] + [s.after for s in steps[:-1]]
        assert " ".join(str(step.move) for step in steps) == entry.moves
        assert [step.think_us for step in steps] == entry.think_us
        assert [step.finished.holder for step in steps if step.finished] == entry.trick_winners
        assert sum(step.trick_points for step in steps) == 90
        assert deal.end.is_over and list(deal.end.points) == entry.points
        for step in steps:
            hands = [[card for card in hand if card != step.move] for hand in step.before.hands]
            after = [(*hand, *drawn) for hand, drawn in zip(hands, step.drawn, strict=True)]
            assert tuple(after) == step.after.hands
            assert step.before.stock_size - step.after.stock_size == sum(map(len, step.drawn))
            assert step.move is STOP or step.move in step.before.hands[step.seat]
        extra_circuits = 32 // rules.players - len(entry.trick_winners)
        assert sum(step.turns_trick for step in steps) == extra_circuits
    assert list(deals[-1].score) == record.score
    assert list(replay_deals(record, 1)) == [deals[1]]


def test_a_walk_ends_at_the_fault():
    record = forfeited(50, Rules())
    first, last = replay_deals(record)
    assert (first.fault, last.fault) == (None, record.faults[0])
    assert (last.end.seat, len(last.steps)) == (last.fault.seat, last.fault.move)
    assert list(replay_deals(never_begun())) == list(turns(never_begun())) == []


@pytest.mark.parametrize("rules", ALL_OPTIONS, ids=str)
def test_turns_are_those_that_were_sent(rules):
    table = new_table(replace(rules, target=10), replace(CLOCK, increment_ms=3))
    sent = []

    def note(move):
        turn = turn_of(table)
        turn.table = turn.seat + 1
        sent.append((turn.deal, len(table.match.deal.moves), turn, move))

    for number, move in enumerate(random_moves(table, most=100)):
        note(move)
        table.play(move, 1777 * number)
    note(None)
    table.forfeit(Fault(FaultKind.CRASH, "It crashed."), 5)
    record = revealed(table)

    assert list(turns(record)) == sent
    assert len({turn.time_left_ms for _, _, turn, _ in sent}) > 20
    for deal, number, turn, _ in sent[::25]:
        assert turn_at(record, deal, number) == turn


def test_turns_of_a_record_with_only_the_required_fields():
    record = played()
    full = list(turns(record))
    record.ClearField("shuffle")
    record.ClearField("clock")
    for entry in record.deals:
        entry.ClearField("think_us")
    for bare, whole in zip(turns(record), full, strict=True):
        assert (bare.turn.seed, bare.turn.clock.unlimited) == (0, True)
        assert (bare.turn.hand, bare.move) == (whole.turn.hand, whole.move)
    assert think_us_by_seat(record) == [[]] * 4
    assert not any(" ms" in line for line in render_replay(record))


def test_places_that_a_match_lacks():
    record = played(Rules(target=1))
    with pytest.raises(NotFoundError, match="no deal 1: its deals are 0 to 0"):
        render_replay(record, deal=1)
    with pytest.raises(NotFoundError, match="no deal -1"):
        turn_at(record, -1, 0)
    with pytest.raises(NotFoundError, match="no move 99"):
        turn_at(record, 0, 99)
    with pytest.raises(NotFoundError, match="it never began"):
        replay_deals(never_begun(), 0)


@pytest.mark.parametrize(
    "use",
    [
        replay_deals,
        turns,
        render_replay,
        lambda r: turn_at(r, 0, 0),
        lambda r: render_replay(played(), r),
    ],
)
def test_a_false_record_is_refused_at_once(use):
    record = played()
    record.deals[1].moves = "stop"
    with pytest.raises(InputError, match="match match-0 does not verify: deal 1, move 0"):
        use(record)


def test_the_outcome_of_a_match_that_was_played_out():
    table = play_on(new_table())
    result = outcome(table.record, [[1, 5], [], [], [2]])
    assert (result.seats, result.winner) == (("ann", "bob", "ann", "bob"), table.winner)
    assert (result.score, result.offender, result.fault) == (table.match.score, None, "")
    assert result.think == (Think(2, 6, 5), Think(0, 0, 0), Think(0, 0, 0), Think(1, 2, 2))
    assert think_us_by_seat(table.record) == table.think_us_by_seat


@pytest.mark.parametrize("used_us", [None, 1_200_000])
@pytest.mark.parametrize("moves", [60, 61])
def test_a_forfeit_is_lost_by_0_to_the_target(moves, used_us):
    table = play_on(new_table(Rules()), most=moves)
    seat = table.match.deal.seat
    table.forfeit(Fault(FaultKind.TIMEOUT, "Too slow."), used_us)
    result = outcome(table.record, table.think_us_by_seat)
    assert (result.score[seat % 2], result.score[1 - seat % 2]) == (0, 10)
    assert (result.winner, result.offender, result.fault) == (1 - seat % 2, seat, "timeout")
    assert think_us_by_seat(table.record) == table.think_us_by_seat


def test_a_replay_shows_every_move_and_every_fault():
    record = played()
    rows = [line.partition("|")[2] for line in render_replay(record)]
    moves = [word for row in rows for word in row.split() if word in {*map(str, Card), "stop"}]
    assert sorted(moves) == sorted(word for deal in record.deals for word in deal.moves.split())
    for made in range(45):
        record = forfeited(made, Rules())
        (row,) = [line for line in render_replay(record) if line.endswith("fault: timeout")]
        assert row.split()[0] == str(record.faults[0].seat)
    assert "Fault of bob (seat 1) before the first deal: no_show" in render_replay(never_begun())


def test_one_deal_of_both_legs():
    first, second = list(read_records(FORMAT_1))[:2]
    lines = list(render_replay(first, second, deal=1))
    assert [line for line in lines if line.startswith("Deal")] == ["Deal 1", "Deal 1"]
    assert [line for line in lines if line.startswith("Match")] == [
        f"Match {first.id}: ann against bob",
        f"Match {second.id}: bob against ann",
    ]
    short = list(render_replay(first, never_begun(), deal=1))
    assert short[-1] == "The other leg ended before deal 1."


def test_no_text_of_a_record_reaches_the_terminal_raw():
    evil = "\x1b[2J\nx\u202e"
    record = forfeited(9, fault=Fault(FaultKind.RESIGN, evil, evil))
    record.id = record.started_at = record.void_reason = record.faults[0].kind = evil
    record.seats[:] = record.disqualified[:] = [evil + name for name in "abcd"]
    record.voided = True
    lines = list(render_replay(record))
    assert all(line.isprintable() for line in lines)
    assert r"  Sent: \x1b[2J\nx\u202e" in lines
