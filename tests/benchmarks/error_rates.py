"""Interval coverage and SPRT error rates in simulation: python -m tests.benchmarks.error_rates"""

from sedma_referee.ratings import Sprt
from tests.ratings import simulation

LUCKS = (-0.5, 0, 0.5, 0.9)
FIELDS = {
    "ratings of 2, 200 pairs": (simulation.sides(2), 200, 4000),
    "round robin of 8, 30 pairs a pairing": (simulation.sides(8), 30, 1000),
    "round robin of 30, 7 pairs a pairing": (simulation.sides(30), 7, 200),
    "individual seating of 8, 30 pairs a table": (simulation.individual(8), 30, 1000),
}


def row(title, cells):
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main():
    row("luck", map(str, LUCKS))
    shares = (simulation.difference_coverage(200, luck, 20_000) for luck in LUCKS)
    row("match, 200 pairs", (f"{share:.1%}" for share in shares))
    for title, (tables, pairs, runs) in FIELDS.items():
        shares = (simulation.rating_coverage(tables, pairs, luck, runs) for luck in LUCKS)
        row(title, (f"{share:.1%}" for share in shares))
    print("\n| bounds | luck | false H1 | false H0 | mean pairs |")
    for elo, luck, runs in ((10, 0.5, 2000), (30, 0, 4000), (30, 0.5, 4000), (30, 0.9, 4000)):
        (false, length0), (true, length1) = (
            simulation.sprt_runs(Sprt(0, elo), simulation.pair_chances(truth, luck), runs)
            for truth in (0, elo)
        )
        length = (length0 + length1) / 2
        row(f"0 {elo}", (str(luck), f"{false:.1%}", f"{1 - true:.1%}", f"{length:.0f}"))


if __name__ == "__main__":
    main()
