"""Interval coverage and SPRT error rates in simulation: python -m tests.benchmarks.error_rates"""

from sedma_referee.ratings import Sprt
from tests.ratings import sequential, simulation

LUCKS = (-0.5, 0, 0.5, 0.9)
FIELDS = {
    "ratings of 2, 200 pairs": (simulation.sides(2), 200, 4000),
    "round robin of 8, 30 pairs a pairing": (simulation.sides(8), 30, 1000),
    "round robin of 30, 7 pairs a pairing": (simulation.sides(30), 7, 200),
    "individual seating of 8, 30 pairs a table": (simulation.individual(8), 30, 1000),
}
RUNS = 2000
WINS = (
    ((0, 10), 0.5),
    ((0, 30), 0),
    ((0, 30), 0.5),
    ((0, 30), 0.9),
    ((400, 450), 0),
)
POINTS = (
    ("unrelated", {"lead": 0, "alike": 0}, 0.03),
    ("unrelated", {"lead": 0, "alike": 0}, 0.3),
    ("alike in 70% of deals", {"lead": 0, "alike": 0.7}, 0.03),
    ("alike in 97%", {"lead": 0.03, "alike": 0.97}, 0.03),
    ("identical", {"lead": 0, "alike": 1}, 0.03),
    ("identical, but one forfeits 4% of matches", {"lead": 0, "alike": 1, "crashes": 0.04}, 0.03),
    ("lopsided, 1.1 game points a deal apart", {"lead": 1.1, "alike": 0}, 0.03),
    ("alike in 70%, target 1", {"lead": 0, "alike": 0.7, "target": 1}, 0.03),
)


def rates(false_h1, false_h0, length):
    return f"{false_h1:.1%}", f"{false_h0:.1%}", f"{length:.0f}"


def row(title, cells):
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main():
    row("luck", map(str, LUCKS))
    shares = (simulation.difference_coverage(200, luck, 20_000) for luck in LUCKS)
    row("match, 200 pairs", (f"{share:.1%}" for share in shares))
    for title, (tables, pairs, runs) in FIELDS.items():
        shares = (simulation.rating_coverage(tables, pairs, luck, runs) for luck in LUCKS)
        row(title, (f"{share:.1%}" for share in shares))
    print("\n| `--sprt` | luck | false H1 | false H0 | mean pairs |")
    for bounds, luck in WINS:
        (false, length0), (true, length1) = (
            sequential.sprt_runs(Sprt(*bounds), simulation.pair_chances(truth, luck), RUNS)
            for truth in bounds
        )
        row("{} {}".format(*bounds), (str(luck), *rates(false, 1 - true, (length0 + length1) / 2)))
    for bounds in ((0, 10), (-10, 0)):
        accepted, length = sequential.sprt_runs(Sprt(*bounds), [0, 1, 0], 1)
        errors = (f"{accepted:.1%}", "") if bounds[0] == 0 else ("", f"{1 - accepted:.1%}")
        row("{} {}".format(*bounds), ("identical bots", *errors, f"{length:.0f}"))
    print("\n| bots | `--sprt-points` apart by | false H1 | false H0 | mean pairs |")
    for title, bots, gap in POINTS:
        errors = sequential.points_errors(sequential.deal_pairs(**bots), gap, RUNS)
        row(title, (str(gap), *rates(*errors)))


if __name__ == "__main__":
    main()
