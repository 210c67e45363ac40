"""Your strategy. Edit `choose`."""

import sedma
from sedma import Card, Rank, Turn


def choose(turn: Turn) -> sedma.Move:
    """Return one of `turn.playable`, or `sedma.STOP` if `turn.may_stop`."""
    trick = turn.trick
    if not trick.cards:
        return min(turn.playable, key=cost)

    ours = trick.holder % 2 == turn.side
    takers = [card for card in turn.playable if card.rank == trick.rank]
    if trick.points:
        takers += [card for card in turn.playable if card.rank == Rank.SEVEN]
    if takers and not ours:
        return takers[0]
    if turn.may_stop:
        return sedma.STOP

    gifts = [card for card in turn.playable if card.points]
    if gifts and ours:
        return gifts[0]
    return min(turn.playable, key=cost)


def cost(card: Card) -> int:
    """How much we would rather keep this card."""
    if card.rank == Rank.SEVEN:
        return 2
    return 1 if card.points else 0


if __name__ == "__main__":
    # All 64 tables may want a move within one time limit. Lower this if `choose` gets slow.
    sedma.run(choose, max_tables=64)
