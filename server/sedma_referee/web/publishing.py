"""Writing a static site into a folder."""

import shutil
import tempfile
from pathlib import Path

from ..errors import InputError, SedmaError
from .static_site import StaticSite

USUAL_REPLAYS = 1000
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
