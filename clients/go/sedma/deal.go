package sedma

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

const handSize, lastTrickPoints = 4, 10

// Deal is the whole state of one deal, hidden cards included. Assigning it makes a copy that can
// be played on alone. Seats and sides have the types that they have in a Turn.
type Deal struct {
	players              uint32
	whenBeaten, supreme  bool
	hands                [4]CardSet
	stock                [32]uint8 // The top card is stock[stockSize-1].
	stockSize            int
	won                  [2]CardSet
	trick                CardSet
	rank                 Rank
	seat, leader, holder uint32
	mayStop              bool
}

// NewDeal deals a deck, whose top card is first.
func NewDeal(rules *Rules, deck []Card, leader uint32) (Deal, error) {
	deal := emptyDeal(rules, leader)
	switch {
	case deal.players != 2 && deal.players != 4,
		!slices.Contains([]string{"", "always", "when_beaten"}, rules.Turning),
		!slices.Contains([]string{"", "equal", "supreme"}, rules.Sevens):
		return Deal{}, fmt.Errorf("unknown rules {%v}: see Rules in play.proto", rules)
	case len(deck) != 32 || SetOf(deck...).Len() != 32:
		return Deal{}, fmt.Errorf("a deck must hold each of the 32 cards once, unlike %v", deck)
	case leader >= deal.players:
		return Deal{}, fmt.Errorf("there is no seat %d among %d players", leader, deal.players)
	}
	for _, card := range slices.Backward(deck) {
		deal.addToStock(card)
	}
	deal.draw(handSize * int(deal.players))
	return deal, nil
}

// SampleDeal returns a deal that agrees with all that the turn's seat has seen. Nobody is ever
// forced to play a card, so every placing of the other cards is possible, and equally likely.
func SampleDeal(turn *Turn, random *rand.Rand) Deal {
	// Go back to the start of the trick and play it again, so that only Play knows who holds it.
	deal := emptyDeal(turn.Rules, turn.Trick.Leader)
	for _, trick := range turn.EarlierTricks {
		deal.won[trick.Holder%2] |= SetOf(trick.Cards...)
	}
	deal.hands[turn.Seat] = SetOf(turn.Hand...)
	for i, card := range turn.Trick.Cards {
		deal.hands[(deal.leader+uint32(i))%deal.players] |= card.set()
	}
	unplayed := ^(deal.won[0] | deal.won[1])
	for card := range (unplayed &^ SetOf(turn.Hand...) &^ SetOf(turn.Trick.Cards...)).All() {
		deal.addToStock(card)
		top, place := deal.stockSize-1, random.IntN(deal.stockSize)
		deal.stock[top], deal.stock[place] = deal.stock[place], deal.stock[top]
	}
	size := min(handSize, unplayed.Len()/int(deal.players))
	for seat := range deal.players {
		for seat != turn.Seat && deal.hands[seat].Len() < size {
			deal.drawOne(seat)
		}
	}
	for _, card := range turn.Trick.Cards {
		deal.playCard(card)
	}
	return deal
}

func emptyDeal(rules *Rules, leader uint32) Deal {
	return Deal{
		players:    rules.GetPlayers(),
		whenBeaten: rules.GetTurning() == "when_beaten",
		supreme:    rules.GetSevens() == "supreme",
		seat:       leader,
		leader:     leader,
		holder:     leader,
	}
}

// Seat returns the seat that is to move.
func (d *Deal) Seat() uint32 { return d.seat }

// Hand returns the cards that a seat holds.
func (d *Deal) Hand(seat uint32) CardSet { return d.hands[seat] }

// Stock returns a new slice of the cards that are left to draw, the top one first.
func (d *Deal) Stock() []Card {
	cards := make([]Card, d.stockSize)
	for depth := range cards {
		cards[depth] = Card(d.stock[d.stockSize-1-depth])
	}
	return cards
}

