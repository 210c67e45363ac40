"""A ladder's results as sums, which grow with the number of versions and not of pairings."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from operator import add
from typing import NamedTuple

from ..ratings import Rating, Standing, Tally, add_up, fit_ratings, summarise
from .model import Played


class BotVersion(NamedTuple):
    """What a ladder rates. Only an upload has a digest, so any other bot has one version."""

    name: str
    digest: str


Opponents = tuple[BotVersion, BotVersion]
"""Two versions, in sorted order."""


@dataclass(frozen=True, slots=True)
class Meeting:
    """The sums of all the pairings between two versions."""

    opponents: Opponents
    tally: Tally
    think: Sequence[Sequence[int]] = ((), ())
    """For each of the two, its turns counted by the bit length of their time in microseconds."""
    pairings: int = 0
    last_round: int = 0

    @staticmethod
    def of(
        played: Played, digests: Sequence[str] = (), think: Sequence[Sequence[int]] = ((), ())
    ) -> Meeting:
        """Return the sums of one pairing."""
        first, second = map(BotVersion, played.pairing.entrants, digests or ("", ""))
        tally = played.tally
        if second < first:
            first, second, think = second, first, think[::-1]
            reversed_sums = tally.pairs[::-1], tally.singles[::-1], tally.totals[::-1]
            tally = Tally(tally.entrants[::-1], tally.matches, *reversed_sums)
        return Meeting((first, second), tally, think, 1, played.pairing.round)

    def emptied(self) -> Meeting:
        """Return what a void leaves. The round is kept, so that no key is used twice."""
        return Meeting(self.opponents, Tally(self.tally.entrants), last_round=self.last_round)

    def plus(self, other: Meeting) -> Meeting:
        one, two = self.tally, other.tally
        totals = add_up((one, two))
        tally = Tally(
            one.entrants,
            one.matches + two.matches,
            list(map(add, one.pairs, two.pairs)),
            list(map(add, one.singles, two.singles)),
            [totals[name] for name in one.entrants],
        )
        think = [sum_counts(both) for both in zip(self.think, other.think, strict=True)]
        last_round = max(self.last_round, other.last_round)
        return Meeting(self.opponents, tally, think, self.pairings + other.pairings, last_round)


def sum_counts(histograms: Iterable[Sequence[int]]) -> list[int]:
    return [sum(counts) for counts in zip_longest(*histograms, fillvalue=0)]


class Activity(NamedTuple):
    pairings: int = 0
    last_round: int = 0


class RatingPoint(NamedTuple):
    """The Elo of each entrant's version of the time, after a round with `matches` played in all."""

    round: int
    matches: int
    ratings: dict[str, float]


class Upload(NamedTuple):
    """From this round on, the entrant played with these files."""

    round: int
    entrant: str
    digest: str


@dataclass(frozen=True, eq=False)
class LadderResults:
    meetings: Mapping[Opponents, Meeting] = field(default_factory=dict)
    activity: Mapping[BotVersion, Activity] = field(default_factory=dict)
    matches: int = 0
    last_round: int = 0
    current: Mapping[str, str] = field(default_factory=dict)
    """The digest that each entrant with an upload plays with now."""
    disqualified: Collection[str] = ()

    def replacing(self, changed: Iterable[Meeting]) -> LadderResults:
        """Return the results with these sums in place of any earlier ones of the same opponents."""
        meetings, activity = {**self.meetings}, {**self.activity}
        matches, last_round = self.matches, self.last_round
        for new in changed:
            old = meetings.get(new.opponents)
            meetings[new.opponents] = new
            matches += new.tally.matches - (old.tally.matches if old else 0)
            last_round = max(last_round, new.last_round)
            more = new.pairings - (old.pairings if old else 0)
            for version in new.opponents:
                pairings, latest = activity.get(version, (0, 0))
                activity[version] = Activity(pairings + more, max(latest, new.last_round))
        return LadderResults(
            meetings, activity, matches, last_round, self.current, self.disqualified
        )

    def adding(self, more: Iterable[Meeting]) -> LadderResults:
        changed: dict[Opponents, Meeting] = {}
        for each in more:
            before = changed.get(each.opponents) or self.meetings.get(each.opponents)
            changed[each.opponents] = before.plus(each) if before else each
        return self.replacing(changed.values())

    def version_of(self, name: str) -> BotVersion:
        return BotVersion(name, self.current.get(name, ""))

    def activity_of(self, name: str) -> Activity:
        return self.activity.get(self.version_of(name), Activity())

    def pairings_between(self, one: str, other: str) -> int:
        first, second = sorted((self.version_of(one), self.version_of(other)))
        meeting = self.meetings.get((first, second))
        return meeting.pairings if meeting else 0

    @cached_property
    def _labels(self) -> dict[BotVersion, str]:
        """A current version goes by its entrant's name, and an earlier one by what no name is."""
        return {
            each: each.name if each == self.version_of(each.name) else "\n".join(each)
            for each in self.activity
        }

    @cached_property
    def _counted(self) -> list[Meeting]:
        barred = set(self.disqualified)
        played = (each for each in self.meetings.values() if each.tally.matches)
        return [each for each in played if barred.isdisjoint(each.tally.entrants)]

    @cached_property
    def tallies(self) -> list[Tally]:
        """The tallies that count, in which an entrant's name stands for its current version."""
        labels, tallies = self._labels, []
        for each in self._counted:
            tally, names = each.tally, (labels[each.opponents[0]], labels[each.opponents[1]])
            tallies.append(tally if names == tally.entrants else replace(tally, entrants=names))
        return tallies

    @cached_property
    def ratings(self) -> dict[str, Rating]:
        """The ratings of all versions, on a scale where the mean of the current ones is 0."""
        return fit_ratings(self.tallies, centre={version.name for version in self.activity})

    def earlier_versions(self) -> list[tuple[BotVersion, Standing]]:
        """Return the line of each version that has been replaced, the latest to play first."""
        earlier = [version for version, label in self._labels.items() if label != version.name]
        if not earlier:
            return []
        earlier.sort(key=lambda version: -self.activity[version].last_round)
        lines = summarise([self._labels[each] for each in earlier], self.tallies, (), self.ratings)
        return [(each, line) for each, line in zip(earlier, lines, strict=True) if line.matches]

    def think_counts(self, name: str) -> list[int]:
        version = self.version_of(name)
        own = (each for each in self._counted if version in each.opponents)
        return sum_counts(each.think[each.opponents.index(version)] for each in own)

    def rating_point(self) -> RatingPoint:
        names = {version.name for version in self.activity}
        elo = {name: rating.elo for name, rating in self.ratings.items() if name in names}
        return RatingPoint(self.last_round, self.matches, elo)
