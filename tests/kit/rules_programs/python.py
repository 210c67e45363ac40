"""Answers the requests of test_rules.py with Python's rules."""

import sys
from random import Random

from sedma import Turn
from sedma.v1 import play_pb2
from sedma_referee.rules import DECK, Deal, Rules, parse_move, sample_deal
from tools.rule_vectors import listed, trace

rng = Random(1)


def play_at_random(deal):
    moves = []
    while not deal.is_over:
        moves.append(rng.choice(deal.legal_moves()))
        deal.play(moves[-1])
    return moves


for line in sys.stdin:
    match line.split():
        case "play", players, turning, sevens, leader, *lists:
            deck, moves = ([*map(parse_move, word.split(","))] for word in lists)
            rules = Rules(players=int(players), turning=turning, sevens=sevens)
            print(*trace(Deal(rules, deck, int(leader)), moves))
        case "sample", count, message:
            turn = Turn(play_pb2.Turn.FromString(bytes.fromhex(message)))
            for _ in range(int(count)):
                deal = sample_deal(turn, rng)
                words = trace(deal.copy(), play_at_random(deal.copy()))
                print("/".join(map(listed, [*deal.hands, deal.stock])), *words)
        case "speed", count:
            decks = (rng.sample(DECK, len(DECK)) for _ in range(int(count)))
            print(sum(len(play_at_random(Deal(Rules(), deck))) for deck in decks))
