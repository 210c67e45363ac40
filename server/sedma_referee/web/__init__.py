"""The pages: standings, replays and live tables."""

from .server import serve_pages
from .site import Site

__all__ = ["Site", "serve_pages"]
