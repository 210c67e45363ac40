"""The coordinates of each chart's marks, which the templates draw."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from sedma import Clock
from sedma.v1.tournaments_pb2 import HeadToHead, Standing

from ..formats import RatingPoint, Upload

NAMED_LINES = 8
_MOST_LINES = 64
_SHADES_EACH_WAY = 4


@dataclass(frozen=True)
class Scale:
    """It maps a value to its percentage of the way from `low` to `high`."""

    low: float
    high: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self, most: int) -> range:
        rough = max((self.high - self.low) / most, 1)
        unit = 10 ** int(math.log10(rough))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough)
        return range(math.ceil(self.low / step) * step, math.floor(self.high) + 1, step)


def _around(values: Sequence[float]) -> Scale:
    low, high = min([*values, 0]), max([*values, 0])
    room = max((high - low) * 0.06, 5)
    return Scale(low - room, high + room)


def rating_scale(lines: Sequence[Standing]) -> Scale:
    return _around([end for line in lines if line.rated for end in (line.elo_low, line.elo_high)])


def _shade(result: HeadToHead) -> int:
    """Return 0 if all were lost, up to 8. A few matches cannot earn the deepest shades."""
    lead = (result.wins - result.losses) / (result.wins + result.losses + 2)
    return _SHADES_EACH_WAY + round(lead * (_SHADES_EACH_WAY + 0.49))


def cross_rows(
    lines: Sequence[Standing], matches_url: str, is_dense: bool
) -> Iterator[tuple[Standing, Markup]]:
    """Yield each line with its cells. There are thousands, and a template is too slow for them.

    Nothing needs escaping, since a name appears only percent-encoded.
    """
    quoted = {line.name: quote(line.name, safe="") for line in lines}
    out = {line.name for line in lines if line.disqualified}
    for line in lines:
        cells = dict.fromkeys(quoted, "<td></td>")
        url = f"{matches_url}?entrant={quoted[line.name]}&amp;opponent="
        for each in line.opponents:
            if each.name in quoted:
                score = f"{each.wins}–{each.losses}"
                style = "out" if line.disqualified or each.name in out else f"s{_shade(each)}"
                cells[each.name] = (
                    f'<td class="{style}"><a href="{url}{quoted[each.name]}" '
                    f'title="{score}">{each.wins if is_dense else score}</a></td>'
                )
        yield line, Markup("".join(cells.values()))


Point = tuple[float, float]


class Line(NamedTuple):
    """Places are in percent from the top left."""

    name: str
    points: str
    """These are as an SVG polyline takes them."""
    uploads: list[tuple[float, float, str]]
    """The place and the digest of each upload."""


class History(NamedTuple):
    matches: Scale
    elo: Scale
    lines: list[Line]
    """The best comes first."""

    def drawn(self, own: str) -> list[tuple[Line, str]]:
        """Return the best lines and that of `own`, each with its style, the topmost last."""
        others = [
            (line, str(place) if place <= NAMED_LINES else "other")
            for place, line in enumerate(self.lines[:_MOST_LINES], 1)
            if line.name != own
        ]
        return [*reversed(others), *((line, "own") for line in self.lines if line.name == own)]


def history_chart(
    history: Sequence[RatingPoint], uploads: Sequence[Upload], ranking: Sequence[str]
) -> History | None:
    """Return a line for each entrant of `ranking`, unless there is nothing to draw yet."""
    series = {
        name: points
        for name in ranking
        if (points := [(at.matches, at.ratings[name]) for at in history if name in at.ratings])
    }
    if len(history) < 2 or not series:
        return None
    x = Scale(0, history[-1].matches)
    y = _around([elo for points in series.values() for _, elo in points])
    paths = {
        name: [(x(matches), round(100 - y(elo), 2)) for matches, elo in points]
        for name, points in series.items()
    }
    # The last point is given twice, so that a line of one point is drawn as a dot.
    lines = {
        name: Line(name, " ".join(f"{left},{top}" for left, top in [*path, path[-1]]), [])
        for name, path in paths.items()
    }
    places = [(0, 0.0), *((at.round, x(at.matches)) for at in history)]
    for round_, name, digest in uploads:
        if line := lines.get(name):
            left = max(_interpolate(places, round_ - 1), paths[name][0][0])
            line.uploads.append((left, _interpolate(paths[name], left), digest))
    return History(x, y, list(lines.values()))


def _interpolate(points: Sequence[Point], x: float) -> float:
    """Return the height at `x` of the line through `points`, which is level beyond its ends."""
    after = bisect_left(points, x, key=lambda point: point[0])
    (x0, y0), (x1, y1) = points[max(after - 1, 0)], points[min(after, len(points) - 1)]
    return round(y0 + (y1 - y0) * (x - x0) / (x1 - x0), 2) if x1 > x0 else y0


class Bar(NamedTuple):
    left: float
    width: float
    height: float
    turns: int
    from_s: float
    to_s: float


class Histogram(NamedTuple):
    """Times grow to the right, doubling with each bar. Places are in percent."""

    bars: list[Bar]
    ticks: list[tuple[float, float]]
    limits: list[tuple[float, str, float]]


def think_chart(counts: Sequence[int], worst_s: float, clock: Clock) -> Histogram:
    """Bar `n` of `counts` holds the times that are `n` bits long in microseconds."""

    def bits(seconds: float) -> float:
        return math.log2(seconds * 1e6) + 1

    whole_ms = clock.move_time_ms + clock.bank_ms + clock.margin_ms
    named = {whole_ms / 1000: "limit, with a full bank" if clock.bank_ms else "limit"}
    if clock.bank_ms and clock.move_time_ms:
        named[clock.move_time_ms / 1000] = "move time"
    limits = {} if clock.unlimited or not whole_ms else named
    first = next(size for size, turns in enumerate(counts) if turns)
    places = [first, len(counts), *map(bits, limits)]
    x, most = Scale(min(places) - 1.5, max(places) + 1.5), max(counts)

    def bar(size: int, turns: int) -> Bar:
        # The last bar ends at the worst time, or it might seem to pass a limit that was kept.
        from_s, to_s = (1 << size >> 1) / 1e6, min(2**size / 1e6, max(worst_s, 1e-6))
        width = x(x.low + min(max(bits(to_s) - size, 0.15), 0.92))
        return Bar(x(size), width, max(100 * turns / most, 1.5), turns, from_s, to_s)

    bars = [bar(size, turns) for size, turns in enumerate(counts) if turns]
    ticks = [(x(bits(10**power)), 10**power) for power in range(-6, 3)]
    return Histogram(
        bars,
        [(place, seconds) for place, seconds in ticks if 4 < place < 96],
        [(x(bits(seconds)), name, seconds) for seconds, name in limits.items()],
    )
