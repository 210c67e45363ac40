import random
from functools import partial

import pytest

from sedma_referee.rules import (
    DECK,
    STOP,
    Deal,
    IllegalMoveError,
    Match,
    Rules,
    commitment,
    secret_from_seed,
    shuffle,
)
from tests.rules.positions import cards

SECRET = secret_from_seed("42")


def test_the_check_values():
    assert commitment(SECRET) == "01ce41ef545f9bf830a3b3f161d424e4e4f3c9ebb10eb5a305af9e327f3abb43"
    assert list(shuffle(SECRET, "example", 0)) == cards(
        "JS QC TC JD KS AS 9C 7H AD 8S 9H 9S JC AC KH JH "
        "8H 8D 7C QD 7D KC QS TH 9D 8C TS 7S QH KD AH TD"
    )


def test_secret_label_and_number_each_change_the_deck():
    decks = {
        shuffle(secret, label, number)
        for secret in (SECRET, secret_from_seed("43"))
        for label in ("a", "žluťoučký")
        for number in (0, 1)
    }
    assert len(decks) == 8
    assert all(sorted(deck) == list(DECK) for deck in decks)


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("target", [1, 10])
def test_the_lead_goes_round_until_a_side_reaches_the_target(players, target):
    rules, decks, rng = Rules(players, target), partial(shuffle, SECRET, "a"), random.Random(0)
    match, score, number = Match(rules, decks), (0, 0), 0
    while max(score) < target:
        deal = match.deal
        assert (match.winner, match.deal_number, deal.seat) == (None, number, number % players)
        assert deal.hands == Deal(rules, decks(number), deal.seat).hands
        while not deal.is_over:
            match.play(rng.choice(deal.legal_moves()))
        score = (score[0] + deal.game_points[0], score[1] + deal.game_points[1])
        number += 1
    assert match.is_over
    assert (match.score, match.winner) == (score, score.index(max(score)))
    with pytest.raises(IllegalMoveError, match="after the last trick"):
        match.play(STOP)
