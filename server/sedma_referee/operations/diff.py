"""Finding the positions at which two bots choose differently, and judging their choices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sedma import Move
from sedma.v1.records_pb2 import MatchRecord

from ..analysis.judge import MoveValue, judge
from ..arena import Arena, Bot
from ..check.answers import Answer, NoAnswerError, answers_of
from ..check.position_file import SavedPosition, is_same_choice
from ..check.recorded_play import RecordedPlay
from ..errors import SedmaError
from ..records.positions import position_name
from .ask import fresh_log_file
from .host import Host
from .local_play import run_in_arena

Progress = Callable[[int, int, str], None]


@dataclass(frozen=True)
class Disagreement:
    """`lead` is the worth of the first answer less that of the second, in game points.

    It is None, like its 95% `margin`, if either answer is no legal move. `better` is the index of
    the better answer, or None if the judge cannot tell.
    """

    record: MatchRecord
    answers: tuple[Answer, Answer]
    lead: float | None
    margin: float | None
    better: int | None

    @property
    def name(self) -> str:
        return position_name(self.record.id, self.answers[0].deal, self.answers[0].number)

    def as_saved_position(self) -> SavedPosition:
        """It accepts the moves in which the judge sees no mistake, and never the worse answer."""
        assert self.better is not None
        worse = self.answers[1 - self.better]
        accepted = [
            move
            for move, value in judge(worse.view).values.items()
            if not value.is_mistake and not _is_same(move, worse.move)
        ]
        play = RecordedPlay.up_to(self.record, worse.deal, worse.number)
        return SavedPosition(self.name, play, accepted)


def diff(
    host: Host,
    bots: Sequence[Bot],
    matches: Sequence[tuple[MatchRecord, RecordedPlay]],
    startup_s: float,
    progress: Progress,
) -> tuple[int, list[Disagreement]]:
    """Return how many positions both were asked about, and their disagreements, clearest first."""
    seats = [(record, play, seat) for record, play in matches for seat in range(play.rules.players)]
    logs = [fresh_log_file(host, bot) for bot in bots]
    asked: list[tuple[MatchRecord, Answer, Answer]] = []

    async def ask_both(arena: Arena) -> None:
        for done, (record, play, seat) in enumerate(seats):
            progress(done, len(seats), f"asking both bots about seat {seat} of {record.id}")
            try:
                first, second = [
                    await answers_of(arena, bot, play, seat, log, startup_s)
                    for bot, log in zip(bots, logs, strict=True)
                ]
            except NoAnswerError as error:
                raise SedmaError(f"in {record.id}, {error}") from None
            asked.extend((record, *pair) for pair in zip(first, second, strict=True))

    run_in_arena(host, ask_both)
    differing = [each for each in asked if not _is_same(each[1].move, each[2].move)]
    found = []
    for done, each in enumerate(differing):
        progress(done, len(differing), f"{done:,} of {len(differing):,} positions judged")
        found.append(_judged(*each))
    found.sort(key=lambda each: (each.lead is not None, each.better is None, -abs(each.lead or 0)))
    return len(asked), found


def _is_same(one: Move | None, other: Move | None) -> bool:
    return one is other if one is None or other is None else is_same_choice(one, other)


def _judged(record: MatchRecord, first: Answer, second: Answer) -> Disagreement:
    if first.move is None or second.move is None:
        return Disagreement(record, (first, second), None, None, int(first.move is None))
    values = judge(first.view, only=(first.move, second.move)).values
    one, other = values[first.move], values[second.move]
    # Each margin is against the best move, so their sum is exact if one is that, and else safe.
    lead, margin = other.loss - one.loss, one.loss_margin + other.loss_margin
    is_clear = MoveValue(0, 0, abs(lead), margin).is_mistake
    return Disagreement(record, (first, second), lead, margin, int(lead < 0) if is_clear else None)
