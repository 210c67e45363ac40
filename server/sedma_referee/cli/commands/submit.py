import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...errors import InputError, SedmaError
from ...text import printable
from .. import options
from ..connection import connect
from ..output.tables import say_check_progress
from ..output.terminal import say, show_json, show_lines


def submit(
    bot: Annotated[
        Path,
        Argument(
            metavar="PATH",
            help="A folder with a bot.toml, a .zip or .tar.gz of one, or a .py file.",
        ),
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Prepare it, and send nothing.")] = False,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the upload into this new folder.")
    ] = None,
    no_wait: Annotated[bool, Option("--no-wait", help="Do not wait for the check.")] = False,
    entrant: Annotated[
        str,
        Option(
            metavar="NAME", help="Upload for this entrant, as the organiser.", show_default=False
        ),
    ] = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Upload a bot for the server's host to build, check and run."""
    from ..uploads import packed

    if dry_run:
        with packed(bot, keep, None):
            say("Nothing was sent.")
        return
    with connect(data, as_entrant=not entrant or bool(os.environ.get("SEDMA_TOKEN"))) as client:
        rules = client.submission_rules()
        if rules.refusal:
            raise InputError(rules.refusal)
        with packed(bot, keep, rules.limits) as archive:
            version = client.submit(archive, entrant, file_name=printable(bot.name))
        say(f"Received as version {version.version} at {version.received_at}.")
        if not no_wait:
            say("Waiting for the build and the check, which go on if you interrupt this.")
            version = client.wait_for_check(version.version, entrant, on_change=say_check_progress)
    if is_json:
        show_json(version)
    else:
        show_lines(version.report.splitlines())
    if version.state in ("failed", "held"):
        verdict = "failed" if version.state == "failed" else "has not been checked yet"
        raise SedmaError(f"version {version.version} {verdict}; any that passed before still plays")
    if version.state == "passed":
        whose = f"{version.entrant}'s" if entrant else "your"
        outcome = f"it is {whose} current version" if version.current else "a later one has too"
        say(f"Version {version.version} passed, and {outcome}.")
