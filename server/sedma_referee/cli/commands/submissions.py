"""`sedma submit`, `logs` and `submissions`: bots that a server's host runs."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from ...errors import InputError, SedmaError
from ...text import count, format_duration, slug
from .. import options
from ..output.terminal import as_json, say, show, show_json, show_table

if TYPE_CHECKING:
    from sedma.client import Client
    from sedma.v1.submissions_pb2 import Deadline, Submission

app = options.new_app("List uploads; or show, download or roll back one; or set the deadline.")

_LARGEST_VERSION = 2**32 - 1
Whose = Annotated[str, Option(metavar="NAME", help="For the organiser: whose.", show_default=False)]
Version = Annotated[int, Argument(min=1, max=_LARGEST_VERSION, help="Its number in the list.")]
AnyVersion = Annotated[
    int | None,
    Argument(min=1, max=_LARGEST_VERSION, help="Its number in the list; else the current one."),
]
VersionOrLatest = Annotated[
    int | None,
    Argument(min=1, max=_LARGEST_VERSION, help="Its number in the list; else the latest."),
]


def submit(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that holds a bot.toml.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Prepare it, and send nothing.")] = False,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the upload into this new folder.")
    ] = None,
    no_wait: Annotated[bool, Option("--no-wait", help="Do not wait for the check.")] = False,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Upload a bot for the server's host to build, check and run."""
    from ..connection import connect
    from ..uploads import prepared

    if dry_run:
        with prepared(folder, keep, None):
            say("Nothing was sent.")
        return
    with connect(data, as_entrant=True) as client:
        rules = client.submission_rules()
        if rules.refusal:
            raise InputError(rules.refusal)
        with prepared(folder, keep, rules.limits) as archive:
            version = client.submit(archive)
        say(f"Received as version {version.version} at {version.received_at}.")
        if not no_wait:
            say("Waiting for the build and the check, which go on if you interrupt this.")
            version = client.wait_for_check(version.version, on_change=_say_progress)
    _report(version, is_json)


def logs(
    tournament: Annotated[
        str,
        Argument(
            metavar="[TOURNAMENT]",
            help="Its id or name; else the newest that the bot is in.",
            show_default=False,
        ),
    ] = "",
    pairing: Annotated[
        str, Option(metavar="KEY", help="Only this one, such as r2-p1.", show_default=False)
    ] = "",
    entrant: Whose = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Show what your uploaded bot printed, in the pairings that are over."""
    log = None
    with _connect(data) as client:
        found = client.logs(tournament, pairing, entrant)
        if is_json:
            show_json({"logs": list(map(as_json, found))})
            return
        for log in found:
            show(f"== {log.tournament} {log.pairing} {log.process}")
            _show_lines(log.text)
    if log is None:
        say("The bot has printed nothing in a pairing that is over.")
        say("If it forfeited a match, the server's pages say why, under its name.")


@app.callback(invoke_without_command=True)
def _list_by_default(
    context: Context,
    entrant: Whose = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    if context.invoked_subcommand is None:
        list_(entrant, is_json, data)
    elif entrant or is_json or data is not None:
        raise InputError(f"put the options after {context.invoked_subcommand}")


@app.command("list")
def list_(
    entrant: Whose = "", is_json: options.Json = False, data: options.DataOrServer = None
) -> None:
    """List the versions, newest first. The organiser sees everyone's."""
    with _connect(data) as client:
        versions = list(client.submissions(entrant))
    if is_json:
        show_json({"submissions": list(map(as_json, versions))})
    elif versions:
        headings = ["Entrant", ">Version", "State", "Received", ">Files", "Digest", "Note"]
        show_table(headings, map(_row, versions))
    else:
        show("Nothing has been uploaded yet.")


@app.command("show")
def show_(
    version: VersionOrLatest = None,
    entrant: Whose = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Show what a version's build and check found."""
    with _connect(data) as client:
        found = client.submission(version, entrant) if version else _latest(client, entrant)
    if is_json:
        show_json(as_json(found))
    else:
        state = _place(found) if found.queue_place else found.state
        show(f"Version {found.version} of {found.entrant}: {state}. Digest {found.digest}")
        _show_lines(found.report)


@app.command()
def download(
    version: AnyVersion = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="A new folder. [default: ENTRANT-VERSION]"),
    ] = None,
    entrant: Whose = "",
    data: options.DataOrServer = None,
) -> None:
    """Write a version's files, as they were uploaded, into a new folder."""
    from ..uploads import require_new, write_folder

    with _connect(data) as client, tempfile.TemporaryFile() as archive:
        found = client.submission(version or 0, entrant)
        folder = output or Path(f"{slug(found.entrant, 'bot')}-{found.version}")
        require_new(folder)
        client.download(archive, found.version, entrant)
        write_folder(archive, folder)
    show(f"Wrote {count(found.files, 'file')} of version {found.version} into {folder}.")


