// Answers the requests of test_rules.py with the Go kit's rules.
package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bot/sedma"

	"google.golang.org/protobuf/proto"
)

var random = rand.New(rand.NewPCG(1, 1))

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		number := must(strconv.Atoi(words[1]))
		switch words[0] {
		case "play":
			play(&sedma.Rules{Players: uint32(number), Turning: words[2], Sevens: words[3]}, words[4:])
		case "sample":
			turn := &sedma.Turn{}
			must(0, proto.Unmarshal(must(hex.DecodeString(words[2])), turn))
			for range number {
				sample(turn)
			}
		case "speed":
			speed(number)
		}
	}
}

func play(rules *sedma.Rules, words []string) {
	var deck []sedma.Card
	for name := range strings.SplitSeq(words[1], ",") {
		deck = append(deck, must(sedma.ParseCard(name)))
	}
	deal := must(sedma.NewDeal(rules, deck, uint32(must(strconv.Atoi(words[0])))))
	var trace []string
	for name := range strings.SplitSeq(words[2], ",") {
		var move sedma.Move = sedma.Stop
		if name != "stop" {
			move = must(sedma.ParseCard(name))
		}
		trace = append(trace, step(&deal, move))
	}
	fmt.Println(strings.Join(trace, " "), end(&deal))
}

func sample(turn *sedma.Turn) {
	deal := sedma.SampleDeal(turn, random)
	twin := deal
	var trace, places []string
	for !twin.IsOver() {
		trace = append(trace, step(&twin, randomMove(&twin)))
	}
	for seat := range turn.Rules.Players {
		places = append(places, listed(slices.Collect(deal.Hand(seat).All())))
	}
	places = append(places, listed(deal.Stock()))
	fmt.Println(strings.Join(places, "/"), strings.Join(trace, " "), end(&twin))
}

func speed(deals int) {
	rules, deck, moves := &sedma.Rules{Players: 4}, sedma.Deck(), 0
	playOne := func() {
		random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for deal := must(sedma.NewDeal(rules, deck, 0)); !deal.IsOver(); moves++ {
			must(0, deal.Play(randomMove(&deal)))
		}
	}
	// It makes one more run than it is asked for.
	if testing.AllocsPerRun(deals-1, playOne) > 0 {
		panic("a play-out allocates")
	}
	fmt.Println(moves)
}

func randomMove(deal *sedma.Deal) sedma.Move {
	playable := deal.Playable()
	count := playable.Len()
	if deal.MayStop() {
		count++
	}
	if index := random.IntN(count); index < playable.Len() {
		return playable.At(index)
	}
	return sedma.Stop
}

// step makes a move, and returns its word of the trace.
func step(deal *sedma.Deal, move sedma.Move) string {
	legal := listed(slices.Collect(deal.Playable().All()))
	if deal.MayStop() {
		legal = strings.TrimPrefix(legal+",stop", ",")
	}
	word := fmt.Sprintf("%d/%s/%v/%d/%d", deal.Seat(), legal, move, deal.Points(0), deal.Points(1))
	if deal.Play(move) != nil {
		return "illegal"
	}
	return word
}

func end(deal *sedma.Deal) string {
	return fmt.Sprintf("end/%d/%d/%d/%d",
		deal.Points(0), deal.Points(1), deal.GamePoints(0), deal.GamePoints(1))
}

func listed(cards []sedma.Card) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(cards), "[]"), " ", ",")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
