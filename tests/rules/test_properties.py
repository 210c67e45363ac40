import random
from collections import Counter

import pytest
from hypothesis import given, settings

from sedma_referee.rules import DECK, STOP, IllegalMoveError, Rules, sample_deal
from tests.rules.positions import all_cards, random_deals, state, states


@given(random_deals)
def test_a_deal_has_90_points_and_one_winner(deals):
    assert sum(deals[-1].points) == 90
    assert sorted(deals[-1].game_points) in ([0, 1], [0, 2], [0, 3])


@given(random_deals)
def test_no_card_is_lost_and_hands_are_equal_after_each_circuit(deals):
    for deal in deals:
        assert all_cards(deal) == list(DECK)
        sizes = {len(hand) for hand in deal.hands}
        if deal.seat == deal.leader:
            assert len(sizes) == 1
        if deal.stock and not deal.trick_cards:
            assert sizes == {4}


@settings(max_examples=15)
@given(random_deals)
def test_just_the_legal_moves_are_accepted(deals):
    for deal in deals:
        for move in (*DECK, STOP):
            if move in deal.legal_moves():
                deal.copy().play(move)
            else:
                with pytest.raises(IllegalMoveError):
                    deal.play(move)


@given(random_deals)
def test_a_view_is_the_same_when_the_unseen_cards_are_redealt(deals):
    rng = random.Random(0)
    for deal in deals:
        seat = rng.randrange(deal.rules.players)
        twin = deal.redealt(seat, rng)
        assert twin.view(seat) == deal.view(seat)
        assert all_cards(twin) == list(DECK)
        assert list(map(len, twin.hands)) == list(map(len, deal.hands))


@given(random_deals)
def test_a_sample_differs_from_the_true_deal_only_in_the_unseen_cards(deals):
    rng = random.Random(0)
    for deal in deals:
        seat = rng.choice([deal.seat, rng.randrange(deal.rules.players)])
        sample = sample_deal(deal.view(seat), rng)
        assert sample.view(seat) == deal.view(seat)
        assert all_cards(sample) == list(DECK)
        assert list(map(len, sample.hands)) == list(map(len, deal.hands))
        sample.hands, sample.stock = deal.hands, deal.stock
        # What took the last trick is left over until the next lead.
        unused = {} if deal.trick_cards else {"_takes": None}
        assert state(sample) | unused == state(deal) | unused


@pytest.mark.parametrize(
    "sample",
    [lambda deal, rng: sample_deal(deal.view(1), rng), lambda deal, rng: deal.redealt(1, rng)],
)
def test_each_unseen_card_is_equally_likely_in_each_place(sample):
    deal, rng = next(states(Rules(), 0)), random.Random(0)
    samples = [sample(deal, rng) for _ in range(2800)]
    for place in (lambda d: d.hands[0][0], lambda d: d.hands[3][3], lambda d: d.stock[0]):
        counts = Counter(map(place, samples))
        assert set(counts) == set(DECK) - set(deal.hands[1])
        assert 60 < min(counts.values()) <= max(counts.values()) < 140
