package main

import (
	"slices"

	"bot/sedma"
)

// choose returns one of turn.Playable, or sedma.Stop if turn.MayStop.
func choose(turn *sedma.Turn) sedma.Move {
	trick := turn.Trick
	if len(trick.Cards) == 0 {
		return cheapest(turn.Playable)
	}

	ours := trick.Holder%2 == turn.Side()
	if !ours {
		if card, ok := ofRank(turn.Playable, trick.Rank()); ok {
			return card
		}
		if card, ok := ofRank(turn.Playable, sedma.Seven); ok && trick.Points() > 0 {
			return card
		}
	}
	if turn.MayStop {
		return sedma.Stop
	}

	for _, card := range turn.Playable {
		if ours && card.Points() > 0 {
			return card
		}
	}
	return cheapest(turn.Playable)
}

func ofRank(cards []sedma.Card, rank sedma.Rank) (sedma.Card, bool) {
	for _, card := range cards {
		if card.Rank() == rank {
			return card, true
		}
	}
	return 0, false
}

func cheapest(cards []sedma.Card) sedma.Card {
	return slices.MinFunc(cards, func(a, b sedma.Card) int { return cost(a) - cost(b) })
}

// cost is how much we would rather keep this card.
func cost(card sedma.Card) int {
	switch {
	case card.Rank() == sedma.Seven:
		return 2
	case card.Points() > 0:
		return 1
	default:
		return 0
	}
}