// StockSize returns how many cards are left to draw.
func (d *Deal) StockSize() int { return d.stockSize }

// Won returns the cards of the finished tricks that a side has won.
func (d *Deal) Won(side uint32) CardSet { return d.won[side] }

// Trick returns the cards of the trick being played.
func (d *Deal) Trick() CardSet { return d.trick }

// TrickRank returns the rank that was led, or 0 before the first card.
func (d *Deal) TrickRank() Rank { return d.rank }

// Leader returns the seat that played, or is to play, the trick's first card.
func (d *Deal) Leader() uint32 { return d.leader }

// Holder returns the seat that wins the trick if it ends now.
func (d *Deal) Holder() uint32 { return d.holder }

// MayStop reports whether Stop is legal.
func (d *Deal) MayStop() bool { return d.mayStop }

// IsOver reports whether the last trick has ended.
func (d *Deal) IsOver() bool { return d.won[0]|d.won[1] == ^CardSet(0) }

// Playable returns the cards that the seat to move may play.
func (d *Deal) Playable() CardSet {
	if d.mayStop {
		return d.hands[d.seat] & (d.rank.Cards() | Sevens)
	}
	return d.hands[d.seat]
}

// Points returns what a side has won so far, of 90 in all.
func (d *Deal) Points(side uint32) int {
	if d.IsOver() && d.holder%2 == side {
		return d.won[side].Points() + lastTrickPoints
	}
	return d.won[side].Points()
}

// GamePoints returns what the deal gives a side: nothing until it is over, or to the loser.
func (d *Deal) GamePoints(side uint32) int {
	switch other := 1 - side; {
	case !d.IsOver() || d.Points(side) < d.Points(other):
		return 0
	case d.Points(other) > 0:
		return 1
	case d.won[other] != 0:
		return 2
	default:
		return 3
	}
}

// Play makes a move for the seat to move. An illegal move is an error, and changes nothing.
func (d *Deal) Play(move Move) error {
	switch move := move.(type) {
	case Card:
		if d.Playable().Has(move) {
			d.playCard(move)
			return nil
		}
	case stop:
		if d.mayStop {
			d.endTrick()
			return nil
		}
	case notedMove:
		return d.Play(move.Move)
	}
	return fmt.Errorf("%v is illegal: seat %d may play %v, and MayStop is %t",
		move, d.seat, d.Playable(), d.mayStop)
}

func (d *Deal) playCard(card Card) {
	if d.trick == 0 {
		d.rank = card.Rank()
	}
	needsSeven := d.supreme && d.trick&Sevens != 0
	if card.Rank() == Seven || card.Rank() == d.rank && !needsSeven {
		d.holder = d.seat
	}
	d.hands[d.seat] &^= card.set()
	d.trick |= card.set()
	d.seat = d.next(d.seat)
	d.mayStop = d.seat == d.leader
	if d.mayStop && (d.hands[d.seat] == 0 || d.whenBeaten && d.holder%2 == d.seat%2) {
		d.endTrick()
	}
}

func (d *Deal) endTrick() {
	d.won[d.holder%2] |= d.trick
	d.seat, d.leader = d.holder, d.holder
	d.draw(min(d.trick.Len(), d.stockSize))
	d.trick, d.rank, d.mayStop = 0, 0, false
}

// draw gives out cards one at a time, clockwise from the leader.
func (d *Deal) draw(count int) {
	for seat := d.leader; count > 0; seat, count = d.next(seat), count-1 {
		d.drawOne(seat)
	}
}

func (d *Deal) drawOne(seat uint32) {
	d.stockSize--
	d.hands[seat] |= Card(d.stock[d.stockSize]).set()
}

func (d *Deal) addToStock(card Card) {
	d.stock[d.stockSize] = uint8(card)
	d.stockSize++
}

// next avoids a division, since there are 2 or 4 players.
func (d *Deal) next(seat uint32) uint32 { return (seat + 1) & (d.players - 1) }
