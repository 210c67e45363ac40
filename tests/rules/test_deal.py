import copy

import pytest

from sedma_referee.rules import (
    DECK,
    STOP,
    Card,
    Deal,
    IllegalMoveError,
    Rules,
    Trick,
    UnreadableMoveError,
    parse_move,
)
from tests.rules.positions import cards, dealt, play, state, states


def test_cards_are_dealt_one_at_a_time_from_the_leader():
    deal = Deal(Rules(), DECK, leader=1)
    assert deal.hands[1] == cards("7C 8C 9C TC")
    assert deal.hands[0] == cards("7S 8S 9S TS")
    assert (deal.seat, deal.stock) == (1, list(DECK[16:]))


def test_two_players_leave_a_stock_of_24():
    deal = Deal(Rules(players=2), DECK)
    assert deal.hands == [cards("7C 7H 8C 8H"), cards("7D 7S 8D 8S")]
    assert deal.stock == list(DECK[8:])


@pytest.mark.parametrize("deck", [DECK[1:], (*DECK, DECK[0]), (DECK[1], *DECK[1:])])
def test_a_deck_needs_each_card_once(deck):
    with pytest.raises(ValueError, match="each of the 32 cards once"):
        Deal(Rules(), deck)


def test_the_leader_must_be_a_seat():
    with pytest.raises(ValueError, match="no seat 2 among 2 players"):
        Deal(Rules(players=2), DECK, leader=2)


@pytest.mark.parametrize(
    "option", [{"players": 3}, {"target": 0}, {"target": 1001}, {"turning": "x"}, {"sevens": "x"}]
)
def test_a_wrong_option_is_named(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} must be"):
        Rules(**option)


@pytest.mark.parametrize(
    ("circuit", "equal", "supreme"),
    [
        ("KH AH 9H 8H", 0, 0),
        ("KH KS 9H 8H", 1, 1),
        ("KH KS 9H KC", 3, 3),
        ("KH KS 7H 8H", 2, 2),
        ("KH 7H KS 9H", 2, 1),
        ("KH 7H KS 7S", 3, 3),
        ("7H AH AS KS", 0, 0),
        ("7H AH 7S AS", 2, 2),
    ],
)
def test_who_holds_a_trick(circuit, equal, supreme):
    for sevens, holder in (("equal", equal), ("supreme", supreme)):
        assert play(dealt(*circuit.split(), sevens=sevens), circuit).holder == holder


def test_a_follower_may_play_any_card():
    deal = play(dealt("KH", "KS 7H 8C AC"), "KH")
    assert deal.legal_moves() == cards("KS 7H 8C AC")


@pytest.mark.parametrize("reply", ["KS", "8C"])
def test_the_leader_may_turn_by_rank_or_seven_whether_beaten_or_not(reply):
    deal = play(dealt("KH KD 7C 9H", "KS 8C"), f"KH {reply}")
    assert deal.legal_moves() == [*cards("KD 7C"), STOP]


def test_a_leader_who_cannot_turn_is_still_asked():
    deal = play(dealt("KH 8H 8D 9H", "KS"), "KH KS")
    assert (deal.seat, deal.legal_moves()) == (0, [STOP])


def test_turning_with_a_seven_keeps_the_rank_of_the_trick():
    deal = play(dealt("KH 7C KD 9H", "KS KC"), "KH KS 7C KC")
    assert (deal.holder, deal.playable()) == (1, cards("KD"))


def test_a_leader_without_cards_is_not_asked():
    deal = play(dealt("KH KD 7C 7D", "AC AD TC 8C"), "KH AC KD AD 7C TC 7D 8C")
    assert deal.earlier_tricks == [Trick(0, tuple(cards("KH AC KD AD 7C TC 7D 8C")), 0)]
    assert (deal.points, deal.may_stop) == ([30, 0], False)


@pytest.mark.parametrize(
    ("circuit", "asked"), [("KH 8C 9C JC", False), ("KH 8C KS JC", False), ("KH KS 9C JC", True)]
)
def test_when_beaten_asks_only_if_the_other_side_holds_the_trick(circuit, asked):
    deal = play(dealt(*circuit.split(), turning="when_beaten"), circuit)
    assert (deal.may_stop, len(deal.earlier_tricks)) == (asked, 0 if asked else 1)


