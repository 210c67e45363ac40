"""Copies of `greedy` with a bug in each, and reports on deals that bots play in this process."""

from sedma import STOP, Rank, Rules
from sedma.v1.records_pb2 import MatchRecord
from sedma_referee.analysis.deals import PlayedDeal, judge_deal
from sedma_referee.analysis.kinds import MistakeKind
from sedma_referee.analysis.report import Report
from sedma_referee.house import greedy
from sedma_referee.rules import secret_from_seed, shuffle
from sedma_referee.training import LocalMatch


def gives_points_away(turn):
    move, trick = greedy.choose(turn), turn.trick
    if not trick.cards or turn.may_stop or move.rank in (Rank.SEVEN, trick.cards[0].rank):
        return move
    return next((card for card in turn.playable if card.points), move)


def wastes_sevens(turn):
    sevens = [card for card in turn.playable if card.rank is Rank.SEVEN]
    return sevens[0] if sevens and turn.trick.cards and not turn.may_stop else greedy.choose(turn)


def never_turns(turn):
    return STOP if turn.may_stop else greedy.choose(turn)


BUGS = {
    gives_points_away: MistakeKind.POINTS_GIVEN_AWAY,
    wastes_sevens: MistakeKind.SEVEN_WASTED,
    never_turns: MistakeKind.NOT_TURNED,
}


def played_deal(side_0, side_1, label, rules=Rules(target=1)):  # noqa: B008
    match = LocalMatch(rules, seed="analysis", label=label)
    while not match.is_over:
        turn = match.turn()
        deal = match.play((side_1 if turn.side else side_0)(turn))
    deck = shuffle(secret_from_seed("analysis"), label, 0)
    return PlayedDeal(rules, tuple(deck), 0, tuple(deal.moves))


def total_of(choose, deals, samples):
    """Judge a bot that plays against `greedy`, on each side in turn."""
    report, record = Report(), MatchRecord(seats=["bot"] * 4)
    for number in range(deals):
        side = number % 2
        sides = (greedy.choose, choose) if side else (choose, greedy.choose)
        played = played_deal(*sides, label=str(number))
        report.add(record, 0, judge_deal(played, (side, side + 2), samples))
    return report.entrants()[0]
