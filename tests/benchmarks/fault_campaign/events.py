"""The events that are played, and the results that the server shows while they run."""

import hashlib
import itertools
from dataclasses import dataclass

from tests.benchmarks.fault_campaign.entrants import HONEST, REMOTE


@dataclass(frozen=True)
class Event:
    name: str
    bots: tuple[str, ...]
    format: str
    pairings: int
    matches: int
    """Of each pairing."""
    tables: str

    def text(self, name, seed):
        lines = [f'name = "{name}"', f'seed = "{seed}-{name}"', "testing = true"]
        lines += [f'format = "{self.format}"', f"matches = {self.matches}"]
        lines += ["rounds = 2"] * (self.format == "swiss") + [self.tables]
        for bot in self.bots:
            lines += ["[[bots]]", f'{"entrant" if bot in REMOTE else "submission"} = "{bot}"']
        return "\n".join(lines)


def series(turns, move_ms):
    """Each series plays its events in turn, and all series play at once.

    Remote bots have the default clock, since theirs runs on while they connect again.
    """
    two, long = "\nplayers = 2", "[rules]\ntarget = 2"
    flooded = '[rules]\ntarget = 1\nturning = "when_beaten"\nsevens = "supreme"'
    tight = f'\n[clock]\nmove_time = "{move_ms}ms"\nbank = "0s"'
    many = min(max(turns // 8000, 8), 128) * 2
    rivals = ("children", "threads", "printer")
    return [
        [Event("twos", ("quick", *REMOTE), "round_robin", 3, many, long + two)],
        [Event("fours", ("quick", *REMOTE), "round_robin", 3, many, long)],
        [
            Event("mixed", ("ann", *rivals), "gauntlet", 3, 2, flooded + two),
            Event("swiss", ("quick", "printer", *REMOTE), "swiss", 4, 2, flooded),
        ],
        [Event("tight", ("thinker", *rivals), "gauntlet", 3, 2, flooded + two + tight)],
    ]


def remote_event(turns):
    """Hosted bots queue for cores behind the rivals. This needs none, so it makes turns quickly."""
    matches = min(max(turns // 12_000, 4), 128) * 2
    return Event("remote", REMOTE, "round_robin", 1, matches, "[rules]\ntarget = 2\nplayers = 2")


def fingerprint(record):
    """It leaves out what is added later: the secret at the end, and an export's summary."""
    copy = type(record)()
    copy.CopyFrom(record)
    copy.shuffle.secret = ""
    copy.ClearField("tournament_summary")
    return hashlib.sha256(copy.SerializeToString(deterministic=True)).digest()


def turns_by_entrant(record):
    """Every seat plays one card in each circuit, so this counts cards and leaves out stops."""
    cards = sum(move != "stop" for deal in record.deals for move in deal.moves.split())
    return [(name, cards // len(record.seats)) for name in record.seats]


class Events:
    def __init__(self, server, journal, seed):
        self._admin, self._journal, self._seed = server.admin, journal, seed
        self.created = {}
        """Each event, by its tournament's id."""
        self.shown = {}
        """The fingerprint of each record that the server has shown, by its id."""
        self.honest_turns = 0

    def play(self, events, is_enough):
        """Nothing is done to an event after its creation: it must end by itself."""
        first = (self._seed - 1) % len(events)
        for number, event in enumerate(itertools.cycle(events[first:] + events[:first]), 1):
            self._play_one(event, f"{event.name}-{number}")
            if is_enough():
                return

    def keep_up(self, event, turns_wanted, is_enough):
        """Plays `event` again whenever honest bots have had fewer than `turns_wanted()`."""
        for number in itertools.count(1):
            self._journal.wait(lambda: self.honest_turns < turns_wanted() or is_enough())
            if is_enough():
                return
            self._play_one(event, f"{event.name}-{number}")

    def follow_records(self):
        for record in self._admin.records(follow=True):
            if record.id in self.shown:
                self._journal.problem("results doubled", f"{record.id} was shown twice")
            self.shown.setdefault(record.id, fingerprint(record))
            self.honest_turns += sum(n for name, n in turns_by_entrant(record) if name in HONEST)

    def _play_one(self, event, name):
        text, most_shown = event.text(name, self._seed), 0
        tournament = self._journal.wait(
            lambda: self._admin.create_tournament(text, start=True, request_id=name)
        )
        self.created[tournament.id] = event

        def has_finished():
            nonlocal most_shown
            now = self._admin.tournament(tournament.id)
            if now.matches < most_shown:
                self._journal.problem("results lost", f"{name}: {most_shown}, then {now.matches}")
            most_shown = now.matches
            return now.state == "finished"

        self._journal.wait(has_finished)
        self._journal.note(f"{name} has finished; honest turns so far: {self.honest_turns:,}")
