"""Deals in a chosen or a random state."""

import random

from hypothesis import strategies as st

from sedma_referee.rules import DECK, Card, Deal, Rules, parse_move

EVERY_RULES = [
    Rules(players, 10, turning, sevens)
    for players in (2, 4)
    for turning in ("always", "when_beaten")
    for sevens in ("equal", "supreme")
]


def cards(text):
    return [Card.parse(word) for word in text.split()]


def dealt(*hands, stock="", **options):
    """A deal that seat 0 leads. Cards that are not named fill the hands and the stock in order."""
    places = [cards(text) for text in (*hands, stock)]
    spare = [card for card in DECK if not any(card in place for place in places)]
    for hand in places[:-1]:
        hand += [spare.pop() for _ in range(4 - len(hand))]
    deck = [card for circuit in zip(*places[:-1], strict=True) for card in circuit]
    return Deal(Rules(players=len(hands), **options), deck + places[-1] + spare)


def play(deal, moves):
    for word in moves.split():
        deal.play(parse_move(word))
    return deal


def states(rules, seed):
    """One deal of random moves, before each move and at its end."""
    rng = random.Random(seed)
    deal = Deal(rules, rng.sample(DECK, 32), rng.randrange(rules.players))
    yield deal.copy()
    while not deal.is_over:
        deal.play(rng.choice(deal.legal_moves()))
        yield deal.copy()


def state(deal):
    return {name: getattr(deal, name) for name in Deal.__slots__}


def all_cards(deal):
    places = [*deal.hands, deal.stock, deal.trick_cards, *(t.cards for t in deal.earlier_tricks)]
    return sorted(card for place in places for card in place)


random_deals = st.builds(states, st.sampled_from(EVERY_RULES), st.integers(0, 2**32)).map(list)
