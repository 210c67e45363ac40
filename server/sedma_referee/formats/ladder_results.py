"""A ladder's results, kept as sums so that a long history takes no longer to rate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from operator import add
from typing import NamedTuple

from ..ratings import Prior, Rating, RatingFit, Standing, Tally, Totals, add_up, summarise
from .ladder_archive import Archive, BotVersion, EarlierVersion, VersionSums
from .model import Pairing, Played

KEPT_VERSIONS = 8
"""The replaced versions that played last are not frozen, since their ratings still move most."""
_ENTRANTS_FOR_EACH_DELAYED_FREEZE = 16
"""Freezing costs more in a large field, which therefore waits until it can freeze several."""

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

    def renamed(self, names: Mapping[str, str]) -> Meeting:
        """Return the same sums with other names, which may put the two in the other order."""
        entrants = tuple(names.get(each.name, each.name) for each in self.opponents)
        pairing = Pairing("", 0, self.last_round, entrants, 0)
        played = Played(pairing, replace(self.tally, entrants=entrants))
        meeting = Meeting.of(played, [each.digest for each in self.opponents], self.think)
        return replace(meeting, pairings=self.pairings)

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
    archive: Archive = field(default_factory=Archive)
    prior: bytes = b""
    """The terms of the archive's prior."""

    @staticmethod
    def of_archive(archive: Archive, prior: bytes) -> LadderResults:
        """Return the results of a ladder before any meeting that is not frozen is added."""
        activity = {each.version: Activity(each.pairings, each.last_round) for each in archive.sums}
        matches, last_round = archive.matches, archive.last_round
        return LadderResults({}, activity, matches, last_round, archive=archive, prior=prior)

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
        return replace(
            self, meetings=meetings, activity=activity, matches=matches, last_round=last_round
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
        """A current version's label is its entrant's name. An earlier one's has its digest too."""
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
    def _fit(self) -> RatingFit:
        names = [self._labels[BotVersion(*each)] for each in self.archive.rated]
        centre = {version.name for version in self.activity}
        return RatingFit(self.tallies, centre, Prior(names, self.prior))

    @property
    def ratings(self) -> dict[str, Rating]:
        """The ratings of the versions that are not frozen. The mean of the current ones is 0."""
        return self._fit.ratings

    def lines(self, order: Sequence[str]) -> list[Standing]:
        """Return the lines of these entrants' current versions, or of versions by their labels."""
        archived = [
            Tally((self._labels[each.version],), 1, totals=[each.totals])
            for each in self.archive.sums
        ]
        return summarise(order, [*self.tallies, *archived], self.disqualified, self.ratings)

    def earlier_versions(self) -> list[EarlierVersion]:
        """Return each rated version that has been replaced, the latest to play first."""
        shift = self._frozen_shift
        frozen = [replace(each, elo=each.elo + shift) for each in self.archive.frozen]
        earlier = [each for each in (*self._figures(self._replaced), *frozen) if each.is_rated]
        return sorted(earlier, key=_latest_first)

    @cached_property
    def _replaced(self) -> list[BotVersion]:
        return [version for version, label in self._labels.items() if label != version.name]

    def _figures(self, versions: Sequence[BotVersion]) -> list[EarlierVersion]:
        lines = self.lines([self._labels[each] for each in versions]) if versions else []
        return [
            EarlierVersion(
                name=version.name,
                digest=version.digest,
                last_round=self.activity[version].last_round,
                wins=line.wins,
                losses=line.losses,
                forfeits=line.forfeits,
                elo=line.elo,
                margin=line.elo_high - line.elo,
            )
            for version, line in zip(versions, lines, strict=True)
        ]

    @cached_property
    def _frozen_shift(self) -> float:
        """What must be added to the frozen ratings. The fit still knows their mean."""
        frozen = [each.elo for each in self.archive.frozen if each.is_rated]
        everyone = [*frozen, *(rating.elo for rating in self.ratings.values())]
        return (self._fit.mean * len(everyone) - sum(everyone)) / len(frozen) if frozen else 0.0

    def due_to_freeze(self, playing: Collection[BotVersion] = ()) -> set[BotVersion]:
        """Return the versions to freeze now. Those still `playing` must wait."""
        done = [each for each in self._replaced if each not in playing]
        done.sort(key=lambda version: (-self.activity[version].last_round, version))
        due = done[KEPT_VERSIONS:]
        may_wait = len(self.current) // _ENTRANTS_FOR_EACH_DELAYED_FREEZE
        return set(due) if len(due) > may_wait else set()

    def freezing(self, leaving: Collection[BotVersion]) -> LadderResults:
        """Return the same results, with the meetings of these versions moved to the archive."""
        theirs = [m for m in self.meetings.values() if any(v in leaving for v in m.opponents)]
        shift, versions = self._frozen_shift, {label: v for v, label in self._labels.items()}
        frozen = [replace(each, elo=each.elo - shift) for each in self._figures(sorted(leaving))]
        prior = self._fit.prior_without({self._labels[each] for each in leaving})
        archive = Archive(
            [*self.archive.frozen, *frozen],
            self._sums_with(theirs, [each for each in self.activity if each not in leaving]),
            self.archive.matches + sum(each.tally.matches for each in theirs),
            max([self.archive.last_round, *(each.last_round for each in theirs)]),
            [versions[label] for label in prior.names],
        )
        gone = {each.opponents for each in theirs}
        rest = (each for each in self.meetings.values() if each.opponents not in gone)
        results = LadderResults.of_archive(archive, prior.terms).replacing(rest)
        return replace(results, current=self.current, disqualified=self.disqualified)

    def _sums_with(self, more: list[Meeting], staying: list[BotVersion]) -> list[VersionSums]:
        parts = defaultdict(list, {each.version: [each] for each in self.archive.sums})
        for meeting in more:
            counts = not any(name in self.disqualified for name in meeting.tally.entrants)
            for place, version in enumerate(meeting.opponents):
                totals = meeting.tally.totals[place] if counts else Totals()
                think = list(meeting.think[place]) if counts else []
                part = VersionSums(*version, meeting.last_round, meeting.pairings, totals, think)
                parts[version].append(part)
        return [_added_up(version, parts[version]) for version in staying]

    def think_counts(self, name: str) -> list[int]:
        version = self.version_of(name)
        own = [m.think[m.opponents.index(version)] for m in self._counted if version in m.opponents]
        return sum_counts(own + [e.think for e in self.archive.sums if e.version == version])

    def rating_point(self) -> RatingPoint:
        names = {version.name for version in self.activity}
        elo = {name: rating.elo for name, rating in self.ratings.items() if name in names}
        return RatingPoint(self.last_round, self.matches, elo)


def _latest_first(each: EarlierVersion) -> tuple[int, BotVersion]:
    return -each.last_round, each.version


def _added_up(version: BotVersion, parts: Sequence[VersionSums]) -> VersionSums:
    totals = Totals()
    for each in parts:
        totals.include(each.totals)
    last_round = max((each.last_round for each in parts), default=0)
    think = sum_counts(each.think for each in parts)
    return VersionSums(*version, last_round, sum(each.pairings for each in parts), totals, think)
