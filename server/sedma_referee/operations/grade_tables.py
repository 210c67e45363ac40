"""Grades as a file for a spreadsheet, and as a table for a terminal or a page."""

from sedma.v1 import tournaments_pb2 as pb

from ..errors import InputError
from .spreadsheets import to_csv

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}
_FIGURES = ("matches", "wins", "percent", "low", "high")


def separator_named(text: str) -> str:
    """Return the separator that is given by its name, or as itself."""
    separator = _SEPARATORS.get(text.lower(), text.replace("\\t", "\t"))
    if separator not in _SEPARATORS.values():
        raise InputError(f"the separator must be comma, semicolon or tab, not {text[:20]!r}")
    return separator


def grades_csv(response: pb.GetGradesResponse, separator: str) -> str:
    has_mark = response.tournament.HasField("pass_mark")
    results = ["status", *["passed"] * has_mark, "version", "rank", "forfeits", *_FIGURES]
    results += [f"{figure} against {name}" for name in response.opponents for figure in _FIGURES]
    details = (detail for grade in response.grades for detail in grade.details)
    columns = list(dict.fromkeys(detail.column for detail in details))
    # A roster's own column of groups says the same, unless an entrant has been moved since.
    columns = [column for column in columns if column.lower() != "group"]
    taken = {heading.lower() for heading in ("name", *results)}
    own = [f"roster {column}" if column.lower() in taken else column for column in columns]
    rows: list[list[object]] = [["name", "group", *own, *results]]
    for grade in response.grades:
        values = {detail.column: detail.value for detail in grade.details}
        row: list[object] = [grade.name, grade.group, *map(values.get, columns), _status(grade)]
        row += [_passed(grade)] * has_mark
        row += [grade.version or None, grade.rank or None, grade.forfeits if grade.rank else None]
        for share in _shares(grade, response):
            row += [round(getattr(share, each), 1) if share.matches else None for each in _FIGURES]
        rows.append(row)
    return to_csv(rows, separator)


def grade_rows(response: pb.GetGradesResponse) -> list[list[str]]:
    """Return a short table for people. Its first row has the headings."""
    has_mark = response.tournament.HasField("pass_mark")
    against = [f"Against {name}" for name in response.opponents]
    rows = [["Entrant", "Status", *["Passed"] * has_mark, "Won", *against]]
    for grade in response.grades:
        shares = map(_share_text, _shares(grade, response))
        rows.append([grade.name, _status(grade), *[_passed(grade)] * has_mark, *shares])
    return rows


def grade_remarks(response: pb.GetGradesResponse) -> list[str]:
    """Return the sentences that go with the table."""
    tournament, remarks = response.tournament, ["Each range is a 95% interval."]
    if tournament.HasField("pass_mark"):
        mark = tournament.pass_mark
        remarks.append(
            f"The pass mark is {mark.percent:g}% of the matches against {mark.opponent}."
        )
    return remarks


def provisional_warning(response: pb.GetGradesResponse) -> str:
    id_, state = response.tournament.id, response.tournament.state
    return f"these grades are provisional: {id_} is {state}" if response.provisional else ""


def _shares(grade: pb.Grade, response: pb.GetGradesResponse) -> list[pb.WinShare]:
    return [grade.overall, *(grade.against.get(name, pb.WinShare()) for name in response.opponents)]


def _share_text(share: pb.WinShare) -> str:
    return f"{share.percent:.1f}% ({share.low:.0f}–{share.high:.0f})" if share.matches else ""


def _status(grade: pb.Grade) -> str:
    return grade.status.replace("_", " ")


def _passed(grade: pb.Grade) -> str:
    return ("yes" if grade.passed else "no") if grade.HasField("passed") else ""
