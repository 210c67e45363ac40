"""Slots for what a sandbox runs besides frames: builds, and the end of a process."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator

from ..launch.processes import Process, wait_briefly
from .resources import ArenaResources
from .slots import Share

BUILD_SLICE_S = 1.0
_LONGEST_WAIT_S = 5.0


async def stop_in_slot(
    arena: ArenaResources, share: Share, process: Process, grace_s: float
) -> None:
    """End a paused process. If no slot comes free soon, it is killed without running again."""
    async with contextlib.AsyncExitStack() as slot:
        allowed_s = 0.0
        try:
            if process.is_sandboxed and not process.exited.is_set():
                async with asyncio.timeout(_LONGEST_WAIT_S):
                    await slot.enter_async_context(arena.slots.held(share))
                process.resume()
                # A killed sandbox uses its cores until it has gone, even if this is cancelled.
                slot.push_async_callback(wait_briefly, process.drained, _LONGEST_WAIT_S)
            allowed_s = grace_s
        except TimeoutError:
            pass
        finally:
            await arena.launcher.stop(process, allowed_s)


@contextlib.asynccontextmanager
async def build_slot(arena: ArenaResources) -> AsyncIterator[None]:
    """Hold a slot for a build. If it is the only one, the build and play take turns in it."""
    slots, sandbox, granted = arena.slots, arena.sandbox, asyncio.Event()
    assert sandbox is not None

    async def hold() -> None:
        while True:
            async with slots.held(Share()):
                sandbox.resume_builds()
                granted.set()
                await asyncio.sleep(BUILD_SLICE_S)
                while not (slots.count == 1 and slots.is_wanted and sandbox.pause_builds()):
                    await asyncio.sleep(BUILD_SLICE_S)
            await asyncio.sleep(BUILD_SLICE_S)

    holder = asyncio.create_task(hold())
    try:
        await granted.wait()
        yield
    finally:
        holder.cancel()
