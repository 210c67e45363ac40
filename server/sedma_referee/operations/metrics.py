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
        arena, directors = self._runner.arena, self._runner.directors
        for name, meaning, value in (
            ("decisions", "Turns answered or ruled on.", arena.decisions),
            ("matches", "Matches that have ended with a result.", arena.matches_ended),
            ("stalled_seconds", "The referee's stalls, refunded to bots.", arena.clock.stalled_s),
        ):
            yield CounterMetricFamily(f"sedma_{name}", meaning, value)
        faults = CounterMetricFamily("sedma_faults", "Forfeited matches.", labels=["kind"])
        for kind in FaultKind:
            faults.add_metric([kind], arena.faults[kind])
        yield faults
        for name, meaning, value in (
            ("streams", "Open streams of remote bots.", arena.lobby.stream_count),
            ("matches_in_progress", "Matches being played.", arena.match_count()),
            ("tournaments_running", "Tournaments and practices being played.", len(directors)),
        ):
            yield GaugeMetricFamily(f"sedma_{name}", meaning, value)
