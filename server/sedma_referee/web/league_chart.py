"""A league's versions on one chart, in the order in which they were added."""

from math import ceil
from typing import NamedTuple

from sedma.v1.tournaments_pb2 import GetStandingsResponse, Standing

from .charts import Scale, rating_scale

_MOST_VERSIONS = 40
_MOST_LABELS = 8
_LABEL_CHARACTERS = 40
"""This many fit under the chart on a phone."""


class Column(NamedTuple):
    x: float
    label: str
    line: Standing


class LeagueChart(NamedTuple):
    elo: Scale
    columns: list[Column]
    built_ins: list[Standing]


def league_chart(standings: GetStandingsResponse) -> LeagueChart | None:
    """Return nothing unless this is a league with a rated version."""
    if standings.tournament.kind != "league":
        return None
    rated = {line.name: line for line in standings.standings if line.rated}
    entrants = [each for each in standings.tournament.entrants if each.name in rated]
    own = [rated[each.name] for each in entrants if each.digest][-_MOST_VERSIONS:]
    built_ins = [rated[each.name] for each in entrants if not each.digest]
    if not own:
        return None
    x, step = Scale(-0.5, len(own) - 0.5), ceil(len(own) / _MOST_LABELS)
    room, columns = _LABEL_CHARACTERS * step // len(own), []
    for place, line in enumerate(own):
        label = line.name if len(line.name) <= room else f"{line.name[: room - 1]}…"
        is_labelled = (len(own) - 1 - place) % step == 0
        columns.append(Column(x(place), label * is_labelled, line))
    return LeagueChart(rating_scale([*own, *built_ins]), columns, built_ins)
