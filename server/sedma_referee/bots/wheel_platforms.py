"""Which Python wheels with native code run on a host, and how to ask pip for them."""

import re
from collections.abc import Iterable

# pip takes a platform exactly, not as "this or older". Wheels are built for only a few of them.
_USUAL = re.compile(r"manylinux2014_|manylinux_2_(17|24|28|34|39)_|musllinux_")


def wheel_platforms() -> list[str]:
    """Return the platform tags that this machine takes, best first."""
    from packaging.tags import platform_tags

    return list(platform_tags())


def pip_options(platforms: Iterable[str], python_version: str) -> str:
    """Return the options with which pip, on any machine, fetches a Linux host's wheels."""
    usual = " ".join(f"--platform {tag}" for tag in platforms if _USUAL.match(tag))
    python = ".".join(python_version.split(".")[:2])
    return usual and f"--only-binary :all: --python-version {python} {usual}"
