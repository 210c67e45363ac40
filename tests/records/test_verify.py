"""The verifier accepts what a table records, and finds any one lie."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedma import STOP, Card, Rules
from sedma_referee.records import replay_deals, to_json_line, turns, verify_file, verify_record
from sedma_referee.rules import DECK, commitment
from tests.records.samples import as_dict, forfeited, never_begun, played, write_lines
from tests.table.playing import ALL_OPTIONS


def problems(record):
    return [str(mismatch) for mismatch in verify_record(record)]


@pytest.mark.parametrize("rules", ALL_OPTIONS, ids=str)
def test_true_records_verify(rules):
    for seed in range(20):
        assert problems(played(rules, seed)) == []


def test_a_forfeit_at_any_move_verifies():
    for moves in range(90):
        assert problems(forfeited(moves, Rules())) == []
    assert problems(never_begun()) == []


@pytest.mark.parametrize("rules", [Rules(4, 2), Rules(2, 2, "when_beaten", "supreme")], ids=str)
def test_any_one_illegal_move_is_found(rules):
    record = played(rules)
    for deal, number, turn, _ in list(turns(record)):
        entry = record.deals[deal]
        true = entry.moves
        words = true.split()
        for move in {*Card, STOP} - {*turn.playable, STOP if turn.may_stop else None}:
            words[number] = str(move)
            entry.moves = " ".join(words)
            assert [(each.deal, each.move) for each in verify_record(record)] == [(deal, number)]
        entry.moves = true


def test_any_one_wrong_trick_winner_is_found_at_the_end_of_its_trick():
    record = played()
    for deal in list(replay_deals(record)):
        winners = record.deals[deal.number].trick_winners
        for step in (step for step in deal.steps if step.finished):
            trick, true = step.trick_number, step.finished.holder
            for winners[trick] in {0, 1, 2, 3, 4} - {true}:
                assert problems(record) == [
                    f"deal {deal.number}, move {step.number}: "
                    f"seat {true} won trick {trick}, not seat {winners[trick]}"
                ]
            winners[trick] = true


@pytest.mark.parametrize("name", ["points", "game_points"])
@pytest.mark.parametrize("record", [played(), forfeited(50, Rules())], ids=["played", "forfeited"])
def test_any_one_wrong_figure_of_a_deal_is_found(record, name):
    for number, entry in enumerate(record.deals):
        for side in (0, 1):
            getattr(entry, name)[side] += 1
            (mismatch,) = verify_record(record)
            assert mismatch.deal == number and mismatch.problem.startswith(f"{name} should be")
            getattr(entry, name)[side] -= 1


def swap_top_cards(record):
    """Seat 0 gets the same hand in another order, so only the secret can tell."""
    deck = record.deals[0].deck.split()
    deck[0], deck[4] = deck[4], deck[0]
    record.deals[0].deck = " ".join(deck)


def setting(pick, name, value):
    return lambda record: setattr(pick(record), name, value(getattr(pick(record), name)))


def of_match(name, value):
    return setting(lambda record: record, name, value)


def of_deal(name, value):
    return setting(lambda record: record.deals[1], name, value)


def of_fault(name, value):
    return setting(lambda record: record.faults[0], name, value)


def of_shuffle(name, value):
    return setting(lambda record: record.shuffle, name, value)


LIES = [
    (of_match("winner", lambda side: 1 - side), "winner should be"),
    (of_match("format", lambda _: 0), "format is 0"),
    (lambda record: record.score.reverse(), "score should be"),
    (lambda record: record.score.append(0), "score should be"),
    (lambda record: record.seats.pop(), "seats has 3 names for 4 players"),
    (lambda record: record.ClearField("rules"), "players must be 2 or 4"),
    (lambda record: record.rules.ClearField("sevens"), "sevens must be"),
    (lambda record: record.deals.pop(), "short of the target of 3"),
    (lambda record: record.ClearField("deals"), "stops at 0 to 0"),
    (lambda record: record.deals.append(record.deals[0]), "the match was already over"),
    (lambda record: record.faults.add(kind="crash"), "forfeit is false"),
    (of_match("forfeit", lambda _: True), "a forfeit has one fault, not 0"),
    (lambda record: record.deals[1].trick_winners.pop(), "deal 1: trick_winners should be"),
    (lambda record: record.deals[1].think_us.pop(), "deal 1: think_us has"),
    (of_deal("leader", lambda _: 9), "deal 1: leader should be 1, not 9"),
    (of_deal("moves", lambda moves: moves + " stop"), "stop comes after the last trick"),
    (of_deal("moves", lambda moves: moves + " KH"), "KH comes after the last trick"),
    (of_deal("moves", lambda moves: moves[:-3]), "is still to move"),
    (of_deal("moves", lambda moves: "10H" + moves[2:]), "deal 1, move 0: '10H' is not a card"),
    (of_deal("deck", lambda deck: deck.replace("AS", "KH")), "lacks AS and has KH too many"),
    (of_deal("deck", lambda deck: deck + " joker"), "has JOKER too many"),
    (of_deal("deck", lambda _: ""), "lacks 7C 7D"),
    (swap_top_cards, "deal 0: the deck is not the one that the secret and the label give"),
    (of_shuffle("label", lambda label: label + "x"), "the deck is not the one"),
    (of_shuffle("commitment", lambda _: commitment(b"other")), "not the SHA-256 of the secret"),
    (of_shuffle("secret", lambda _: "42"), "not 64 hexadecimal digits"),
]
LIES_OF_FORFEITS = [
    (of_match("winner", lambda side: 1 - side), "winner should be"),
    (of_match("forfeit", lambda _: False), "is still to move"),
    (of_fault("seat", lambda seat: (seat + 2) % 4), "the seat at fault should be"),
    (of_fault("move", lambda move: move + 1), "the fault's deal and move should be"),
    (lambda record: record.score.reverse(), "score should be"),
    (lambda record: record.deals.pop(), "deal 0: a forfeit's last deal is unfinished"),
    (lambda record: record.faults.add(), "one fault, not 2"),
]


@pytest.mark.parametrize(
    ("record", "lie", "problem"),
    [(played(), *each) for each in LIES]
    + [(forfeited(50, Rules()), *each) for each in LIES_OF_FORFEITS]
    + [(never_begun(), of_fault("seat", lambda _: 5), "no such seat")]
    + [(never_begun(), of_match("winner", lambda _: 1), "winner should be 0, not 1")],
)
def test_lies(record, lie, problem):
    record = copy.deepcopy(record)
    lie(record)
    assert problem in "\n".join(problems(record))


def test_without_the_secret_any_deck_will_do():
    record = played()
    swap_top_cards(record)
    record.shuffle.secret = ""
    assert problems(record) == []


def test_a_newer_kind_of_fault_is_accepted():
    record = forfeited(3)
    record.faults[0].kind = "collusion"
    assert problems(record) == []


def test_a_file_gets_a_verdict_for_each_line(tmp_path):
    true, false = played(seed=1), played(seed=2)
    false.shuffle.secret = ""
    false.deals[1].moves = "stop " + false.deals[1].moves
    first, second = verify_file(write_lines(tmp_path, to_json_line(true), "", to_json_line(false)))
    assert (first.line, first.id, first.deals) == (1, "match-1", len(true.deals))
    assert (first.mismatches, first.decks_checked) == ([], True)
    assert (second.line, second.id, second.decks_checked) == (3, "match-2", False)
    assert str(second.mismatches[0]).startswith("deal 1, move 0: seat 1 must lead a card")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list) and key != "think_us":
            yield from places(value[key])


ODD_VALUES = [None, True, -1, 0, 5, 1e99, "", "x", "\x1b[2J", [], [[]], [7], {}, {"a": 1}]


def test_no_value_in_any_place_breaks_the_verifier(tmp_path):
    fields = as_dict(forfeited(50, Rules()))
    lines = []
    for holder, key in list(places(fields)):
        true = holder[key]
        for holder[key] in ODD_VALUES:
            lines.append(copy.deepcopy(fields))
        holder[key] = true
    verdicts = list(verify_file(write_lines(tmp_path, *lines)))
    assert len(verdicts) == len(lines)
    assert all(str(each).isprintable() for verdict in verdicts for each in verdict.mismatches)


@given(st.permutations(DECK))
def test_another_deck_does_not_fit_the_moves(deck):
    record = played(Rules(target=1))
    record.shuffle.secret = ""
    record.deals[0].deck = " ".join(map(str, deck))
    assert [mismatch.deal for mismatch in verify_record(record)] == [0]
