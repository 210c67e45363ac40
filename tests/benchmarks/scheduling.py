"""The CPU time of planning and standings in large fields: python -m tests.benchmarks.scheduling"""

import time
from random import Random

from sedma_referee.formats import Pairing, Played, Stage, Stages, next_ladder_pairing
from sedma_referee.formats.model import pairing_key
from sedma_referee.ratings import Tally
from tests.formats.organiser import Organiser


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def report(title, organiser):
    stages = Stages(*organiser.state)
    planning, ranking = seconds(stages.plan), seconds(stages.standings)
    print(f"{title}: plan {planning:.3f} s, standings {ranking:.3f} s")


def swiss(count, rounds):
    organiser = Organiser([Stage("swiss", 2, rounds)], count)
    slowest = 0
    for _ in range(rounds):
        slowest = max(slowest, seconds(Stages(*organiser.state).plan))
        organiser.play_round()
    print(f"Swiss of {count}: the slowest of {rounds} rounds is paired in {slowest:.3f} s")
    report(f"Swiss of {count}, at the end", organiser)


def ladder(count, pairings):
    stage, random = Stage("ladder", 2), Random(1)
    organiser = Organiser([stage], count)
    for number in range(1, pairings + 1):
        key, names = pairing_key(0, number, 1), tuple(random.sample(organiser.entrants, 2))
        organiser.stored[key] = Played(Pairing(key, 0, number, names, 2), Tally(names))
        organiser.play(key)
    title = f"Ladder of {count} with {pairings} pairings"
    report(title, organiser)
    pairing = seconds(next_ladder_pairing, stage, organiser.state[2], organiser.entrants)
    print(f"{title}: next pairing {pairing:.3f} s")


def main():
    Organiser([Stage("swiss", 2)], 4).finish().lines()  # Imports the libraries.
    report("Round robin of 60", Organiser([Stage("round_robin", 2)], 60).finish())
    swiss(500, 9)
    swiss(501, 30)
    swiss(1000, 10)
    ladder(200, 20_000)


if __name__ == "__main__":
    main()
