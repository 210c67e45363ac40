"""Playing a stored tournament of launched bots to its end, in this process."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..arena import MAX_TABLES, Arena, Bot
from ..bots.builds import ensure_built, run_here
from ..bots.changes import BotChangedError, FileWatch
from ..bots.program import Program
from ..cluster import ClusterSettings, open_cluster
from ..director.director import POLL_S, Director
from ..director.locks import only_process, pause_abandoned
from ..director.pairing_picker import first_processes
from ..director.results import NoVerdictError
from ..director.rulings import change_state
from ..director.tournament import Tournament
from ..errors import InputError, SedmaError
from ..events.mode import Mode
from ..launch.sandbox import Limits, Sandbox
from ..operations.event_loop import on_stop_signal, run_referee
from ..operations.exports import export
from ..operations.tournament_messages import tournament_message
from ..records import to_json_line
from ..store import Database
from ..store.tournaments import Kind, State, namesake_warning
from ..text import count
from .flags import concurrency_from, limits_from
from .output import tables
from .output.progress import Update, progress_display
from .output.summary import commitments, json_summary, secrets, show_summary
from .output.terminal import require_writable, say, show, show_json, warn, written_to


def sandbox_from(
    is_wanted: bool, limits: Sequence[str] | None, mounts: Sequence[Path] | None, data: Path
) -> Sandbox | None:
    if not is_wanted:
        if limits or mounts:
            raise InputError("--limit and --mount are for the sandbox; add --sandbox")
        return None
    sandbox = Sandbox(limits_from(limits, mounts), hidden=[data])
    sandbox.self_test()
    return sandbox


@dataclass(frozen=True)
class Session:
    """How a command plays. None of it changes the results."""

    data: Path
    asked_concurrency: int | None = None
    max_tables: int | None = None
    sandbox: Sandbox | None = None
    records: Path | None = None
    as_json: bool = False
    cluster: ClusterSettings | None = None

    def __post_init__(self) -> None:
        if self.as_json and self.records == Path("-"):
            raise InputError("--json has standard output to itself, so give --records a file")
        if self.records is not None and self.records.parent != self.data:
            require_writable(self.records)

    @cached_property
    def concurrency(self) -> int:
        return concurrency_from(self.asked_concurrency, self.limits)

    @property
    def limits(self) -> Limits | None:
        return self.sandbox.limits if self.sandbox else None

    def build(self, programs: Mapping[str, Program]) -> dict[str, Program]:
        run = self.sandbox.run_build if self.sandbox else run_here
        return {name: ensure_built(program, say, run) for name, program in programs.items()}

    def bots(self, programs: Mapping[str, Program]) -> dict[str, Bot]:
        mode = Mode.HOSTED if self.sandbox else Mode.LAUNCHED
        return {name: Bot(name, mode, program) for name, program in programs.items()}

    def play(
        self,
        database: Database,
        tournament: Tournament,
        programs: Mapping[str, Program],
        again: str,
    ) -> Tournament:
        """Play what is left, and report. `again` says how to go on after an interruption."""
        busy = f"another process is playing {tournament.id} now"
        with contextlib.ExitStack() as playing:
            playing.callback(pause_abandoned, database)
            playing.enter_context(only_process(self.data, tournament.id, busy))
            with database.writing() as connection:
                state = Tournament.load(connection, tournament.id).row.state
                if state != State.FINISHED:
                    verb = "start" if state == State.PREPARED else "resume"
                    change_state(connection, tournament.id, verb)
                tournament = Tournament.load(connection, tournament.id)
                is_new_event = state == State.PREPARED and tournament.row.kind == Kind.RUN
                warning = is_new_event and namesake_warning(connection, tournament.id)
            if warning:
                warn(warning)
            self._announce(tournament)
            if state != State.FINISHED:
                tournament = self._play_rest(database, tournament, programs, again)
        if self.records is not None:
            with written_to(self.records) as file:
                file.writelines(to_json_line(each) + "\n" for each in export(tournament, database))
        if self.as_json:
            for line in secrets(tournament):
                say(line)
            show_json(json_summary(tournament))
        else:
            show_summary(database, tournament)
        return tournament

    def _play_rest(
        self,
        database: Database,
        tournament: Tournament,
        programs: Mapping[str, Program],
        again: str,
    ) -> Tournament:
        try:
            with progress_display() as update:
                tournament = run_referee(self._direct(database, tournament, programs, update))
        except asyncio.CancelledError:
            raise SedmaError(f"interrupted. Finished matches are stored; {again}") from None
        except BotChangedError as error:
            anew = "leave out --resume" if tournament.row.kind == Kind.MATCH else "add --fresh"
            raise SedmaError(
                f"{error}, so the run has stopped. Only matches from before that are stored.\n"
                f"Either undo the change ({again}), or {anew} to play the bot as it is now.\n"
                "A file that a bot writes itself belongs under exclude in its bot.toml."
            ) from None
        except NoVerdictError as error:
            raise SedmaError(f"{error}. Mend that, and run the test again") from None
        except SedmaError as error:
            raise SedmaError(f"{error}. Finished matches are stored; {again}") from None
        if tournament.row.state != State.FINISHED:
            rows = tournament.current.items()
            warnings = [f"Pairing {key} is held: {row.held}" for key, row in rows if row.held]
            raise SedmaError("\n".join([f"{tournament.id} is not finished; {again}", *warnings]))
        return tournament

    async def _direct(
        self,
        database: Database,
        tournament: Tournament,
        programs: Mapping[str, Program],
        update: Update,
    ) -> Tournament:
        async def cast(_: Tournament) -> Mapping[str, Bot]:
            return self.bots(programs)

        watch = FileWatch(programs)
        async with (
            open_cluster(self.cluster, self.sandbox) as cluster,
            Arena(self.concurrency, sandbox=self.sandbox) as arena,
        ):
            director = Director(
                database,
                arena,
                tournament,
                cast,
                cluster=cluster,
                max_tables=self.max_tables or MAX_TABLES,
                watch=watch,
            )
            task = asyncio.create_task(director.run())

            def stop() -> None:
                if not arena.is_stopping:
                    arena.is_stopping = True
                    task.cancel()

            on_stop_signal(stop)
            while not (await asyncio.wait([task], timeout=POLL_S))[0]:
                update(*_progress(director.tournament))
            await task
            return director.tournament

    def _announce(self, tournament: Tournament) -> None:
        tell, event = say if self.as_json else show, tournament.event
        size = count(tournament.expected_matches or 0, "match", "matches")
        title = f"{event.name} ({tournament.id})"
        if tournament.row.has_ended:
            tell(f"{title} has been played already.")
            return
        processes = f"{first_processes(tournament, self.concurrency)} bot processes"
        processes += " at a time" * (len(event.entries) > 2)
        tell(
            f"{title}: {'at most ' * bool(event.sprt)}{size}"
            + (f", {tournament.matches:,} of them stored" if tournament.matches else "")
            + (". The cluster starts the bots." if self.cluster else f". Starting {processes}.")
        )
        for line in commitments(tournament):
            tell(line)


def _progress(tournament: Tournament) -> tuple[int, int | None, str]:
    sprt, tally = tournament.event.sprt, tournament.head_to_head
    if sprt is None or tally is None:
        text = tables.progress(tournament_message(tournament))
        return tournament.matches, tournament.expected_matches, text
    low, high = sprt.bounds
    text = f"{tally.matches:,} matches, LLR {sprt.llr(tally.counts):.2f} ({low:.2f}, {high:.2f})"
    return tally.matches, None, text
