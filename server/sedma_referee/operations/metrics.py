"""What a server tells Prometheus. No figure names an entrant or a card."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..table import FaultKind
from .runner import TournamentRunner


class Metrics(Collector):
    def __init__(self, runner: TournamentRunner) -> None:
        self._runner = runner
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        arena, cluster = self._runner.arena, self._runner.cluster
        decisions, matches, faults = arena.decisions, arena.matches_ended, arena.faults
        gauges = [
            ("streams", "Open streams of remote bots.", arena.lobby.stream_count),
            ("matches_in_progress", "Matches being played on the server.", arena.match_count()),
            (
                "tournaments_running",
                "Tournaments and practices being played.",
                len(self._runner.directors),
            ),
        ]
        if cluster is not None:
            decisions, matches = decisions + cluster.decisions, matches + cluster.matches_ended
            faults = faults + cluster.faults
            gauges += [
                ("cluster_threads", "Threads of the workers that can be reached.", cluster.threads),
                ("cluster_busy_threads", "Threads that are playing a part.", cluster.busy_threads),
            ]
        for name, meaning, value in (
            ("decisions", "Turns answered or ruled on.", decisions),
            ("matches", "Matches that have ended with a result.", matches),
            ("stalled_seconds", "The server's stalls, refunded to bots.", arena.clock.stalled_s),
        ):
            yield CounterMetricFamily(f"sedma_{name}", meaning, value)
        by_kind = CounterMetricFamily("sedma_faults", "Forfeited matches.", labels=["kind"])
        for kind in FaultKind:
            by_kind.add_metric([kind], faults[kind])
        yield by_kind
        for name, meaning, value in gauges:
            yield GaugeMetricFamily(f"sedma_{name}", meaning, value)
