"""Showing how far a tournament has come: a bar on a terminal, or else a line now and then."""

import contextlib
from collections.abc import Callable, Iterator
from time import monotonic

from .terminal import can_draw, say

_LINE_EVERY_S = 10.0


@contextlib.contextmanager
def progress_display() -> Iterator[Callable[[int, int, str], None]]:
    """Yield a function of the matches played, their total or 0, and a line about them."""
    if not can_draw():
        said_at = monotonic()

        def say_now_and_then(_done: int, _total: int, text: str) -> None:
            nonlocal said_at
            if monotonic() - said_at >= _LINE_EVERY_S:
                said_at = monotonic()
                say(text)

        yield say_now_and_then
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(30), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda done, total, text: bar.update(
            task, completed=done, total=total or None, description=text, refresh=True
        )
