"""What a table tells each seat: the right bytes, and no hidden card."""

import random
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedma import STOP, Card, Rules
from sedma.v1 import play_pb2
from sedma.v1.play_pb2 import Notice, PlayResponse
from sedma_referee.rules import DECK, shuffle
from sedma_referee.table import Fault, FaultKind, wire
from tests.table.playing import (
    ALL_OPTIONS,
    CLOCK,
    SECRET,
    TABLE_IDS,
    new_table,
    play_on,
    random_moves,
    turn_of,
)


def trick_message(trick):
    return play_pb2.Trick(**trick._asdict())


def expected_turn(table, turn_id):
    match = table.match
    view = match.deal.view(match.deal.seat)
    return play_pb2.Turn(
        id=turn_id,
        table=TABLE_IDS[view.seat],
        seat=view.seat,
        hand=view.hand,
        playable=view.playable,
        may_stop=view.may_stop,
        time_left_ms=CLOCK.move_time_ms + CLOCK.bank_ms,
        seed=turn_of(table).seed,
        rules=asdict(match.rules),
        clock=asdict(CLOCK),
        trick=trick_message(view.trick),
        deal=match.deal_number,
        earlier_tricks=map(trick_message, view.earlier_tricks),
        points=view.points,
        score=match.score,
        stock_size=view.stock_size,
    )


def assert_frame(data, **fields):
    assert PlayResponse.FromString(data).SerializeToString() == (
        PlayResponse(**fields).SerializeToString()
    )


def play_and_compare(table, moves):
    for turn_id, move in enumerate(moves, start=2**31 - 100_000):
        assert_frame(table.turn(turn_id), turns=[expected_turn(table, turn_id)])
        deal, number = table.match.deal, table.match.deal_number
        assert table.play(move, 10) == deal.is_over
        if deal.is_over:
            ended = play_pb2.DealEnded(
                deal=number,
                tricks=map(trick_message, deal.earlier_tricks),
                points=deal.points,
                game_points=deal.game_points,
                score=table.match.score,
            )
            for table_id, notice in zip(table.table_ids, table.deal_notices, strict=True):
                assert_frame(notice, notices=[Notice(table=table_id, deal_ended=ended)])
    ended = play_pb2.MatchEnded(winner=table.match.winner, score=table.match.score)
    for seat, table_id in enumerate(table.table_ids):
        assert_frame(table.final_notices(seat), notices=[Notice(table=table_id, match_ended=ended)])


@pytest.mark.parametrize("rules", ALL_OPTIONS, ids=str)
def test_every_turn_and_notice_is_the_message_that_protobuf_builds(rules):
    for seed in range(8):
        table = new_table(rules, label=str(seed))
        play_and_compare(table, random_moves(table, seed))


def test_numbers_of_more_than_one_byte():
    table = new_table(Rules(players=2, target=130))
    play_and_compare(table, random_moves(table))
    assert table.match.deal_number > 127


def test_the_longest_trick_in_bytes():
    """The leader turns with every seven, and the others have the kings and aces, of two bytes."""
    sevens, large = list(DECK[:4]), list(DECK[-12:])
    top = [card for n in range(4) for card in (sevens[n], *large[3 * n : 3 * n + 3])]
    table = new_table(Rules(target=1), decks=lambda _: top + list(DECK[4:-12]))
    deal = table.match.deal
    play_and_compare(table, iter(lambda: None if deal.is_over else deal.legal_moves()[0], None))
    assert len(deal.earlier_tricks[0].cards) == 16


def test_a_card_can_be_cut_out_of_any_list():
    for card in Card:
        for first in Card:
            for second in Card:
                both = wire.cards([first, second])
                assert both.count(wire.CARD[card]) == [first, second].count(card)


@given(st.sampled_from(ALL_OPTIONS), st.integers(0, 10**6), st.integers(0, 31))
def test_a_turn_is_the_same_when_the_cards_that_its_seat_cannot_see_are_redealt(rules, seed, most):
    table = play_on(new_table(rules, label=str(seed)), seed, most)
    deal = table.match.deal
    seen = {*deal.hands[deal.seat], *deal.moves} - {STOP}
    deck = shuffle(SECRET, str(seed), 0)
    unseen = [card for card in deck if card not in seen]
    random.Random(seed).shuffle(unseen)
    other_deck = [card if card in seen else unseen.pop() for card in deck]

    other = new_table(rules, label=str(seed), decks=lambda _: other_deck)
    times = [iter(each) for each in table.think_us_by_seat]
    for move in deal.moves:
        other.play(move, next(times[other.match.deal.seat]))

    assert other.turn(5) == table.turn(5)


def test_only_the_offender_gets_the_explanation_of_a_fault():
    table = play_on(new_table(), most=1)
    table.forfeit(Fault(FaultKind.ILLEGAL_MOVE, "bob played AS, which he lacks.", "AS"), 500)
    for seat, table_id in enumerate(TABLE_IDS):
        explanation = "bob played AS, which he lacks." if seat == 1 else ""
        ruled = play_pb2.FaultRuled(seat=1, kind="illegal_move", explanation=explanation)
        ended = play_pb2.MatchEnded(winner=0, score=[0, 0], forfeit=True)
        notices = [Notice(table=table_id, fault=ruled), Notice(table=table_id, match_ended=ended)]
        assert_frame(table.final_notices(seat), notices=notices)
