"""Writing a static site into a folder, or sending it as a zip."""

import asyncio
import shutil
import tempfile
import zipfile
from collections.abc import AsyncGenerator
from contextlib import ExitStack
from pathlib import Path

from starlette.responses import Response

from ..errors import InputError, SedmaError
from ..operations import Caller
from ..text import slug
from .downloads import Download, saved_as
from .page_request import PageRequest
from .static_site import StaticSite

USUAL_REPLAYS = 1000
_FOR_ORGANISERS = "ListRulings"
"""A site is costly to make, so only those who may do this may ask a server for one."""
_PARTS = ("index.html", "records.jsonl", "standings.csv", "pages", "replays", "static")
_MARK = b'<meta name="generator" content="sedma publish">'


def _require_place(folder: Path) -> None:
    """An earlier site may be replaced, but nothing of the user's."""
    index = folder / "index.html"
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder; choose another name")
    if index.is_file() and _MARK in index.read_bytes():
        return
    for part in (folder / name for name in _PARTS):
        if part.exists():
            raise InputError(f"the site would replace {part}; move that, or choose another folder")


async def write_site(site: StaticSite, folder: Path) -> None:
    """An earlier site stays until the new one is whole. Other files in the folder are kept."""
    try:
        _require_place(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
            draft = Path(name)
            async for file, content in site.files():
                (draft / file).parent.mkdir(exist_ok=True)
                with (draft / file).open("ab") as output:
                    output.write(content)
            for part in _PARTS:
                if (folder / part).is_dir():
                    shutil.rmtree(folder / part)
                if (draft / part).exists():
                    (draft / part).replace(folder / part)
    except OSError as error:
        raise SedmaError(f"cannot write the site in {folder}: {error.strerror or error}") from None


class _Outbox:
    """What a zip is written to, and taken from as it grows."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes, /) -> int:
        self._written += data
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        ready, self._written = bytes(self._written), bytearray()
        return ready


async def site_zip(request: PageRequest) -> Response:
    def prepare(_: Caller) -> StaticSite:
        return StaticSite(request.reader, request.http.path_params["id"], USUAL_REPLAYS)

    site = await request.run(_FOR_ORGANISERS, prepare)
    stem = slug(f"{site.tournament.id}-site", "site", 120)

    async def chunks() -> AsyncGenerator[bytes]:
        outbox, last = _Outbox(), ""
        with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED) as archive, ExitStack() as opened:
            async for name, content in site.files():
                if name != last:
                    opened.close()
                    is_long, last = name == "records.jsonl", name
                    member = archive.open(f"{stem}/{name}", "w", force_zip64=is_long)
                    opened.enter_context(member)
                # A token that has been revoked ends the download.
                request.admit(_FOR_ORGANISERS)
                await asyncio.to_thread(member.write, content)
                yield outbox.take()
        yield outbox.take()

    return Download(request, _FOR_ORGANISERS, chunks(), saved_as(stem, ".zip"), "application/zip")
