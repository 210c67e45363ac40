"""`sedma submissions`: the bots that entrants have uploaded to a server."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from ...errors import InputError, SedmaError
from ...text import count, format_duration, slug
from .. import options
from ..connection import connect_as_token_holder
from ..options import DataOrServer, Json
from ..output import tables
from ..output.terminal import require_writable, show, show_json, show_lines, show_table

if TYPE_CHECKING:
    from sedma.v1.submissions_pb2 import Deadline, Submission

app = options.new_app("List uploads; or show, download or roll back one; or set the deadline.")

_Group = Annotated[str, Option(metavar="NAME", help="Only this group.", show_default=False)]
_LARGEST_VERSION = 2**32 - 1
Version = Annotated[int, Argument(min=1, max=_LARGEST_VERSION, help="Its number in the list.")]
VersionOrCurrent = Annotated[
    int | None,
    Argument(min=1, max=_LARGEST_VERSION, help="Its number; by default the current one."),
]
VersionOrLatest = Annotated[
    int | None,
    Argument(min=1, max=_LARGEST_VERSION, help="Its number; by default the latest."),
]


@app.callback(invoke_without_command=True)
def _list_by_default(
    context: Context,
    entrant: options.Entrant = "",
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    if context.invoked_subcommand is None:
        list_(entrant, is_json, data)
    elif entrant or is_json or data is not None:
        raise InputError(f"put the options after {context.invoked_subcommand}")


@app.command("list")
def list_(entrant: options.Entrant = "", is_json: Json = False, data: DataOrServer = None) -> None:
    """List the versions, newest first. The organiser sees everyone's."""
    with connect_as_token_holder(data) as client:
        versions = list(client.submissions(entrant))
    if is_json:
        show_json({"submissions": versions})
    elif versions:
        headings = ["Entrant", ">Version", "State", "Received", ">Files", "Digest", "Note"]
        show_table(headings, map(_row, versions))
    else:
        show("Nothing has been uploaded yet.")


@app.command("show")
def show_(
    version: VersionOrLatest = None,
    entrant: options.Entrant = "",
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    """Show what a version's build and check found."""
    with connect_as_token_holder(data) as client:
        # The default is the newest, not the current one, since the report of a failure is wanted.
        newest = None if version else next(client.submissions(entrant), None)
        found = client.submission(newest.version if newest else version or 0, entrant)
    if is_json:
        show_json(found)
    else:
        state = tables.queue_place(found) if found.queue_place else found.state
        show(f"Version {found.version} of {found.entrant}: {state}. Digest {found.digest}")
        show_lines(found.report.splitlines())


@app.command()
def download(
    version: VersionOrCurrent = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="A new folder. [default: ENTRANT-VERSION]"),
    ] = None,
    entrant: options.Entrant = "",
    data: DataOrServer = None,
) -> None:
    """Write a version's files, as they were uploaded, into a new folder."""
    from ..uploads import require_new, write_folder

    with connect_as_token_holder(data) as client, tempfile.TemporaryFile() as archive:
        found = client.submission(version or 0, entrant)
        folder = output or Path(f"{slug(found.entrant, 'bot')}-{found.version}")
        require_new(folder)
        client.download(archive, found.version, entrant)
        write_folder(archive, folder)
    show(f"Wrote {count(found.files, 'file')} of version {found.version} into {folder}.")


@app.command("download-all")
def download_all(
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The .zip to write.")
    ] = Path("uploads.zip"),
    group: _Group = "",
    data: DataOrServer = None,
) -> None:
    """Write each entrant's current version, or else its latest, into a .zip. For the organiser."""
    from ...files import replacing

    require_writable(output)
    with connect_as_token_holder(data) as client:
        try:
            with replacing(output) as draft, draft.open("wb") as file:
                client.download_all(file, group)
        except OSError as error:
            raise SedmaError(f"cannot write {output}: {error.strerror}") from None
    show(f"Wrote {output}. Its uploads.csv says whose each folder is.")


@app.command()
def missing(group: _Group = "", is_json: Json = False, data: DataOrServer = None) -> None:
    """List the entrants who have no upload that has passed. For the organiser."""
    with connect_as_token_holder(data) as client:
        found = [
            each for each in client.submission_summaries(group) if not each.HasField("current")
        ]
    if is_json:
        show_json({"missing": found})
    elif found:
        rows = [(e.entrant, e.group, e.latest.state or "none accepted", e.extension) for e in found]
        show_table(["Entrant", "Group", "Latest upload", "Extension"], rows)
    else:
        show("Nobody is missing.")


@app.command()
def rollback(version: Version, entrant: options.Entrant = "", data: DataOrServer = None) -> None:
    """Make a version that passed the current one again."""
    with connect_as_token_holder(data) as client:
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
    data: DataOrServer = None,
) -> None:
    """Set the time at which uploads and roll-backs end. For the organiser."""
    with connect_as_token_holder(data) as client:
        _show_deadlines(client.set_deadline(" ".join(time), entrant))


@app.command()
def rules(is_json: Json = False, data: DataOrServer = None) -> None:
    """Show the deadline, the check's clock, and the limits of uploads and of the sandbox."""
    from ...bots.wheel_platforms import pip_options

    with connect_as_token_holder(data) as client:
        found = client.submission_rules()
    if is_json:
        show_json(found)
        return
    show(f"Uploads are refused: {found.refusal}." if found.refusal else "Uploads are open.")
    _show_deadlines(found.deadlines)
    show(f"The host's processor is {found.machine}, and its Python is {found.python_version}.")
    if options := pip_options(found.wheel_platforms, found.python_version):
        show(f"To vendor Python packages with native code, give pip: {options}")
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


def _row(version: Submission) -> tuple[object, ...]:
    notes = {
        "current": version.current,
        f"roll-back to {version.repeats}": version.repeats,
        tables.queue_place(version): version.queue_place,
        "files removed": version.expired,
    }
    return (
        *(version.entrant, version.version, version.state, version.received_at),
        *(f"{version.files:,}", version.digest[:12], ", ".join(filter(notes.get, notes))),
    )


def _show_deadlines(deadlines: Iterable[Deadline]) -> None:
    lines = [
        f"Extended for {each.entrant} to {each.time}" if each.entrant else f"Deadline: {each.time}"
        for each in deadlines
    ]
    show_lines(lines or ["There is no deadline."])
