import random

import numpy as np
import pytest

from sedma import STOP, Card, Rules, Trick
from sedma_referee.analysis.judge import MoveValue, judge
from sedma_referee.analysis.playouts import greedy_moves
from sedma_referee.house.greedy import best_move
from sedma_referee.rules import DECK, Deal, View, parse_move
from sedma_referee.training import MOVES, DealBatch, LocalMatch

VARIANTS = [Rules(), Rules(players=2, turning="when_beaten", sevens="supreme")]


def after(moves, rules=VARIANTS[0], seed=0):
    rng = random.Random(seed)
    deal = Deal(rules, rng.sample(DECK, 32))
    for _ in range(moves):
        deal.play(rng.choice(deal.legal_moves()))
    return deal


def cards(text):
    return tuple(map(Card.parse, text.split()))


@pytest.mark.parametrize("rules", VARIANTS)
@pytest.mark.parametrize("moves", [0, 9, 22])
def test_redealing_the_unseen_cards_changes_nothing(rules, moves):
    deal = after(moves, rules)
    other = deal.redealt(deal.seat, random.Random(1))
    assert other.hands != deal.hands
    first, second = (judge(each.view(deal.seat), samples=64) for each in (deal, other))
    assert first == second and set(first.values) == set(deal.legal_moves())


def test_a_turn_a_view_and_a_part_of_the_moves_get_the_same_values():
    match = LocalMatch(seed="1")
    match.play(match.turn().playable[0])
    turn = match.turn()
    whole = judge(turn, samples=64)
    assert whole == judge(match.deal().view(turn.seat), samples=64)
    for move in turn.legal_moves:
        part = judge(turn, [move], samples=64)
        assert part.values == {each: whole.values[each] for each in (move, whole.best)}


@pytest.mark.parametrize("seat", [0, 1])
def test_leaving_three_aces_to_the_other_side_is_a_mistake(seat):
    trick = Trick(seat, cards("AC AD 8C AH"), (seat + 3) % 4)
    view = View(Rules(), seat, cards("AS 7C 7D"), cards("AS 7C 7D"), True, trick, (), (0, 0), 16)
    judgement = judge(view, samples=256)
    stop = judgement.values[STOP]
    assert judgement.best is parse_move("AS") and stop.is_mistake and stop.loss > 1
    assert stop.expected < 0 < judgement.values[judgement.best].expected


def test_cards_that_are_as_good_as_each_other_lose_nothing_on_average():
    losses = []
    for suits in ("CDHS", "DHSC", "HSCD", "SCDH", "CCCC", "DDDD", "HHHH", "SSSS"):
        hand = tuple(Card.parse(rank + suit) for rank, suit in zip("89JQ", suits, strict=True))
        view = View(Rules(), 0, hand, hand, False, Trick(0, (), 0), (), (0, 0), 16)
        values = judge(view, samples=128).values.values()
        assert not any(value.is_mistake for value in values)
        losses += [value.loss for value in values]
    assert min(losses) < 0 and abs(np.mean(losses)) < 0.08


def test_a_loss_within_the_noise_or_a_trifle_is_no_mistake():
    assert MoveValue(0, 0, loss=0.2, loss_margin=0.1).is_mistake
    assert not MoveValue(0, 0, loss=0.2, loss_margin=0.19).is_mistake
    assert not MoveValue(0, 0, loss=0.01, loss_margin=0).is_mistake


def test_a_seat_that_is_not_to_move_cannot_be_judged():
    with pytest.raises(ValueError, match="seat 1 is not to move"):
        judge(after(0).view(1))


@pytest.mark.parametrize("rules", VARIANTS)
def test_the_play_outs_nearly_always_choose_as_greedy_could(rules):
    rng, same = np.random.default_rng(0), []
    decks = rng.permuted(np.tile(np.arange(32), (20, 1)), axis=1)
    batch, deals = DealBatch(rules, decks), [Deal(rules, [DECK[i] for i in d]) for d in decks]
    while not batch.is_over.all():
        moves = greedy_moves(batch, rng.random(len(batch), np.float32))
        for deal, move in zip(deals, moves, strict=True):
            if not deal.is_over:
                hand, ours = deal.playable(), (deal.holder - deal.seat) % 2 == 0
                hands = [hand[start:] + hand[:start] for start in range(4)]
                situation = deal.trick_cards, ours, deal.may_stop, rules.sevens
                same.append(MOVES[move] in [best_move(each, *situation) for each in hands])
                deal.play(MOVES[move])
        batch.play(moves)
    assert np.mean(same) > 0.95
