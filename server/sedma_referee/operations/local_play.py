"""Launching bots for a command: to play a stored tournament, for a dry run, or for a check."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sedma import Clock
from sedma.v1.tournaments_pb2 import DryRunResponse

from ..arena import Arena, Bot
from ..bots.arguments import parse_bots
from ..bots.changes import BotChangedError, FileWatch
from ..bots.program import Program
from ..check import Report, Step, check_bot, log_file
from ..director import dry_run
from ..director.director import POLL_S
from ..director.league import Budget
from ..director.locks import only_process, pause_abandoned
from ..director.pairing_picker import first_processes
from ..director.results import NoVerdictError
from ..director.rulings import change_state
from ..director.tournament import Tournament
from ..errors import InputError, SedmaError
from ..events.event import Event
from ..store import Database
from ..store.database import make_data_folder
from ..store.tournaments import Kind, State, namesake_warning
from .access import ADMIN
from .event_loop import on_stop_signal, run_referee
from .host import Host
from .local_store import Summary
from .rulings import apply_ruling
from .runner import TournamentRunner

_T = TypeVar("_T")
_ANEW: dict[str, str] = {Kind.MATCH: "leave out --resume", Kind.LEAGUE: "add a version"}


class FailedBuildError(SedmaError):
    """The bot under check could not be built. `report` says so too."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


@dataclass(frozen=True)
class LocalTournament:
    """A stored tournament and its built bots. `again` says how to go on after an interruption."""

    host: Host
    id: str
    programs: Mapping[str, Program]
    again: str
    budget: Budget | None = None
    """A league has one, since it never finishes."""

    def play(
        self,
        announce: Callable[[Summary, int], None],
        progress: contextlib.AbstractContextManager[Callable[[Summary], None]],
    ) -> None:
        """Play what is left, if anything. `announce` is also told how many bot processes start."""
        busy = f"another process is playing {self.id} now"
        with Database(self.host.data) as database, contextlib.ExitStack() as playing:
            playing.callback(pause_abandoned, database)
            playing.enter_context(only_process(self.host.data, self.id, busy))
            stored = self._start(database)
            if stored.row.has_ended:
                announce(Summary(database, stored), 0)
                return
            announce(Summary(database, stored), first_processes(stored, self.host.concurrency))
            with self._with_advice(stored.row.kind), progress as on_progress:
                stored = run_referee(self._play(database, stored, on_progress))
        if stored.row.state != State.FINISHED and not self.budget:
            rows = stored.current.items()
            held = [f"Pairing {key} is held: {row.held}" for key, row in rows if row.held]
            raise SedmaError("\n".join([f"{self.id} is not finished; {self.again}", *held]))

    def _start(self, database: Database) -> Tournament:
        with database.writing() as connection:
            row = Tournament.load(connection, self.id).row
            is_new = row.state == State.PREPARED
            if row.state != State.FINISHED:
                verb = "start" if is_new else "resume"
                apply_ruling(connection, ADMIN, self.id, change_state, verb, on_server=False)
            warning = is_new and row.kind == Kind.RUN and namesake_warning(connection, self.id)
            stored = Tournament.load(connection, self.id)
        if warning:
            self.host.warn(warning)
        return stored

    async def _play(
        self, database: Database, stored: Tournament, on_progress: Callable[[Summary], None]
    ) -> Tournament:
        async def bots(_: Tournament) -> Mapping[str, Bot]:
            return self.host.bots(self.programs)

        watch = FileWatch(self.programs)
        async with self.host.open() as (arena, cluster):
            runner = TournamentRunner(database, arena, bots, {}, cluster)
            work = runner.play(stored, self.host.max_tables, watch, self.budget)
            task = _interruptible(arena, work)
            while not (await asyncio.wait([task], timeout=POLL_S))[0]:
                on_progress(Summary(database, runner.directors[self.id].tournament))
            return await task

    @contextlib.contextmanager
    def _with_advice(self, kind: str) -> Iterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            raise SedmaError(f"interrupted. Finished matches are stored; {self.again}") from None
        except BotChangedError as error:
            anew = _ANEW.get(kind, "add --fresh")
            raise SedmaError(
                f"{error}, so the run has stopped. Only matches from before that are stored.\n"
                f"Either undo the change ({self.again}), or {anew} to play the bot as it is now.\n"
                "A file that a bot writes itself belongs under exclude in its bot.toml."
            ) from None
        except NoVerdictError as error:
            raise SedmaError(f"{error}. Mend that, and run the test again") from None
        except SedmaError as error:
            raise SedmaError(f"{error}. Finished matches are stored; {self.again}") from None


def try_event(host: Host, event: Event, programs: Mapping[str, Program]) -> DryRunResponse:
    """Start each bot once, on this machine, and play nothing."""
    return dry_run.report(event, start_each(host, event, host.build(programs)), host.concurrency)


def start_each(host: Host, event: Event, built: Mapping[str, Program]) -> dict[str, str]:
    """Return what went wrong as each bot started, or an empty string."""
    bots, host = host.bots(built).values(), replace(host, cluster=None)

    async def start() -> dict[str, str]:
        async with host.open() as (arena, _):
            return await dry_run.start_each(arena, event, bots, arena.launcher.scratch / "logs")

    return run_referee(start())


def check(
    host: Host, text: str, clock: Clock, startup_ms: int, on_step: Callable[[Step], None] | None
) -> tuple[Report, Path]:
    """Walk the bot that `text` names through the protocol. Return the report and its log file."""
    programs = parse_bots([text], Path.cwd())
    try:
        [bot] = host.bots(host.build(programs)).values()
    except InputError:
        raise
    except SedmaError as error:
        [(name, program)] = programs.items()
        report = Report.of_failed_build(name, str(error), clock, program.is_stdio)
        raise FailedBuildError(str(error), report) from None
    make_data_folder(host.data)
    logs = host.data / "logs" / "check"

    walk = partial(
        check_bot, bot=bot, logs=logs, clock=clock, startup_ms=startup_ms, on_step=on_step
    )
    return run_in_arena(host, walk), log_file(logs, bot)


def run_in_arena(host: Host, work: Callable[[Arena], Coroutine[Any, Any, _T]]) -> _T:
    """Do work that stores nothing, so that an interruption simply ends it."""

    async def run() -> _T:
        async with host.open() as (arena, _):
            return await _interruptible(arena, work(arena))

    try:
        return run_referee(run())
    except asyncio.CancelledError:
        raise SedmaError("interrupted") from None


def _interruptible(arena: Arena, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
    """Begin `work` as a task that the first Ctrl-C or SIGTERM cancels."""
    task = asyncio.create_task(work)

    def stop() -> None:
        if not arena.is_stopping:
            arena.is_stopping = True
            task.cancel()

    on_stop_signal(stop)
    return task
