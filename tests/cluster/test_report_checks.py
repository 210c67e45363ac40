"""The coordinator believes nothing of a report that it can check."""

from dataclasses import replace

import pytest

from sedma.v1.records_pb2 import MatchRecord
from sedma_referee.cluster.messages import Order, PartReport
from sedma_referee.cluster.referee import DRAIN, GO_ON, referee
from sedma_referee.cluster.report_checks import FalseReportError, checked, save_files
from sedma_referee.launch.output import HEAD_BYTES
from sedma_referee.rules import commitment
from tests.cluster.clustering import house_job

pytestmark = pytest.mark.xdist_group("cluster-reports")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A long job, with no time left for it."""
    job = house_job(tmp_path_factory.mktemp("logs"), 1000, max_tables=1)
    return job, referee(Order(job, seconds=0), job.logs, lambda: GO_ON)


def test_a_part_stops_at_its_time_with_something_played(played):
    job, report = played
    labels = checked(job, report)
    assert 0 < len(labels) < 100
    assert not any(each.record.shuffle.secret for legs in labels.values() for each in legs)


def test_a_part_stops_when_it_is_told_to_drain(played):
    job = played[0]
    assert len(checked(job, referee(Order(job, 600), job.logs, lambda: DRAIN))) < 1000


@pytest.mark.parametrize(
    ("forge", "complaint"),
    [
        (lambda r: setattr(r, "winner", 1 - r.winner), "does not verify"),
        (lambda r: setattr(r, "id", "cup.p.9a"), "wrong id"),
        (lambda r: setattr(r, "tournament", "other"), "wrong place"),
        (lambda r: setattr(r, "voided", True), "wrong rulings"),
        (lambda r: setattr(r.shuffle, "label", "p.1"), "wrong label"),
        (lambda r: r.seats.reverse(), "wrong seats"),
        (lambda r: setattr(r.rules, "sevens", "supreme"), "wrong rules"),
        (lambda r: setattr(r.rules, "players", 3), "cannot be read"),
        (lambda r: setattr(r.clock, "bank_ms", 1), "wrong clock"),
        (lambda r: setattr(r.bots[0], "mode", "hosted"), "wrong modes"),
        (lambda r: setattr(r.bots[0], "digest", "00"), "wrong bot versions"),
        (lambda r: r.deals[0].ClearField("think_us"), "wrong think times"),
    ],
)
def test_a_forged_record_is_rejected(played, forge, complaint):
    job, report = played
    (data, times), second = report.labels[0]
    forge(record := MatchRecord.FromString(data))
    with pytest.raises(FalseReportError, match=complaint):
        checked(job, PartReport({0: [(record.SerializeToString(), times), second]}))


def test_true_matches_with_other_decks_are_rejected(played):
    job, report = replace(played[0], secret=bytes(32)), played[1]
    legs = [(MatchRecord.FromString(data), times) for data, times in report.labels[0]]
    for record, _ in legs:
        record.shuffle.commitment = commitment(job.secret)
    with pytest.raises(FalseReportError, match=r"does not verify, at deal 0$"):
        checked(
            job, PartReport({0: [(record.SerializeToString(), times) for record, times in legs]})
        )


def test_a_report_of_the_wrong_shape_is_rejected(played):
    job, legs = played[0], played[1].labels[0]
    for labels in ({0: legs[:1]}, {0: legs[::-1]}, {5000: legs}, {0: [(b"\xff", [])] * 2}, None):
        with pytest.raises(FalseReportError):
            checked(job, PartReport(labels))


def test_logs_stay_in_their_folder_and_within_their_cap(tmp_path):
    job = house_job(tmp_path / "logs", 1)
    names = ("1-random/seat0.log", "1-random/turn-1-1.json", "../x.log", "1-random/../../x.json")
    for _ in range(3):
        save_files(job, dict.fromkeys(names, b"x" * 600_000))
    kept = {p.name: p.stat().st_size for p in tmp_path.rglob("*") if p.is_file()}
    assert kept.keys() == {"seat0.log", "turn-1-1.json"}
    assert HEAD_BYTES <= kept["seat0.log"] < HEAD_BYTES * 1.1