def test_under_supreme_sevens_the_rank_still_turns_but_no_longer_takes():
    deal = play(dealt("KH KD", "7C 8C", sevens="supreme"), "KH 7C KD 8C")
    assert (deal.holder, len(deal.trick_cards)) == (1, 4)


def test_a_supreme_seven_counts_only_in_its_own_trick():
    deal = play(dealt("KH 9D", "7C 9C", sevens="supreme"), "KH 7C stop 9C 9D")
    assert deal.holder == 0


def test_the_winner_scores_draws_first_and_leads():
    deal = dealt("AH AD 8C 8D", "AS AC 9C 9D", stock="JC JD JH JS")
    play(deal, "AH AS AD AC")
    assert deal.hands == [cards("8C 8D"), cards("9C 9D")]
    deal.play(STOP)
    assert deal.hands == [cards("8C 8D JD JS"), cards("9C 9D JC JH")]
    assert (deal.points, deal.seat, deal.game_points) == ([0, 40], 1, (0, 0))


def test_the_last_trick_is_worth_ten_more():
    *_, deal = states(Rules(), 1)
    won = [sum(t.points for t in deal.earlier_tricks if t.holder % 2 == side) for side in (0, 1)]
    won[deal.earlier_tricks[-1].holder % 2] += 10
    assert deal.points == won


@pytest.mark.parametrize(
    ("points", "winners", "game_points"),
    [
        ([50, 40], [0, 1], (1, 0)),
        ([10, 80], [0, 1], (0, 1)),
        ([90, 0], [0, 3], (2, 0)),
        ([0, 90], [2, 1], (0, 2)),
        ([90, 0], [0, 2], (3, 0)),
        ([0, 90], [1, 3], (0, 3)),
    ],
)
def test_game_points(points, winners, game_points):
    *_, deal = states(Rules(), 1)
    deal.points, deal.earlier_tricks = points, [Trick(0, (), seat) for seat in winners]
    assert deal.game_points == game_points


@pytest.mark.parametrize(
    ("before", "move", "reason"),
    [
        ("", "AS", "AS is not in the hand of seat 0"),
        ("", "stop", "seat 0 must lead a card: only the leader may stop, and only after a circuit"),
        ("KH", "stop", "seat 1 must play a card: only the leader may stop"),
        ("KH KS", "9H", "9H cannot turn a trick of kings"),
        ("KH KS", "KC", "KC is not in the hand of seat 0"),
    ],
)
def test_a_refused_move_says_why_and_changes_nothing(before, move, reason):
    deal = play(dealt("KH 9H 8C 8D", "KS AS"), before)
    untouched = deal.copy()
    with pytest.raises(IllegalMoveError, match=reason):
        play(deal, move)
    assert state(deal) == state(untouched)


@pytest.mark.parametrize("move", ["KH", "stop"])
def test_nothing_comes_after_the_last_trick(move):
    *_, deal = states(Rules(), 1)
    assert deal.legal_moves() == []
    with pytest.raises(IllegalMoveError, match=f"{move} comes after the last trick"):
        play(deal, move)


def test_only_the_seat_to_move_sees_what_is_playable():
    deal = play(dealt("KH KD 8C 8D", "KS"), "KH KS")
    assert (deal.view(0).playable, deal.view(0).may_stop) == ((Card.KING_DIAMONDS,), True)
    assert (deal.view(1).playable, deal.view(1).may_stop) == ((), False)


def test_a_copy_is_played_without_changing_the_original():
    deal = play(dealt("AH", "AS"), "AH")
    before = copy.deepcopy(state(deal))
    play(copy.copy(deal), "AS stop")
    assert state(deal) == before


def test_moves_are_read_in_any_case():
    assert [parse_move(text) for text in ("KH", " kh\r\n", "Stop")] == [*cards("KH KH"), STOP]


@pytest.mark.parametrize("text", ["", "10H", "HK", "KH KS"])
def test_unreadable_text_is_not_an_illegal_move(text):
    with pytest.raises(UnreadableMoveError, match=r"is not a card .* or stop"):
        parse_move(text)
