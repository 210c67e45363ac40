"""Showing the report of `sedma analyse`, as text or as JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ...analysis.judge import SAMPLES
from ...analysis.report import EntrantTotal, Mistake, Report
from ...text import count
from .terminal import command_line, show, show_table

_USUAL_PAGES = "http://127.0.0.1:7771"
_ABOUT_THE_JUDGE = f"""\
The judge plays each move out on {SAMPLES:,} deals that fit what the seat had seen, with all seats \
then playing like greedy.
It is only a little stronger than expert: it reads nothing into earlier moves, and misses deep \
plans.
A loss is in game points. ± is a 95% interval, and a loss within the noise is not called a mistake.\
"""


@dataclass(frozen=True)
class Source:
    """The records came from `file` or from the folder `data`, or else from a server."""

    file: str
    data: Path | None

    def command(self, name: str, *words: str) -> str:
        return command_line(self.data, name, *([self.file] if self.file else []), *words)

    def ask_command(self, position: str) -> str:
        return command_line(
            self.data, "ask", "BOT", position, *["--from", self.file] * bool(self.file)
        )

    @property
    def is_local(self) -> bool:
        return bool(self.file or self.data)


def show_report(report: Report, source: Source, top: int) -> None:
    entrants, mistakes = report.entrants(), report.mistakes()
    if not entrants:
        show("No move was judged. Only those with a choice are.")
        return
    show_table(["entrant", ">moves with a choice", ">mean loss", ">mistakes"], map(_row, entrants))
    for entrant in entrants:
        if entrant.kinds:
            show()
            show_table(
                [f"Mistakes of {entrant.name}", ">times", ">total loss", "the worst"],
                (
                    (each.kind, f"{each.count:,}", f"{each.loss:.2f}", each.worst.position)
                    for each in entrant.kinds
                ),
            )
    if shown := mistakes[:top]:
        show()
        show(f"The worst {len(shown):,} of {count(len(mistakes), 'mistake')}:")
        for mistake in shown:
            _show_mistake(mistake, source)
        pages = "the server's pages"
        if source.is_local:
            pages = f"the pages of: {source.command('view')}"
        show(f"The addresses are on {pages}")
        show(f"To ask a bot about a position: {source.ask_command(shown[0].position)}")
    show()
    for line in _ABOUT_THE_JUDGE.splitlines():
        show(line)


def _row(entrant: EntrantTotal) -> tuple[str, ...]:
    margin = "" if entrant.margin is None else f" ± {entrant.margin:.3f}"
    mistakes = sum(each.count for each in entrant.kinds)
    return entrant.name, f"{entrant.moves:,}", f"{entrant.mean_loss:z.3f}{margin}", f"{mistakes:,}"


def _show_mistake(mistake: Mistake, source: Source) -> None:
    move, value = mistake.move, mistake.move.value
    show(
        f"{value.loss:.2f} ± {value.loss_margin:.2f}  {mistake.entrant} (seat {move.seat})"
        f" played {move.played} at move {move.number}, and {move.best} was better: {mistake.kind}"
    )
    if mistake.note:
        show(f"    Its note: {mistake.note}")
    show(f"    Position: {mistake.position}")
    show(f"    {source.command('replay', mistake.match, '--deal', str(mistake.deal))}")
    show(f"    {_USUAL_PAGES if source.is_local else ''}{_replay_url(mistake)}")


def _replay_url(mistake: Mistake) -> str:
    """The replay shows a move's note and judgement once the move has been made."""
    place = {"match": mistake.match, "deal": mistake.deal, "move": mistake.move.number + 1}
    return f"/replay?{urlencode(place)}&analyse=1"


def report_json(report: Report) -> dict[str, Any]:
    return {
        "deals": report.deals,
        "entrants": [
            {
                "name": entrant.name,
                "moves": entrant.moves,
                "mean_loss": entrant.mean_loss,
                "margin": entrant.margin,
                "kinds": [
                    {"kind": each.kind, "count": each.count, "loss": each.loss}
                    for each in entrant.kinds
                ],
            }
            for entrant in report.entrants()
        ],
        "mistakes": [
            {
                "position": mistake.position,
                "match": mistake.match,
                "deal": mistake.deal,
                "move": mistake.move.number,
                "entrant": mistake.entrant,
                "seat": mistake.move.seat,
                "played": str(mistake.move.played),
                "better": str(mistake.move.best),
                "loss": mistake.loss,
                "margin": mistake.move.value.loss_margin,
                "kind": mistake.kind,
                "note": mistake.note,
                "replay_url": _replay_url(mistake),
            }
            for mistake in report.mistakes()
        ],
    }
