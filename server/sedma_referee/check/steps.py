"""The steps of a check, in order."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from sedma import Clock, Rank, Rules

from ..arena import Arena, Bot
from ..bots.hints import start_hint
from ..events.event import STARTUP_MS
from ..launch.output import HEAD_BYTES
from ..text import count, format_duration, slug
from . import advice
from .advice import Failure
from .checked_player import CheckedPlayer
from .dealer import Dealer, with_unknown_fields
from .games import deck_with_hand
from .report import Report, Step, StepStatus, ThinkTimes

ONE_DEAL = Rules(target=1)
FLOOD_BYTES_A_TURN = 16 << 10
_FOREIGN_WHEEL = re.compile(
    r"^(ImportError|OSError): .*(invalid ELF header|GLIBC\S* not found)"
    r"|^AttributeError: module 'os' has no attribute 'add_dll_directory'",
    re.MULTILINE,
)
_MISSING_MODULE = re.compile(r"^ModuleNotFoundError: No module named ('.+?')", re.MULTILINE)
# Whatever it leads, the bot can turn with the first hand and cannot with the second.
_HANDS = (
    [Rank.KING, Rank.SEVEN, Rank.KING, Rank.SEVEN],
    [Rank.ACE, Rank.NINE, Rank.TEN, Rank.JACK],
)


async def check_bot(
    arena: Arena,
    bot: Bot,
    logs: Path,
    *,
    clock: Clock = Clock(),  # noqa: B008 (it is frozen)
    startup_ms: int = STARTUP_MS,
    on_step: Callable[[Step], None] | None = None,
) -> Report:
    """Check a bot that has been built. Its output replaces the file `log_file(logs, bot)`.

    `on_step` is told of each step as it ends. A failure of the host is raised, never reported.
    """
    path = log_file(logs, bot)
    path.unlink(missing_ok=True)
    dealer = Dealer(arena, clock)
    steps = _Steps(
        bot, partial(CheckedPlayer, arena, bot, path, startup_ms / 1000), dealer, on_step
    )
    try:
        await steps.run()
    finally:
        await dealer.player.stop()
    claimed = steps.claimed_tables
    tables = dealer.frame_turns if dealer.frames_us else 0
    think = ThinkTimes.of(dealer.single_us, tables, dealer.frames_us)
    is_stdio = bot.program is not None and bot.program.is_stdio
    return Report(bot.name, tuple(steps.done), clock, think, claimed, is_stdio)


def log_file(logs: Path, bot: Bot) -> Path:
    return logs / f"{slug(bot.name, 'bot')}.log"


def _is_crash(clause: str) -> bool:
    return clause.startswith("was killed by signal")


class _Skip(Exception):
    """The step does not apply to this bot, for this reason."""


class _Steps:
    def __init__(
        self,
        bot: Bot,
        new_player: Callable[[], CheckedPlayer],
        dealer: Dealer,
        on_step: Callable[[Step], None] | None,
    ) -> None:
        self.done: list[Step] = []
        self.claimed_tables: int | None = None
        self._bot, self._new_player, self._dealer, self._on_step = bot, new_player, dealer, on_step
        self._is_stdio = bot.program is not None and bot.program.is_stdio
        self._is_running = False
        self._earlier_bytes = 0

    @property
    def _player(self) -> CheckedPlayer:
        return self._dealer.player

    async def _start_process(self) -> float:
        self._dealer.player, self._is_running = self._new_player(), True
        seconds = await self._player.start()
        self.claimed_tables = self._player.max_tables
        return seconds

    async def _stop_process(self) -> None:
        await self._player.stop()
        self._is_running = False
        self._earlier_bytes += self._player.log.total_bytes

    async def run(self) -> None:
        # A bot that cannot play the plainest deal would fail every later step for that one reason.
        if await self._start() and await self._positions():
            later: dict[str, Callable[[], Awaitable[str]]] = {
                advice.FOUR_PLAYERS: partial(self._match, Rules(target=4), 3),
                advice.TWO_PLAYERS: partial(self._match, Rules(players=2, target=2), 1),
                advice.WHEN_BEATEN: partial(self._match, Rules(4, 1, turning="when_beaten"), 0),
                advice.SUPREME: partial(self._match, Rules(4, 1, sevens="supreme"), 2),
                advice.SEVERAL_TABLES: self._several_tables,
                advice.UNKNOWN_FIELD: self._unknown_field,
                advice.LATE_ANSWER: self._late_answer,
                advice.CUT: self._cut,
                advice.OUTPUT: self._output,
                advice.SHUTDOWN: self._shutdown,
            }
            for name, work in later.items():
                if not await self._step(name, work):
                    break
        for name in list(advice.FOR_STEP)[len(self.done) :]:
            self._add(Step(name, StepStatus.SKIPPED))

    async def _start(self) -> bool:
        try:
            seconds = await self._start_process()
        except Failure as failure:
            if not self._player.has_dialled:
                failure.fix = self._start_advice(failure)
                self._add(await self._failed(advice.START, failure))
                return False
            self._add(Step(advice.START, StepStatus.PASSED))
            if failure.fix != advice.OVER_LIMIT:
                failure.fix = advice.CRASHED if _is_crash(failure.clause) else ""
            self._add(await self._failed(advice.HELLO, failure))
            return False
        hello = self._player.hello
        self._add(Step(advice.START, StepStatus.PASSED, f"connected in {format_duration(seconds)}"))
        about = f"{hello.name} {hello.version}".strip()
        self._add(Step(advice.HELLO, StepStatus.PASSED, about))
        return True

    def _start_advice(self, failure: Failure) -> str:
        """A hosted bot's author can set no flag, and install nothing on the host."""
        assert self._bot.program is not None
        clause, output = failure.clause, self._player.log.last_lines()
        is_hosted = self._bot.mode.is_hosted
        if failure.fix == advice.OVER_LIMIT:
            return failure.fix
        if is_hosted and _FOREIGN_WHEEL.search(output):
            return advice.FOREIGN_WHEEL
        if is_hosted and (missing := _MISSING_MODULE.search(output)):
            return advice.MISSING_MODULE.format(missing[1])
        if _is_crash(clause):
            return advice.CRASHED
        if hint := start_hint(self._bot.program, clause, output):
            return hint
        if clause.startswith("exited"):
            return advice.SEE_OUTPUT if output else advice.SILENT_EXIT
        usual = advice.NOT_READING if self._is_stdio else advice.FOR_STEP[advice.START]
        if clause.startswith("did not "):
            slow = advice.SLOW_HOSTED_START if is_hosted else advice.SLOW_START
            return f"{usual} {slow}"
        return usual

    async def _positions(self) -> bool:
        """Whole deals, as a bot that keeps state needs them. Each turn counts for its own kind."""
        dealer, failed = self._dealer, None
        try:
            for number, ranks in enumerate(_HANDS):
                deck = deck_with_hand(ranks, ONE_DEAL.players)
                await dealer.play(dealer.new_game(ONE_DEAL, f"lead {number}", 0, deck))
            await dealer.play(dealer.new_game(ONE_DEAL, "follow", 1))
        except Failure as failure:
            failed = await self._failed(dealer.kinds[failure.frame], failure)
        answered = Counter(dealer.kinds[: len(dealer.single_us)])
        for name in advice.POSITIONS:
            if failed is not None and failed.name == name:
                self._add(failed)
            elif answered[name]:
                self._add(Step(name, StepStatus.PASSED, count(answered[name], "turn")))
            else:
                self._add(Step(name, StepStatus.SKIPPED))
        return failed is None

    async def _step(self, name: str, work: Callable[[], Awaitable[str]]) -> bool:
        """Take a step, with a new process if the last one failed. Says whether to go on."""
        has_started = False
        try:
            if not self._is_running:
                await self._start_process()
            has_started = True
            self._add(Step(name, StepStatus.PASSED, await work()))
        except _Skip as reason:
            self._add(Step(name, StepStatus.SKIPPED, str(reason)))
        except Failure as failure:
            if not has_started:
                clause = f"{failure.clause} when it was started again"
                failure = Failure(clause, self._start_advice(failure))
            self._add(await self._failed(name, failure))
        return has_started

    async def _match(self, rules: Rules, seat: int) -> str:
        game = self._dealer.new_game(rules, repr(rules), seat)
        await self._dealer.play(game)
        return f"{count(len(game.table.record.deals), 'deal')} in seat {seat}"

    async def _several_tables(self) -> str:
        tables = self._player.max_tables
        if tables == 1:
            raise _Skip("it claims one")
        await self._dealer.play_at_once(ONE_DEAL, tables)
        return f"{max(self._dealer.frame_turns, 2)} at once"

    async def _unknown_field(self) -> str:
        await self._dealer.play(self._dealer.new_game(ONE_DEAL, "unknown", 0), with_unknown_fields)
        return ""

    async def _late_answer(self) -> str:
        dealer = self._dealer
        await dealer.rule_late(dealer.new_game(ONE_DEAL, "late", 0))
        await dealer.play(dealer.new_game(ONE_DEAL, "after late", 0))
        return ""

    async def _cut(self) -> str:
        if self._is_stdio:
            return "sedma bridge reconnects for a stdio program"
        game = self._dealer.new_game(ONE_DEAL, "cut", 0)
        for _ in range(3):
            await self._dealer.play_turn(game)
        try:
            seconds = await self._player.cut()
        except Failure as failure:
            if self._bot.mode.is_trusted:
                raise
            await self._stop_process()
            raise _Skip(f"it {failure.clause}, but a hosted bot need not reconnect") from None
        await self._dealer.play(game)
        return f"back in {format_duration(seconds)}"

    async def _output(self) -> str:
        written = self._earlier_bytes + self._player.log.total_bytes
        turns = self._dealer.turns
        if written > max(HEAD_BYTES, turns * FLOOD_BYTES_A_TURN):
            story = f"printed {written:,} bytes in {count(turns, 'turn')}"
            if self._bot.mode.is_trusted:
                raise Failure(story)
            # Failing would keep an upload out of the event, and printing is no foul.
            return f"{story}; its log drops the excess"
        return advice.UNASKED if self._player.has_written_unasked else count(written, "byte")

    async def _shutdown(self) -> str:
        await self._player.say_goodbye()
        return ""

    async def _failed(self, name: str, failure: Failure) -> Step:
        # Only once the process is gone has all that it wrote been read.
        await self._stop_process()
        fix = failure.fix or advice.FOR_STEP[name]
        output = self._player.log.last_lines()
        return Step(name, StepStatus.FAILED, f"it {failure.clause}", fix, failure.position, output)

    def _add(self, step: Step) -> None:
        self.done.append(step)
        if self._on_step is not None:
            self._on_step(step)
