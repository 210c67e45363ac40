"""The pairing of one Swiss round, as a perfect matching of least cost."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

# Each kind of cost outweighs any sum of the kinds after it.
_SECOND_BYE = 1 << 112
_REMATCH = 1 << 96
_SCORE_GAP = 1 << 60
_MISPLACED = 1 << 32
# Least of all, a fixed jitter: with one best matching, the library's order of search cannot show.
_JITTER = 1 << 20
_CEILING = 1 << 123

# Matching everyone with everyone is cubic. A large field is tried on near-ideal pairings first,
# and in full only if those would force a rematch or a second bye.
_LARGE_FIELD = 100
_NEAR = 16


class Contender(NamedTuple):
    """An entrant to be paired. `met` counts its pairings by the opponent's place in the list."""

    half_points: int
    byes: int
    met: Mapping[int, int]


def pair_round(contenders: Sequence[Contender]) -> list[tuple[int, ...]]:
    """Pair `contenders`, who are in order of score, as places in that list. A bye comes last."""
    count = len(contenders)
    if count > _LARGE_FIELD:
        tables = _match(contenders, _NEAR)
        fewest_byes = min(contender.byes for contender in contenders)
        if sum(map(len, tables)) == count and all(
            contenders[first].met.get(other[0], 0) == 0
            if other
            else contenders[first].byes == fewest_byes
            for first, *other in tables
        ):
            return tables
    return _match(contenders, count)


def _match(contenders: Sequence[Contender], reach: int) -> list[tuple[int, ...]]:
    import rustworkx

    count = len(contenders)
    random = Random(count)
    graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
    graph.add_nodes_from([None] * (count + count % 2))
    graph.add_edges_from(
        [
            (first, second, _CEILING - cost - int(random.random() * _JITTER))
            for first, second, cost in _costs(contenders, reach)
        ]
    )
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    tables = [tuple(at for at in sorted(edge) if at < count) for edge in matching]
    return sorted(tables, key=lambda table: (-len(table), table))


def _costs(contenders: Sequence[Contender], reach: int) -> Iterator[tuple[int, int, int]]:
    """The cost of each pairing within `reach` places of an ideal one. Place `count` is the bye."""
    count = len(contenders)
    level = Counter(contender.half_points for contender in contenders)
    lowest = contenders[-1].half_points
    for first, (score, byes, met) in enumerate(contenders):
        half = level[score] // 2
        for second in range(first + 1, min(first + half + reach + 1, count)):
            gap = score - contenders[second].half_points
            # On one score, the top half meets the bottom half; across scores, neighbours meet.
            misplaced = abs(second - first - (1 if gap else half))
            if misplaced <= reach:
                rematches = met.get(second, 0) * _REMATCH
                yield first, second, rematches + gap**2 * _SCORE_GAP + misplaced**2 * _MISPLACED
        if count % 2:
            # The bye lies a point below the lowest score, so that it is not handed upward.
            cost = byes * _SECOND_BYE + (score - lowest + 2) ** 2 * _SCORE_GAP
            yield first, count, cost + (count - first) * count * _MISPLACED
