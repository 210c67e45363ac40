"""Writing a .zip that is sent to someone, without keeping it on the disk."""

import io
import zipfile
from pathlib import Path


class ZipBuffer:
    """A .zip is written to this, and taken from it as it grows."""

    def __init__(self) -> None:
        self.pending = bytearray()

    def write(self, data: bytes, /) -> int:
        self.pending += data
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self, most: int | None = None) -> bytes:
        taken = bytes(self.pending[:most])
        del self.pending[:most]
        return taken


def zip_folder(folder: Path, pattern: str = "*") -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob(pattern)):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()
