package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"bot/sedma"
)

const samples = 200

// choose guesses the unseen cards many times, plays each move out, and takes the best on average.
func choose(turn *sedma.Turn) sedma.Move {
	var moves []sedma.Move
	for _, card := range turn.Playable {
		moves = append(moves, card)
	}
	if turn.MayStop {
		moves = append(moves, sedma.Stop)
	}
	if len(moves) == 1 {
		return moves[0]
	}

	random := rand.New(rand.NewPCG(uint64(turn.Seed), 0))
	totals := make([]int, len(moves))
	for range samples {
		// All moves meet the same deals, so luck cancels out between them.
		deal := sedma.SampleDeal(turn, random)
		for i, move := range moves {
			totals[i] += playOut(deal, move, turn.Side())
		}
	}
	best := slices.Max(totals)
	note := fmt.Sprintf("expects %+.2f game points", float64(best)/samples)
	return sedma.WithNote(moves[slices.Index(totals, best)], note)
}

// playOut plays its copy of the deal to the end, and returns the side's lead in game points.
func playOut(deal sedma.Deal, move sedma.Move, side uint32) int {
	for {
		if err := deal.Play(move); err != nil {
			panic(err)
		}
		if deal.IsOver() {
			return deal.GamePoints(side) - deal.GamePoints(1-side)
		}
		move = simpleMove(&deal)
	}
}

// simpleMove is how every seat plays in a play-out. Random moves would make the bot far weaker.
func simpleMove(deal *sedma.Deal) sedma.Move {
	playable := deal.Playable()
	var wanted sedma.CardSet
	switch {
	case deal.Trick() == 0:
	case deal.Holder()%2 != deal.Seat()%2:
		wanted = playable & deal.TrickRank().Cards()
		if wanted == 0 && deal.Trick().Points() > 0 {
			wanted = playable & sedma.Sevens
		}
	case !deal.MayStop():
		wanted = playable & sedma.TensAndAces
	}
	if wanted == 0 && deal.MayStop() {
		return sedma.Stop
	}
	notSevens := playable &^ sedma.Sevens
	return cmp.Or(wanted, notSevens&^sedma.TensAndAces, notSevens, playable).At(0)
}
