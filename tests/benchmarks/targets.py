"""Each function yields rows of the table: what, measured, target, and whether it is met."""

import importlib.util
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from tests.benchmarks import acpc, fairness, ping_pong, playouts, refunds, verdict
from tests.benchmarks.measuring import measure, medians, scratch, sedma_of

_INSTANT = ("random", "random", "--matches")
_FIRST_PLAYABLE = Path(__file__).with_name("programs") / "first_playable.c"


def _match(*arguments, python=sys.executable):
    with scratch() as folder:
        run = measure("match", *arguments, "--json", cwd=folder, python=python)
    result = json.loads(run.output)
    assert not any(line["forfeits"] for line in result["standings"])
    return run, result["decisions"]


def _rate(*arguments, python=sys.executable):
    run, decisions = _match(*arguments, python=python)
    return decisions / run.seconds


def _against(what, ours, theirs, wanted):
    return what, f"{ours:,.0f}/s, {ours / theirs:.2f}×", f"{wanted}×", ours / theirs >= wanted


def _beside_release(options, measurement, *others):
    """The medians of `measurement` here and in the first release, and then those of the others."""
    released = partial(measurement, python=options.released)
    return medians(options.rounds, measurement, released, *others)


def _against_release(what, ours, released, wanted=1):
    yield f"{what}, in 0.1.0", f"{released:,.0f}/s", "", None
    yield _against("  now", ours, released, wanted)


def throughput(options):
    peers = [partial(acpc.decisions_a_second, options.acpc)] if options.acpc else []
    rate, released, *peer = _beside_release(options, partial(_rate, *_INSTANT, 4000), *peers)
    yield from _against_release("match random random --matches 4000", rate, released)
    if peer:
        yield "ACPC dealer, two matches at once", f"{peer[0]:,.0f}/s", "", None
        yield _against("  ours beside it", rate, peer[0], 1.5)


def one_table(options):
    ours = partial(_rate, *_INSTANT, 200, "--max-tables", 1)
    rate, released, bare = _beside_release(options, ours, ping_pong.round_trips_a_second)
    yield from _against_release("--matches 200 --max-tables 1", rate, released)
    yield "bare grpcio ping-pong", f"{bare:,.0f}/s", "", None
    yield _against("  one table beside it", rate, bare, 0.95)


def _first_playable(folder):
    subprocess.run(["cc", "-O2", "-o", folder / "bot", _FIRST_PLAYABLE], check=True)
    return f"stdio:{folder / 'bot'}"


def stdio(options):
    with scratch() as folder:
        bot = _first_playable(folder)
        rates = _beside_release(options, partial(_rate, f"a={bot}", f"b={bot}", "--matches", 60))
    yield from _against_release("two C programs over stdio, 60 matches", *rates, wanted=5)


def pairing_cost(options):
    def cpu_s(python=sys.executable):
        with scratch() as own:
            return measure("run", folder / "seven.toml", cwd=own, python=python).cpu_s / 21

    with scratch() as folder:
        bot = _first_playable(folder)
        tables = (f'[[bots]]\nname = "bot {n}"\nrun = "{bot}"\n' for n in range(7))
        (folder / "seven.toml").write_text("matches = 2\n" + "".join(tables))
        ours, released = _beside_release(options, cpu_s)
    yield "processor time a pairing of seven such, in 0.1.0", f"{released:.2f} s", "", None
    yield "  now", f"{ours:.2f} s, {released / ours:.1f}× less", "8× less", released >= 8 * ours


def time_to_verdict(options):
    commands = sedma_of(options.released), sedma_of(sys.executable)
    for elo in (verdict.USUAL_ELO, verdict.WIDE_ELO):
        verdicts = verdict.time_to_verdict(*commands, options.rounds, elo)
        released, ours = map(verdict.median_seconds, verdicts)
        yield f"a verdict by --sprt 0 {elo}, in 0.1.0", f"{released:.1f} s", "", None
        sooner = released / ours
        yield "  by --sprt-points, now", f"{ours:.1f} s, {sooner:.1f}× sooner", "10×", sooner >= 10


def concurrency(options):
    bots = ("expert", "expert", "--matches", 20, "--seed", 1, "--concurrency")
    two, released, one = _beside_release(
        options, partial(_rate, *bots, 2), partial(_rate, *bots, 1)
    )
    yield from _against_release("expert against expert, concurrency 2", two, released)
    yield "the same, concurrency 1", f"{one:,.0f}/s", "", None
    yield _against("  concurrency 2 beside it", two, one, 1.7)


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


def deal_batch(options):
    both = playouts.batch_moves_a_second, playouts.sedma_moves_a_second
    rate, single = medians(options.rounds, *both)
    yield "random play-outs of Deal", f"{single:,.0f}/s", "", None
    yield _against("  of DealBatch, 8,192 deals", rate, single, 8)


def start_up(options):
    with scratch() as folder:
        (helped,) = medians(3 * options.rounds, lambda: measure("--help", cwd=folder).seconds)
    played, released = _beside_release(options, lambda **at: _match(*_INSTANT, 2, **at)[0].seconds)
    yield "--help", f"{helped:.2f} s", "0.3 s", helped <= 0.3
    yield "match random random --matches 2, in 0.1.0", f"{released:.2f} s", "", None
    yield "  now", f"{played:.2f} s", "3 s", played <= 3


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


def overload(options):
    late, turns, faults = refunds.rulings()
    yield "a late bot's first turns ruled late, overloaded", f"{late} of 20", "18", late >= 18
    yield f"faults in {turns:,} punctual turns beside it", str(faults), "0", not faults


ALL = (
    throughput,
    one_table,
    stdio,
    pairing_cost,
    time_to_verdict,
    concurrency,
    rules,
    deal_batch,
    start_up,
    scale,
    fair_clock,
    overload,
)
