"""The page that gets a newcomer started, and the starters and the wheel that it offers."""

import tempfile
from functools import cache, partial
from pathlib import Path

from starlette.responses import Response

from sedma.v1.submissions_pb2 import GetSubmissionRulesRequest

from .. import __version__
from ..bots.starters import LANGUAGES, STDIO_LANGUAGES, new_project
from ..bots.wheel import WHEEL_NAME, make_wheel
from ..bots.wheel_platforms import pip_options
from ..errors import NotFoundError
from ..operations import Caller
from ..operations.zip_writing import zip_folder
from .downloads import saved_as
from .page_request import PageRequest, needs

_STARTERS = (*LANGUAGES, *(f"{language}-stdio" for language in STDIO_LANGUAGES))
_wheel = cache(make_wheel)


async def start_page(request: PageRequest) -> Response:
    uploads = None
    if request.site.address:
        uploads = await request.call("GetSubmissionRules", GetSubmissionRulesRequest())
    page = partial(
        request.page,
        template="start.html",
        uploads=uploads,
        pip_options=uploads and pip_options(uploads.wheel_platforms, uploads.python_version),
        starters=_STARTERS,
        wheel=WHEEL_NAME,
        version=__version__,
    )
    return await request.run("GetSubmissionRules", page)


@needs("GetSubmissionRules")
def starter(request: PageRequest, caller: Caller) -> Response:
    name = request.http.path_params["starter"]
    if name not in _STARTERS:
        raise NotFoundError(f"there is no such starter; there are {', '.join(_STARTERS)}")
    return Response(_starter_zip(name), 200, saved_as(f"mybot-{name}", ".zip"), "application/zip")


@needs("GetSubmissionRules")
def wheel(request: PageRequest, caller: Caller) -> Response:
    if request.http.path_params["wheel"] != WHEEL_NAME:
        raise NotFoundError(f"this server runs another release; get /start/{WHEEL_NAME}")
    return Response(_wheel(), media_type="application/octet-stream")


@cache
def _starter_zip(name: str) -> bytes:
    language, _, stdio = name.partition("-")
    with tempfile.TemporaryDirectory() as scratch:
        new_project(language, Path(scratch, "mybot"), stdio=bool(stdio))
        return zip_folder(Path(scratch))