@app.command()
def rollback(version: Version, entrant: Whose = "", data: options.DataOrServer = None) -> None:
    """Make a version that passed the current one again."""
    with _connect(data) as client:
        new = client.roll_back(version, entrant)
    show(f"{new.entrant} now plays with the files of version {version}, as version {new.version}.")


# An offset such as -05:00 is no option.
@app.command(context_settings={"ignore_unknown_options": True})
def deadline(
    time: Annotated[
        list[str],
        Argument(metavar="TIME", help="With a zone, as in 2027-03-01T18:00+01:00; or now or none."),
    ],
    entrant: Annotated[
        str, Option(metavar="NAME", help="Extend it for this entrant alone.", show_default=False)
    ] = "",
    data: options.DataOrServer = None,
) -> None:
    """Set the time at which uploads and roll-backs end. For the organiser."""
    with _connect(data) as client:
        _show_deadlines(client.set_deadline(" ".join(time), entrant))


@app.command()
def rules(is_json: options.Json = False, data: options.DataOrServer = None) -> None:
    """Show the deadline, the check's clock, and the limits of uploads and of the sandbox."""
    with _connect(data) as client:
        found = client.submission_rules()
    if is_json:
        show_json(as_json(found))
        return
    show(f"Uploads are refused: {found.refusal}." if found.refusal else "Uploads are open.")
    _show_deadlines(found.deadlines)
    show(f"The host's processor is {found.machine}, and its Python is {found.python_version}.")
    show(f"Toolchains: {', '.join(['those in /usr', *found.mounts])}")
    if cores := found.limits.get("cores"):
        show(f"A bot has {count(cores, 'core')} to itself while it thinks.")
    if found.HasField("check_clock"):
        clock = found.check_clock
        times = clock.move_time_ms, clock.bank_ms, clock.margin_ms, found.check_startup_ms
        move_time, bank, margin, startup = (format_duration(ms / 1000) for ms in times)
        show(
            f"The check allows {move_time} a turn, a bank of {bank}, a margin of {margin}, "
            f"and {startup} to start."
        )
    show_table(["Limit", ">Value"], [(key, f"{n:,}") for key, n in sorted(found.limits.items())])


def _connect(data: Path | None) -> AbstractContextManager[Client]:
    """As whoever SEDMA_TOKEN is, even beside the data folder; or else as the admin."""
    from ..connection import connect

    return connect(data, as_entrant=bool(os.environ.get("SEDMA_TOKEN")))


def _latest(client: Client, entrant: str) -> Submission:
    """Not the current one: whoever asks for a report most often wants to know why one failed."""
    newest = next(client.submissions(entrant), None)
    return client.submission(newest.version if newest else 0, entrant)


def _say_progress(version: Submission) -> None:
    say(f"It is {_place(version)}." if version.queue_place else "It is being built and checked.")


def _place(version: Submission) -> str:
    return f"number {version.queue_place} in the queue"


def _report(version: Submission, is_json: bool) -> None:
    if is_json:
        show_json(as_json(version))
    else:
        _show_lines(version.report)
    if version.state in ("failed", "held"):
        verdict = "failed" if version.state == "failed" else "has not been checked yet"
        raise SedmaError(f"version {version.version} {verdict}; any that passed before still plays")
    if version.state == "passed":
        outcome = "it is your current version" if version.current else "a later one has too"
        say(f"Version {version.version} passed, and {outcome}.")


def _row(version: Submission) -> tuple[object, ...]:
    notes = {
        "current": version.current,
        f"roll-back to {version.repeats}": version.repeats,
        _place(version): version.queue_place,
        "files removed": version.expired,
    }
    return (
        *(version.entrant, version.version, version.state, version.received_at),
        *(f"{version.files:,}", version.digest[:12], ", ".join(filter(notes.get, notes))),
    )


def _show_lines(text: str) -> None:
    for line in text.splitlines():
        show(line)


def _show_deadlines(deadlines: Iterable[Deadline]) -> None:
    lines = [
        f"Extended for {each.entrant} to {each.time}" if each.entrant else f"Deadline: {each.time}"
        for each in deadlines
    ]
    _show_lines("\n".join(lines) or "There is no deadline.")
