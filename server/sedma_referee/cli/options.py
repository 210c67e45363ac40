"""Options that several commands share."""

import enum
import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

DEFAULT_DATA = Path("sedma-data")


def new_app(purpose: str) -> typer.Typer:
    return typer.Typer(
        help=purpose,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


class Level(enum.StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def _duration(meaning: str) -> object:
    return Option(metavar="DURATION", help=meaning)


def _path(text: str) -> Path:
    """Expand the ~ of `--data=~/cup`, which a shell leaves alone."""
    return Path(os.path.expanduser(text))


_DATA_HELP = "The folder that holds all state."
Data = Annotated[Path, Option(metavar="DIR", parser=_path, help=_DATA_HELP)]
DataOrServer = Annotated[
    Path | None,
    Option(
        "--data",
        metavar="DIR",
        parser=_path,
        help=f"{_DATA_HELP} Without it, the server at SEDMA_ADDRESS, or else ./{DEFAULT_DATA}.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", parser=_path, help="Write to this file.")
]
Csv = Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")]
CsvOutput = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", parser=_path, help="Write CSV to this file."),
]
OutputFolder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", parser=_path, help="Write into this folder.")
]
TournamentId = Annotated[str, Argument(metavar="TOURNAMENT", help="Its id or name.")]
NewestTournament = Annotated[
    str,
    Argument(
        metavar="[TOURNAMENT]", help="Its id or name; by default the newest.", show_default=False
    ),
]
EventFile = Annotated[Path, Argument(metavar="EVENT.toml", help="The event file.")]
EntrantName = Annotated[str, Argument(metavar="NAME", help="The entrant.")]
Bot = Annotated[
    str,
    Argument(metavar="BOT", help="A built-in, a folder with a bot.toml, COMMAND or stdio:COMMAND."),
]
Entrant = Annotated[
    str, Option(metavar="NAME", help="The entrant, if you are the organiser.", show_default=False)
]
Yes = Annotated[bool, Option("--yes", help="Do it without asking. It cannot be undone.")]
PairingKey = Annotated[str, Argument(metavar="PAIRING", help="Its key, such as r2-p1.")]
Reason = Annotated[str, Option(help="The reason for the ruling. Everyone can read it.")]
RulingNote = Annotated[
    str, Option("--note", help="A note that only organisers can read.", show_default=False)
]
Preview = Annotated[bool, Option("--dry-run", help="Only show what the ruling would change.")]
Undo = Annotated[bool, Option("--undo", help="Take the disqualification back.")]

Concurrency = Annotated[
    int | None,
    Option(min=1, max=1024, help="How many bots think at once. [default: as the cores allow]"),
]
MaxTables = Annotated[
    int | None, Option(min=1, help="The most matches that any one bot plays at once.")
]
Records = Annotated[
    Path | None, Option(metavar="FILE", parser=_path, help="Also write the records here.")
]
NoClock = Annotated[bool, Option("--no-clock", help="No time limits at all, for a debugger.")]
Sandboxed = Annotated[bool, Option("--sandbox", help="Build and run the bots in the sandbox.")]
Limit = Annotated[
    list[str] | None,
    Option(metavar="KEY=NUMBER", help="A sandbox or upload limit, as memory_mb=256. Repeatable."),
]
Mount = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="A toolchain folder to mount in the sandbox. Repeatable."),
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler to play on, or local:N to start N workers."),
]
ClusterCa = Annotated[Path | None, Option(metavar="FILE", help="The cluster's CA, in PEM.")]
ClusterCert = Annotated[
    Path | None, Option(metavar="FILE", help="The referee's certificate, in PEM.")
]
ClusterKey = Annotated[
    Path | None, Option(metavar="FILE", help="The key of --cluster-cert, in PEM.")
]
LogLevel = Annotated[
    Level | None, Option(case_sensitive=False, help="The log level: debug, info, warning or error.")
]
LogJson = Annotated[bool, Option("--log-json", help="Write standard error as JSON lines.")]

Players = Annotated[int | None, Option(help="The number of seats: 4 or 2. [default: 4]")]
Target = Annotated[int | None, Option(help="The game points that win a match. [default: 10]")]
Turning = Annotated[str | None, Option(help="always or when_beaten. [default: always]")]
Sevens = Annotated[str | None, Option(help="equal or supreme. [default: equal]")]
MoveTime = Annotated[str | None, _duration("The time for each turn. [default: 1s]")]
Bank = Annotated[str | None, _duration("Each seat's reserve, for longer turns. [default: 5s]")]
Increment = Annotated[str | None, _duration("Added to the bank after each move. [default: 0s]")]
Margin = Annotated[str | None, _duration("Extra time for network delay. [default: 50ms]")]
StartupTime = Annotated[str | None, _duration("The time that a bot has to start. [default: 30s]")]
