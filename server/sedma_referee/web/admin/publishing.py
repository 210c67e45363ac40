"""The organiser's download of a tournament's static site, as a .zip."""

import asyncio
import zipfile
from collections.abc import AsyncGenerator
from contextlib import ExitStack

from starlette.responses import Response

from ...operations import Caller
from ...operations.zip_writing import ZipBuffer
from ...text import slug
from ..downloads import Download, saved_as
from ..page_request import PageRequest
from ..publishing import USUAL_REPLAYS
from ..static_site import StaticSite


async def site_zip(request: PageRequest) -> Response:
    def prepare(_: Caller) -> StaticSite:
        return StaticSite(request.reader, request.http.path_params["id"], USUAL_REPLAYS)

    site = await request.run("DownloadSite", prepare)
    stem = slug(f"{site.tournament.id}-site", "site", 120)

    async def chunks() -> AsyncGenerator[bytes]:
        output, last = ZipBuffer(), ""
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive, ExitStack() as opened:
            async for name, content in site.files():
                if name != last:
                    opened.close()
                    is_long, last = name == "records.jsonl", name
                    member = archive.open(f"{stem}/{name}", "w", force_zip64=is_long)
                    opened.enter_context(member)
                # A token that has been revoked ends the download.
                request.admit("DownloadSite")
                await asyncio.to_thread(member.write, content)
                yield output.take()
        yield output.take()

    return Download(request, "DownloadSite", chunks(), saved_as(stem, ".zip"), "application/zip")
