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


class Contender(NamedTuple):
    """An entrant to be paired. `met` counts its pairings by the opponent's place in the list."""

    half_points: int
    byes: int
    met: Mapping[int, int]


def pair_round(contenders: Sequence[Contender]) -> list[tuple[int, ...]]:
    """Pair `contenders`, who are in order of score, as places in that list. A bye comes last."""
    import rustworkx

    count = len(contenders)
    random = Random(count)
    graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
    graph.add_nodes_from([None] * (count + count % 2))
    graph.add_edges_from(
        [
            (first, second, _CEILING - cost - int(random.random() * _JITTER))
            for first, second, cost in _costs(contenders)
        ]
    )
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    tables = [tuple(at for at in sorted(edge) if at < count) for edge in matching]
    return sorted(tables, key=lambda table: (-len(table), table))


def _costs(contenders: Sequence[Contender]) -> Iterator[tuple[int, int, int]]:
    """The cost of each possible pairing. The place after the last stands for the bye."""
    count = len(contenders)
    level = Counter(contender.half_points for contender in contenders)
    lowest = contenders[-1].half_points
    for first, (score, byes, met) in enumerate(contenders):
        for second in range(first + 1, count):
            gap = score - contenders[second].half_points
            # On one score, the top half meets the bottom half; across scores, neighbours meet.
            misplaced = second - first - (1 if gap else level[score] // 2)
            cost = met.get(second, 0) * _REMATCH + gap**2 * _SCORE_GAP + misplaced**2 * _MISPLACED
            yield first, second, cost
        if count % 2:
            # The bye lies a point below the lowest score, so that it is not handed upward.
            cost = byes * _SECOND_BYE + (score - lowest + 2) ** 2 * _SCORE_GAP
            yield first, count, cost + (count - first) * count * _MISPLACED
