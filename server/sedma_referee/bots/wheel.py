"""A wheel of the referee that is running, made from its own files. No package index has one."""

import base64
import csv
import hashlib
import io
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import sedma

from .. import __version__
from .folders import all_files, unexcluded_files
from .manifest import MANIFEST, read_manifest
from .starters import proto_folder, search_examples

WHEEL_NAME = f"sedma_referee-{__version__}-py3-none-any.whl"
_INFO = f"sedma_referee-{__version__}.dist-info"
_SHIPPED = "sedma_referee/shipped"
_VERSION_LINE = re.compile(r"(?m)^Version: .*")
_TAGS = "Wheel-Version: 1.0\nGenerator: sedma\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def make_wheel() -> bytes:
    packed, record = io.BytesIO(), io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(packed, "w") as wheel:

        def add(name: str, data: bytes, mode: int = 0o100644) -> None:
            member = zipfile.ZipInfo(name)
            member.external_attr = mode << 16
            wheel.writestr(member, data, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
            rows.writerow([name, f"sha256={digest.decode()}", len(data)])

        for name, path in _files():
            add(name, path.read_bytes(), path.stat().st_mode | 0o644)
        installed = metadata.distribution("sedma-referee")
        for name in ("METADATA", "entry_points.txt"):
            # An editable install keeps the version that it had then, and pip refuses a mismatch.
            text = _VERSION_LINE.sub(f"Version: {__version__}", installed.read_text(name) or "", 1)
            add(f"{_INFO}/{name}", text.encode())
        add(f"{_INFO}/WHEEL", _TAGS.encode())
        rows.writerow([f"{_INFO}/RECORD", "", ""])
        add(f"{_INFO}/RECORD", record.getvalue().encode())
    return packed.getvalue()


def _files() -> Iterator[tuple[str, Path]]:
    package, proto = Path(__file__).parents[1], proto_folder()
    folders = {"sedma": Path(sedma.__file__).parent, "sedma_referee": package}
    folders[f"{_SHIPPED}/proto"] = proto
    folders[f"{_SHIPPED}/clients/search-examples"] = search_examples()
    for prefix, folder in folders.items():
        for name in all_files(folder):
            if not name.startswith("shipped/"):
                yield f"{prefix}/{name}", folder / name
    # In a checkout, a starter's folder may also hold what was built there.
    for manifest in sorted(proto.parent.glob(f"clients/*/{MANIFEST}")):
        starter = manifest.parent
        for name in unexcluded_files(starter, read_manifest(starter)):
            yield f"{_SHIPPED}/clients/{starter.name}/{name}", starter / name
