"""Pages of lists. A page token is a number that means something to the list that gave it."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from ..errors import InputError

USUAL_PAGE = 50
LARGEST_PAGE = 200

_T = TypeVar("_T")


class ListRequest(Protocol):
    page_size: int
    page_token: str


def page_size(request: ListRequest) -> int:
    return min(request.page_size or USUAL_PAGE, LARGEST_PAGE)


def page_start(token: str) -> int:
    if token and not (token.isascii() and token.isdigit() and len(token) < 16):
        raise InputError("this page token is not one that the server gave")
    return int(token or 0)


def page_of(items: Sequence[_T], request: ListRequest) -> tuple[Sequence[_T], str]:
    """Return the page that is asked for, and the token of the next."""
    start = page_start(request.page_token)
    end = start + page_size(request)
    return items[start:end], str(end) if end < len(items) else ""
