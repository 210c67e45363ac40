"""What goes wrong in a check, and what to do about it."""

from __future__ import annotations


class Failure(Exception):
    """`clause` has the bot as its subject. An empty `fix` leaves the advice to the step.

    `frame` is the number of the process's frame that was at fault, if that is not its latest.
    """

    def __init__(self, clause: str, fix: str = "", frame: int = -1) -> None:
        super().__init__(clause)
        self.clause, self.fix, self.frame = clause, fix, frame
        self.position = ""


START, HELLO = "start", "hello"
LEADING, FOLLOWING, TURNING = "leading", "following", "turning"
ONLY_STOP, LAST_CARD = "stop as the only answer", "the last card"
FOUR_PLAYERS, TWO_PLAYERS = "four players", "two players"
WHEN_BEATEN, SUPREME = "turning = when_beaten", "sevens = supreme"
SEVERAL_TABLES, UNKNOWN_FIELD = "several tables", "an unknown field"
LATE_ANSWER, CUT = "a notice of a late answer", "a cut connection"
OUTPUT, SHUTDOWN = "output", "shutdown"

POSITIONS = (LEADING, FOLLOWING, TURNING, ONLY_STOP, LAST_CARD)

FOR_STEP = {
    START: "Make the command run by itself in the bot's folder, dial SEDMA_ADDRESS and call Play "
    "with SEDMA_TOKEN. A program that reads lines of JSON needs stdio: before its command, or "
    'protocol = "stdio" in bot.toml.',
    HELLO: "Send a frame with hello first, without waiting to hear from the referee.",
    LEADING: "When the trick has no cards, answer with a card from playable. Stop is not legal.",
    FOLLOWING: "Answer with a card from playable. Only the leader may stop, when may_stop is true.",
    TURNING: "When may_stop is true, answer stop or a card from playable, which is not the whole "
    "hand: only the rank led and sevens turn a trick.",
    ONLY_STOP: "When playable is empty, answer stop.",
    LAST_CARD: "At the end of a deal the stock is empty and the hand has one card. Play it.",
    FOUR_PLAYERS: "A bot may sit in any seat, and a match has several deals. Read seat from the "
    "turn, and forget the cards that were played when deal or table changes.",
    TWO_PLAYERS: "Read rules.players from the turn. With 2, a circuit is two cards and there is "
    "no partner.",
    WHEN_BEATEN: "Under this option a trick can end without the leader being asked. Go by "
    "may_stop and playable.",
    SUPREME: "Under this option only a seven beats a seven. Go by trick.holder and playable.",
    SEVERAL_TABLES: "Answer every turn of a frame, and keep state for each table apart; or claim "
    "max_tables 1.",
    UNKNOWN_FIELD: "Later releases add fields and kinds of notice. Ignore those that you do not "
    "know, and a notice with no event.",
    LATE_ANSWER: "A frame may hold only notices. After fault and match_ended, drop that table; "
    "action_ignored has table 0 and needs nothing. Go on playing.",
    CUT: "When the stream ends with a status that play.proto does not list as final, call Play "
    "again with the same token and instance. Keep your tables if the epoch is the same.",
    OUTPUT: "Print less. A log keeps only its start and its end, and writing takes think time.",
    SHUTDOWN: "When the stream ends with the status OK, or a stdio program's input ends, exit "
    "with status 0.",
}
"""Every step, in order, with the advice for a failure that has none of its own."""

BUILD = "Make the build commands of bot.toml succeed in the bot's folder, and make what it runs."
SLOW_START = "If it only needs longer to load, raise --startup-time."
SLOW_HOSTED_START = (
    "If it only needs longer to load, do more of that work in its build, or ask the organiser for "
    "more time."
)
CRASHED = (
    "It crashed before it had connected, so more time would not help. Run it by itself, or under a "
    "debugger, to find where. Native code must be built for the machine that it runs on."
)
SILENT_EXIT = "It ended before it had connected, and printed nothing. Run it by itself to see why."
_PIP_OPTIONS = "give pip the options that `sedma submissions rules` and the page /start show."
FOREIGN_WHEEL = (
    f"A package's native code was built for another system. In vendor in bot.toml, {_PIP_OPTIONS}"
)
MISSING_MODULE = (
    "The host's Python has no {}, and a virtual environment is not uploaded. Have vendor in "
    "bot.toml install it into the bot's folder, as docs/reference/submissions.md shows. If it "
    f"has native code, {_PIP_OPTIONS}"
)
SEE_OUTPUT = "It ended before it had connected. Put right the error in its output."
TOO_SLOW = "Think for less time: time_left_ms in each turn says how much there is."
SLOW_FRAME = (
    "Several turns at once took far longer than one by one. Find out why, or claim one table."
)
SILENT = (
    "Keep reading the stream, and answer every turn within its time_left_ms. A stdio program must "
    "end each answer with a newline and flush its output."
)
WRONG_ID = "Copy the id of the turn into turn_id."
TWICE = "Send one action for each turn. Only the first counts."
BAD_FRAME = "Send only PlayRequest messages of play.proto, with hello in the first alone."
NO_MOVE = (
    "Set card to a card from playable, or stop to true. A stdio program writes one line, such as "
    "KH or stop, and everything else to standard error."
)
STAY = "Keep running and answering turns, until the referee ends the stream or the input."
UNASKED = (
    "it wrote more than its answers to standard output. In a match, such a line may be taken for "
    "the next answer, so print it to standard error"
)
KEEP_OUTPUT = "Keep standard output open until the input ends: it carries the answers."
NOT_READING = "Read each turn as a line from standard input."
OVER_LIMIT = "Stay within the sandbox's limits, or ask the organiser for higher ones."
CHILDREN = "End the processes that the bot starts before it exits."
