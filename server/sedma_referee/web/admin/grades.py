"""The organiser's page of an event's grades, and their file."""

from starlette.responses import Response

from sedma.v1 import tournaments_pb2 as pb

from ...operations import Caller, grade_tables
from ...operations.grades import get_grades
from ..downloads import spreadsheet
from ..page_request import PageRequest, needs


def _grades(request: PageRequest, caller: Caller) -> pb.GetGradesResponse:
    query = pb.GetGradesRequest(tournament=request.http.path_params["id"])
    return get_grades(request.reader, caller, query)


@needs("GetGrades")
def grades_page(request: PageRequest, caller: Caller) -> Response:
    grades = _grades(request, caller)
    return request.page(
        caller,
        "admin/grades.html",
        t=grades.tournament,
        rows=grade_tables.grade_rows(grades),
        remarks=grade_tables.grade_remarks(grades),
        warning=grade_tables.provisional_warning(grades),
    )


@needs("GetGrades")
def grades_file(request: PageRequest, caller: Caller) -> Response:
    separator = grade_tables.separator_named(request.text("separator") or "comma")
    grades = _grades(request, caller)
    stem = f"{grades.tournament.id}-{'provisional-' * grades.provisional}grades"
    return spreadsheet(stem, grade_tables.grades_csv(grades, separator))
