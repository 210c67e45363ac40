"""Plays a card that it does not hold."""

import raw

DECK = [rank * 10 + suit for rank in range(7, 15) for suit in range(1, 5)]

raw.play(lambda turn: raw.Action(turn_id=turn.id, card=min(set(DECK) - set(turn.hand))))
