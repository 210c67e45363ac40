"""The checks at the end of a campaign. What fails is written in the journal."""

import subprocess
from collections import Counter

from google.protobuf import json_format

from sedma.v1.records_pb2 import MatchRecord
from tests.benchmarks.fault_campaign.entrants import BLAMELESS, HONEST, REMOTE
from tests.benchmarks.fault_campaign.events import fingerprint, turns_by_entrant

PROBLEMS = (
    "faults of honest bots",
    "results lost",
    "results doubled",
    "events without exactly their matches",
    "events that did not end",
    "records that do not verify",
    "uploads that did not pass",
    "other problems",
)


def check_uploads(server, accepted, journal):
    stored = {(each.entrant, each.version): each for each in server.admin.submissions()}
    journal.count("uploads", len(stored))
    for upload in accepted:
        now = stored.get((upload.entrant, upload.version))
        if now is None or now.digest != upload.digest:
            journal.problem("uploads that did not pass", f"{upload.digest} is lost")
    for (entrant, version), upload in stored.items():
        if upload.state != "passed":
            report = server.admin.submission(version, entrant).report
            text = f"version {version} of {entrant} is {upload.state}: {report[:2000]}"
            journal.problem("uploads that did not pass", text)


def finished_standings(server, events, journal):
    """The standings of each event that has finished, by its id."""
    finished = {}
    for tournament in server.admin.tournaments():
        journal.count("events")
        if tournament.id not in events.created:
            journal.problem("other problems", f"{tournament.id} was created, and nobody was told")
        elif tournament.state == "finished":
            finished[tournament.id] = server.admin.standings(tournament.id).standings
        else:
            progress = f"{tournament.matches} of {tournament.expected_matches} matches"
            text = f"{tournament.id} is {tournament.state} with {progress} {tournament.warnings}"
            journal.problem("events that did not end", text)
    return finished


def exported_records(server, path, journal):
    """What a killed server has left in its store. `sedma verify` replays all of it."""
    subprocess.run(
        [*server.command, "export", "--data", server.data, "-o", path],
        check=True,
        capture_output=True,
    )
    verified = subprocess.run([*server.command, "verify", path], capture_output=True, text=True)
    journal.note(verified.stdout.strip())
    if verified.returncode:
        journal.problem("records that do not verify", verified.stdout + verified.stderr)
    with path.open() as lines:
        return [json_format.Parse(line, MatchRecord()) for line in lines]


def check_faults(records, journal):
    for record in records:
        for name, turns in turns_by_entrant(record):
            who = "honest remote bots" if name in REMOTE else "honest hosted bots"
            journal.count(f"turns of {who if name in HONEST else 'rivals'}", turns)
        for fault in record.faults:
            if record.seats[fault.seat] in BLAMELESS:
                text = f"{record.id} at {record.ended_at}: {fault.kind}: {fault.explanation}"
                journal.problem("faults of honest bots", text)
            else:
                journal.count("faults of rivals with busy children or threads")


def check_shown(records, shown, journal):
    journal.count("matches", len(records))
    journal.count("matches that were shown during play", len(shown))
    stored = {record.id: fingerprint(record) for record in records}
    for match, seen in shown.items():
        if stored.get(match) != seen:
            journal.problem("results lost", f"{match} is gone, or is not as it was shown")
    # The two legs of a pair have one label, and opposite seats.
    legs = Counter((each.tournament, each.shuffle.label, *each.seats) for each in records)
    for match, times in (legs + Counter(record.id for record in records)).items():
        if times > 1:
            journal.problem("results doubled", f"{match} is stored {times} times")


def check_schedules(records, created, finished, journal):
    for tournament, standings in finished.items():
        event = created[tournament]
        own = [record for record in records if record.tournament == tournament]
        sizes = list(Counter(record.pairing for record in own).values())
        if sizes != [event.matches] * event.pairings:
            text = f"{tournament} has {sizes}, not {event.pairings} times {event.matches}"
            journal.problem("events without exactly their matches", text)
        wins = Counter(record.seats[record.winner] for record in own)
        if wins != Counter({line.name: line.wins for line in standings}):
            text = f"the standings of {tournament} do not have the wins of its records"
            journal.problem("events without exactly their matches", text)
