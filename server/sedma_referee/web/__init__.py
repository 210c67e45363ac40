"""The web face: pages of standings, replays and live tables."""

from .page_request import Site
from .server import serve_pages

__all__ = ["Site", "serve_pages"]
