import itertools
import pickle

import numpy as np
import pytest

from sedma_referee.rules import DECK, STOP, Deal, IllegalMoveError, Rules
from sedma_referee.training import MOVES, DealBatch

EVERY_OPTION = [
    Rules(players, turning=turning, sevens=sevens)
    for players, turning, sevens in itertools.product(
        (2, 4), ("always", "when_beaten"), ("equal", "supreme")
    )
]


def shuffled(count, rng):
    return rng.permuted(np.tile(np.arange(32, dtype=np.uint8), (count, 1)), axis=1)


def mask(cards):
    return sum(1 << DECK.index(card) for card in cards)


def state_of_deal(deal):
    players, tricks = deal.rules.players, [*deal.earlier_tricks, deal.trick]
    plays = [(place % players, c) for t in tricks for place, c in enumerate(t.cards, t.leader)]
    return {
        "hands": [mask(hand) for hand in deal.hands],
        "played": [mask(c for by, c in plays if by == seat) for seat in range(players)],
        "won": [
            mask(c for t in deal.earlier_tricks if t.holder % 2 == side for c in t.cards)
            for side in (0, 1)
        ],
        "trick_cards": mask(deal.trick_cards),
        "led_rank": mask(card for card in DECK if card.rank is deal.trick.rank),
        "playable": mask(deal.playable()),
        "legal_mask": [move in legal for legal in [deal.legal_moves()] for move in MOVES],
        "stock_size": len(deal.stock),
        "points": deal.points,
        "game_points": list(deal.game_points),
    } | {name: getattr(deal, name) for name in ("seat", "leader", "holder", "may_stop", "is_over")}


def assert_same(batch, deals, but=()):
    states = [state_of_deal(deal) for deal in deals]
    for name in states[0].keys() - but:
        assert getattr(batch, name).tolist() == [state[name] for state in states], name
    for moves, deal in zip(batch.moves.tolist(), deals, strict=True):
        assert [MOVES[i] for i in moves] == deal.moves + [STOP] * (len(moves) - len(deal.moves))


@pytest.mark.parametrize("rules", EVERY_OPTION, ids=str)
def test_every_step_agrees_with_deal(rules):
    rng = np.random.default_rng(1)
    decks, leaders = shuffled(40, rng), rng.integers(rules.players, size=40)
    # One seat gets all the sevens, which makes long tricks and one-sided deals.
    for deck in decks[:10]:
        others = [card for card in deck if card > 3]
        for seven in range(4):
            others.insert(seven * rules.players, seven)
        deck[:] = others
    batch = DealBatch(rules, decks, leaders)
    deals = [
        Deal(rules, [DECK[i] for i in deck], int(n)) for deck, n in zip(decks, leaders, strict=True)
    ]
    while not batch.is_over.all():
        assert_same(batch, deals)
        moves = batch.random_moves(rng).astype(int)
        moves[:10] = batch.legal_mask[:10].argmax(axis=1)
        moves[batch.is_over] = -7
        batch.play(moves)
        for deal, move in zip(deals, moves, strict=True):
            if not deal.is_over:
                deal.play(MOVES[move])
    assert_same(batch, deals)


def test_game_points_agree_with_deal_when_a_side_takes_nothing():
    rng, rules = np.random.default_rng(2), Rules()
    decks = shuffled(2000, rng)
    batch = DealBatch(rules, decks)
    while not batch.is_over.all():
        batch.play(batch.random_moves(rng))
    for result in ([1, 0], [2, 0], [3, 0], [0, 1], [0, 2], [0, 3]):
        row = batch.game_points.tolist().index(result)
        deal = Deal(rules, [DECK[i] for i in decks[row]])
        for move in batch.moves[row]:
            if not deal.is_over:
                deal.play(MOVES[move])
        assert list(deal.game_points) == result


@pytest.mark.parametrize("rules", EVERY_OPTION, ids=str)
def test_samples_differ_only_in_unseen_cards_and_play_on(rules):
    rng = np.random.default_rng(3)
    deal = Deal(rules, [DECK[i] for i in shuffled(1, rng)[0]], 1)
    while not deal.is_over:
        batch = DealBatch.sample(deal.view(deal.seat), 2, rng)
        assert_same(batch, [deal, deal], but={"hands"})
        assert np.bitwise_count(batch.hands).tolist() == [list(map(len, deal.hands))] * 2
        if len(deal.moves) % 7 == 0:
            while not batch.is_over.all():
                batch.play(batch.random_moves(rng))
            assert batch.won.sum(axis=1).tolist() == [mask(DECK)] * 2
        deal.play(deal.legal_moves()[rng.integers(len(deal.legal_moves()))])


def test_samples_place_each_unseen_card_evenly():
    deal = Deal(Rules(), DECK)
    hands = DealBatch.sample(deal.view(0), 70_000, np.random.default_rng(4)).hands
    for card in set(DECK) - set(deal.hands[0]):
        counts = (hands[:, 1:] & mask([card]) != 0).sum(axis=0)
        assert 9600 < counts.min() <= counts.max() < 10_400


def test_random_moves_are_equally_likely():
    batch = DealBatch(Rules(players=2), np.tile(np.arange(32), (6000, 1)))
    for move in (4, 5):
        batch.play(np.full(6000, move))
    moves, counts = np.unique(batch.random_moves(np.random.default_rng(5)), return_counts=True)
    assert [str(MOVES[move]) for move in moves] == ["7C", "7H", "8H", "stop"]
    assert 1380 < counts.min() <= counts.max() < 1620


def test_taken_deals_are_copies():
    rng = np.random.default_rng(6)
    batch = DealBatch(Rules(), shuffled(3, rng))
    batch.play(batch.random_moves(rng))
    before, twin = pickle.dumps(batch), batch.take([2, 2, 0])
    assert twin.hands.tolist() == batch.hands[[2, 2, 0]].tolist()
    while not twin.is_over.all():
        twin.play(twin.legal_mask.argmax(axis=1))
    assert twin.moves[0].tolist() == twin.moves[1].tolist()
    assert pickle.dumps(batch) == before


@pytest.mark.parametrize("move", [1, 32, 33, -1, 256])
def test_an_illegal_move_names_its_deal_and_changes_nothing(move):
    batch = DealBatch(Rules(), np.tile(np.arange(32), (3, 1)))
    before = pickle.dumps(batch)
    with pytest.raises(IllegalMoveError, match=rf"deal 1: seat 0 may not play {move}\b.* 4 \(8C\)"):
        batch.play([0, move, 0])
    assert pickle.dumps(batch) == before


def test_wrong_arrays_are_refused():
    decks = np.tile(np.arange(32), (2, 1))
    for wrong in (decks[0], decks[:, :31], decks / 1):
        with pytest.raises(ValueError, match=r"shape \(N, 32\)"):
            DealBatch(Rules(), wrong)
    for first in (1, 32, 256, -256):
        with pytest.raises(ValueError, match="deck 1 must hold each"):
            DealBatch(Rules(), [decks[0], [first, *decks[1, 1:]]])
    with pytest.raises(ValueError, match="no seat 2"):
        DealBatch(Rules(players=2), decks, 2)
    for moves in (0, [0], [0.0, 0.0]):
        with pytest.raises(ValueError, match="moves must be 2 whole numbers"):
            DealBatch(Rules(), decks).play(moves)
