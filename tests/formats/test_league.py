from collections import Counter
from random import Random

from sedma_referee.formats import LadderResults, Meeting, Played, Stage, next_league_pairing
from sedma_referee.ratings import MatchOutcome, Tally, expected_score


def play(results, elo, pairings):
    chance, met = Random(0), Counter()
    for _ in range(pairings):
        pairing = next_league_pairing(Stage("ladder", 20), results, list(elo), results.ratings)
        one, other = names = pairing.entrants
        tally, odds = Tally(names), expected_score(elo[one] - elo[other])
        for _ in range(10):
            tally.add([MatchOutcome(names, int(chance.random() > odds), (1, 0)) for _ in "ab"])
        results = results.adding([Meeting.of(Played(pairing, tally))])
        met.update([*names, names])
    return results, met


def test_the_newest_plays_most_and_seldom_against_a_far_weaker_version():
    elo = {"broken": -800} | {f"v{number}": 20 * number for number in range(1, 6)}
    results, _ = play(LadderResults(), elo, 30)
    assert results.ratings.keys() == elo.keys()
    _, met = play(results, elo | {"new": 110}, 30)
    assert met["new"] >= 24 and met["broken"] <= 2
    assert met["new", "v5"] >= met["new", "v1"] > 0
