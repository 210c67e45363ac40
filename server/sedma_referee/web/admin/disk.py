"""The organiser's page of what takes the space, and for how long it is kept."""

import asyncio

from starlette.responses import Response

from ...operations.disk_usage import disk_usage
from ..page_request import PageRequest


async def disk_page(request: PageRequest) -> Response:
    with request.dispatcher.admitted("GetDiskUsage", request.token) as caller:
        # This is slow on a large folder, and would hold up the thread that organisers share.
        usage = await asyncio.to_thread(disk_usage, request.reader.database)
    return await request.show(caller, "admin/disk.html", usage=usage)
