"""The CPU time of planning and standings in large fields: python -m tests.benchmarks.scheduling"""

import time

from sedma_referee.formats import Stage, Stages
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


def main():
    Organiser([Stage("swiss", 2)], 4).finish().lines()  # Imports the libraries.
    report("Round robin of 60", Organiser([Stage("round_robin", 2)], 60).finish())
    swiss(500, 9)
    swiss(501, 30)
    swiss(1000, 10)


if __name__ == "__main__":
    main()
