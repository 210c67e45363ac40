"""Each function yields rows of the table: what, measured, target, and whether it is met."""

import importlib.util
import json
from functools import partial

from tests.benchmarks import acpc, fairness, ping_pong, playouts
from tests.benchmarks.measuring import measure, medians, scratch

_INSTANT = ("random", "random", "--matches")


def _match(*arguments):
    with scratch() as folder:
        run = measure("match", *arguments, "--json", cwd=folder)
    result = json.loads(run.output)
    assert not any(line["forfeits"] for line in result["standings"])
    return run, result["decisions"]


def _rate(*arguments):
    run, decisions = _match(*arguments)
    return decisions / run.seconds


def _against(what, ours, theirs, wanted):
    return what, f"{ours:,.0f}/s, {ours / theirs:.2f}×", f"{wanted}×", ours / theirs >= wanted


def throughput(options):
    ours, what = partial(_rate, *_INSTANT, 4000), "match random random --matches 4000"
    if options.acpc is None:
        yield what, f"{medians(options.rounds, ours)[0]:,.0f}/s", "1.5× ACPC, not given", None
        return
    rate, peer = medians(options.rounds, ours, partial(acpc.decisions_a_second, options.acpc))
    yield "ACPC dealer, two matches at once", f"{peer:,.0f}/s", "", None
    yield _against(what, rate, peer, 1.5)


def one_table(options):
    ours = partial(_rate, *_INSTANT, 200, "--max-tables", 1)
    rate, bare = medians(options.rounds, ours, ping_pong.round_trips_a_second)
    yield "bare grpcio ping-pong", f"{bare:,.0f}/s", "", None
    yield _against("the same with --matches 200 --max-tables 1", rate, bare, 0.8)


def concurrency(options):
    bots = ("expert", "expert", "--matches", 20, "--seed", 1, "--concurrency")
    two, one = medians(options.rounds, partial(_rate, *bots, 2), partial(_rate, *bots, 1))
    yield "expert against expert, concurrency 1", f"{one:,.0f}/s", "", None
    yield _against("the same, concurrency 2", two, one, 1.7)


def rules(options):
    what = "random play-outs of the rules"
    if importlib.util.find_spec("pyspiel") is None:
        (rate,) = medians(options.rounds, playouts.sedma_moves_a_second)
        yield what, f"{rate:,.0f}/s", "330,000/s (no OpenSpiel)", rate >= 330_000
        return
    both = playouts.sedma_moves_a_second, playouts.euchre_moves_a_second
    rate, peer = medians(options.rounds, *both)
    yield "OpenSpiel's euchre", f"{peer:,.0f}/s", "", None
    yield _against(what, rate, peer, 1)


def start_up(options):
    with scratch() as folder:
        (helped,) = medians(3 * options.rounds, lambda: measure("--help", cwd=folder).seconds)
    (played,) = medians(options.rounds, lambda: _match(*_INSTANT, 2)[0].seconds)
    yield "--help", f"{helped:.2f} s", "0.3 s", helped <= 0.3
    yield "match random random --matches 2", f"{played:.2f} s", "3 s", played <= 3


def scale(options):
    with scratch() as small, scratch() as large:
        few = measure("match", *_INSTANT, 1000, cwd=small)
        many = measure("match", *_INSTANT, 10_000, cwd=large)
        times, grown = many.seconds / few.seconds, many.peak_mb / few.peak_mb
        yield "10,000 matches against 1,000: time", f"{times:.1f}×", "11×", times <= 11
        memory = f"{many.peak_mb:.0f} MB, {grown:.2f}×"
        yield (
            "the referee's peak memory",
            memory,
            "300 MB, 1.2×",
            grown <= 1.2 and many.peak_mb < 300,
        )
        for command in (("export", "-o", "all.jsonl"), ("verify", "all.jsonl")):
            less, more = measure(*command, cwd=small), measure(*command, cwd=large)
            with (large / "all.jsonl").open() as file:
                deals = sum(line.count('"deck"') for line in file)
            rate, grown = deals / more.seconds, more.peak_mb / less.peak_mb
            measured = f"{rate:,.0f} deals/s, memory {grown:.2f}×"
            yield command[0], measured, "3,000/s, constant", rate >= 3000 and grown <= 1.2
        size = sum(path.stat().st_size for path in large.glob("*/sedma.db*")) / deals
    yield "stored size", f"{size:.0f} bytes a deal", "400", size < 400


def fair_clock(options):
    turns, timeouts, excess = fairness.overcharge()
    yield f"timeouts in {turns:,} punctual turns, under load", str(timeouts), "0", not timeouts
    error = fairness.percentile_99(excess)
    yield "their charged time's error, 99th percentile", f"{error:.1f} ms", "10 ms", error <= 10


ALL = (throughput, one_table, concurrency, rules, start_up, scale, fair_clock)
