"""`sedma analyse`: its speed, whether it finds bad bots and bugs, and how strong its judge is."""

import argparse
import json
import statistics

from sedma_referee.analysis.judge import SAMPLES, distinct_moves, judge
from sedma_referee.house import expert, greedy, random
from sedma_referee.rules import Deal
from tests.analysis.planted import BUGS, played_deal, total_of
from tests.benchmarks.measuring import measure, scratch


def speed(_options):
    with scratch() as folder:
        measure("match", "expert", "greedy", "--matches", 2, "--seed", 1, cwd=folder)
        run = measure("analyse", "--matches", 1, "--json", cwd=folder)
    deals = json.loads(run.output)["deals"]
    print(
        f"a match to 10, of {deals} deals: {run.seconds:.1f} s, {run.cpu_s:.1f} s of processor time"
        " (target: about 10 s on two cores)"
    )


def ranking(options):
    means = []
    for bot in (random, greedy, expert):
        total = total_of(bot.choose, options.deals, SAMPLES)
        means.append(total.mean_loss)
        name = bot.__name__.rpartition(".")[2]
        print(f"{name}: mean loss {total.mean_loss:.3f} ± {total.margin:.3f}, {total.moves} moves")
    assert means == sorted(means, reverse=True)


def bugs(options):
    for bot, kind in BUGS.items():
        kinds = [each.kind for each in total_of(bot, options.deals, SAMPLES).kinds]
        print(f"{bot.__name__}: {kind} is kind {kinds.index(kind) + 1} of {len(kinds)}")
        assert kind in kinds[:3]


def judges_choice(turn):
    moves = distinct_moves(turn)
    return judge(turn, only=[]).best if len(moves) > 1 else moves[0]


def lead_of_side_0(played):
    deal = Deal(played.rules, played.deck)
    for move in played.moves:
        deal.play(move)
    return deal.game_points[0] - deal.game_points[1]


def strength(options):
    """The judge plays its best move, on both sides of each deck."""
    legs, leads = ((judges_choice, expert.choose), (expert.choose, judges_choice)), []
    for label in map(str, range(options.pairs)):
        first, second = (lead_of_side_0(played_deal(*sides, label)) for sides in legs)
        leads.append((first - second) / 2)
    mean, margin = statistics.mean(leads), 1.96 * statistics.stdev(leads) / len(leads) ** 0.5
    print(f"the judge against expert: {mean:+.2f} ± {margin:.2f} game points a deal")


def main():
    parts = {part.__name__: part for part in (speed, ranking, bugs, strength)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"any of: {' '.join(parts)}")
    parser.add_argument("--deals", type=int, default=40, help="for each bot that is judged")
    parser.add_argument("--pairs", type=int, default=200, help="of deals, for the strength")
    options = parser.parse_args()
    for name in options.only or ("speed", "ranking", "bugs"):
        parts[name](options)


if __name__ == "__main__":
    main()
