"""Judging a worker's report, before any of it is stored."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from google.protobuf.message import DecodeError

from sedma.v1.records_pb2 import MatchRecord

from .. import __version__
from ..arena import Bot, Failures, Job, Result
from ..arena.pairing import log_name
from ..launch.output import OutputLog
from ..records import verify_record
from ..records.conversions import clock_of, rules_of
from ..rules import commitment
from ..table import FaultKind
from .messages import PartReport, PlayedMatch

Labels = dict[int, list[Result]]

_SAVED_TURN = re.compile(r"[\w-][\w.-]{0,100}\.json", re.ASCII)


@dataclass(frozen=True, repr=False)
class PlayedPart:
    """A part's checked results, and the count of failures after them."""

    labels: Labels
    failures: Failures


class FalseReportError(Exception):
    """The report is wrong. The message names no card, since the match may yet be played."""


def checked(job: Job, report: PartReport) -> Labels:
    """The report's results, in order, if they are true matches of `job`. It blocks."""
    try:
        if not report.labels.keys() <= set(job.numbers):
            raise FalseReportError("it has matches that were not asked for")
        if not report.failures.verdicts.keys() <= {bot.name for bot in job.lineup}:
            raise FalseReportError("it rules out a bot that does not play")
        return {n: _label(job, n, report.labels[n]) for n in sorted(report.labels)}
    except (DecodeError, ValueError, TypeError, AttributeError):
        raise FalseReportError("it cannot be read") from None


def _label(job: Job, number: int, legs: Sequence[PlayedMatch]) -> list[Result]:
    if len(legs) != len(job.legs(number)):
        raise FalseReportError(f"it has {len(legs)} matches for the label {job.label(number)}")
    results = []
    for leg, (data, think_us) in zip(job.legs(number), legs, strict=True):
        result = Result(MatchRecord.FromString(data), leg, think_us)
        if problem := next(_problems(job, number, result), ""):
            raise FalseReportError(f"match {job.match_id(number, leg)} {problem}")
        results.append(result)
    return results


def _problems(job: Job, number: int, result: Result) -> Iterator[str]:
    record, bots = result.record, job.seats(result.leg)
    other_leg = job.match_id(number, 1 - result.leg) if job.duplicate else ""
    is_dealt = bool(record.deals)
    digests = [bot.program.digest if bot.program and is_dealt else "" for bot in bots]
    claims = {
        "id": (record.id, job.match_id(number, result.leg)),
        "place": ((record.tournament, record.pairing), (job.tournament, job.pairing)),
        "other leg": (record.other_leg, other_leg),
        "label": (record.shuffle.label, job.label(number)),
        "commitment": (
            (record.shuffle.commitment, record.shuffle.secret),
            (commitment(job.secret), ""),
        ),
        "seats": (record.seats[:], [bot.name for bot in bots]),
        "modes": ([bot.mode for bot in record.bots], [bot.mode for bot in bots]),
        "bot versions": ([bot.digest for bot in record.bots], digests),
        "rules": (rules_of(record), job.rules),
        "clock": (clock_of(record), job.clock),
        "referee version": (record.referee_version, __version__),
        "rulings": ((record.voided, record.void_reason, record.disqualified[:]), (False, "", [])),
    }
    yield from (f"has the wrong {name}" for name, (said, true) in claims.items() if said != true)
    record.shuffle.secret = job.secret.hex()  # With it, the decks are verified too.
    if mismatches := verify_record(record):
        deal = mismatches[0].deal
        yield "does not verify" + ("" if deal is None else f", at deal {deal}")
    record.shuffle.secret = ""
    if not _times_agree(result):
        yield "has the wrong think times"


def _times_agree(result: Result) -> bool:
    record, times = result.record, [list(each) for each in result.think_us]
    recorded = [used for deal in record.deals for used in deal.think_us]
    if len(times) != len(record.seats):
        return False
    if record.forfeit and sum(map(len, times)) > len(recorded):
        recorded += [max(0, used) for used in times[record.faults[0].seat][-1:]]
    claimed = [used for each in times for used in each]
    return set(map(type, claimed)) <= {int} and sorted(claimed) == sorted(recorded)


def bots_without_moves(job: Job, labels: Labels) -> dict[Bot, tuple[int, str]]:
    """Return each bot that failed without making any move, with its first such label and why."""
    failed: dict[str, tuple[int, str]] = {}
    moved = set(job.failures.verdicts)  # These were judged in an earlier part, and never started.
    for number, result in ((n, result) for n, results in labels.items() for result in results):
        record = result.record
        at_fault = record.faults[0] if record.faults else None
        for seat, name in enumerate(record.seats):
            if len(result.think_us[seat]) > (at_fault is not None and at_fault.seat == seat):
                moved.add(name)
        if at_fault is not None and at_fault.kind in (FaultKind.CRASH, FaultKind.NO_SHOW):
            failed.setdefault(record.seats[at_fault.seat], (number, at_fault.explanation))
    return {bot: failed[bot.name] for bot in job.lineup if bot.name in failed.keys() - moved}


def log_folder(job: Job, bot: Bot) -> Path:
    return job.logs / PurePosixPath(log_name(job, bot, 0, 0)).parent


def save_files(job: Job, files: Mapping[str, bytes]) -> None:
    """Add what the bots printed to their logs, which stay within their cap. It blocks."""
    logs = {log_name(job, bot, seat, 0) for bot in job.lineup for seat in range(job.rules.players)}
    folders = {name.partition("/")[0] for name in logs}
    for name, content in files.items():
        folder, _, file = name.partition("/")
        is_turn = folder in folders and _SAVED_TURN.fullmatch(file)
        if name in logs or (is_turn and not (job.logs / name).exists()):
            output = OutputLog(job.logs / name)
            output.write(content)
            output.close()
