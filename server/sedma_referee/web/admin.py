"""The organiser's first page. Each section has a module of its own, and a line in `admin.html`."""

from starlette.responses import Response

from ..operations import Caller
from .page_request import PageRequest, needs


@needs("ListEntrants")
def overview(request: PageRequest, caller: Caller) -> Response:
    return request.page(caller, "admin_overview.html")
