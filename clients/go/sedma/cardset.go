package sedma

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// CardSet is a set of cards. It has a bit for each, so combine sets with |, & and &^.
type CardSet uint32

// Two sets that play-outs often need.
const (
	Sevens      CardSet = 0xF
	TensAndAces CardSet = 0xF000F000
)

// SetOf returns the set of these cards. It leaves out values that are not cards.
func SetOf(cards ...Card) CardSet {
	var set CardSet
	for _, card := range cards {
		set |= card.set()
	}
	return set
}

func (c Card) set() CardSet {
	suit := uint(c.Suit() - Clubs)
	if suit >= 4 {
		return 0
	}
	return c.Rank().Cards() & (0x11111111 << suit)
}

// Cards returns the four cards of this rank.
func (r Rank) Cards() CardSet { return Sevens << (4 * uint(r-Seven)) }

// Has reports whether the card is in the set.
func (s CardSet) Has(card Card) bool { return s&card.set() != 0 }

// Len returns the number of cards.
func (s CardSet) Len() int { return bits.OnesCount32(uint32(s)) }

// Points is what the cards are worth to the side that wins them.
func (s CardSet) Points() int { return 10 * (s & TensAndAces).Len() }

// At returns the card at this index, in the order of Deck. It panics if there is none.
func (s CardSet) At(index int) Card {
	for range index {
		s &= s - 1
	}
	if s == 0 || index < 0 {
		panic("the set has no card at this index")
	}
	bit := bits.TrailingZeros32(uint32(s))
	return NewCard(Seven+Rank(bit/4), Clubs+Suit(bit%4))
}

// All yields the cards in the order of Deck.
func (s CardSet) All() iter.Seq[Card] {
	return func(yield func(Card) bool) {
		for rest := s; rest != 0 && yield(rest.At(0)); {
			rest &= rest - 1
		}
	}
}

// String returns the cards' short names, such as "[7S KH]".
func (s CardSet) String() string { return fmt.Sprint(slices.Collect(s.All())) }
