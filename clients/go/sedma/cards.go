package sedma

import (
	"fmt"
	"strings"
)

// Rank is a card's rank, from Seven to Ace.
type Rank int

// The ranks.
const (
	Seven Rank = iota + 7
	Eight
	Nine
	Ten
	Jack
	Queen
	King
	Ace
)

// Suit is a card's suit. Suits never matter in play.
type Suit int

// The suits.
const (
	Clubs Suit = iota + 1
	Diamonds
	Hearts
	Spades
)

const rankLetters, suitLetters = "789TJQKA", "CDHS"

// NewCard returns the card of this rank and suit.
func NewCard(rank Rank, suit Suit) Card { return Card(int(rank)*10 + int(suit)) }

// Deck returns the 32 cards, in order of rank.
func Deck() []Card {
	cards := make([]Card, 0, 32)
	for rank := Seven; rank <= Ace; rank++ {
		for suit := Clubs; suit <= Spades; suit++ {
			cards = append(cards, NewCard(rank, suit))
		}
	}
	return cards
}

// ParseCard returns the card that text names, such as "KH" or "ts".
func ParseCard(text string) (Card, error) {
	for _, card := range Deck() {
		if strings.EqualFold(card.Text(), strings.TrimSpace(text)) {
			return card, nil
		}
	}
	return 0, fmt.Errorf("%q is not a card: write a rank (7 8 9 T J Q K A) and a suit (C D H S)", text)
}

// Rank returns the card's rank.
func (c Card) Rank() Rank { return Rank(c / 10) }

// Suit returns the card's suit.
func (c Card) Suit() Suit { return Suit(c % 10) }

// Points is what the card is worth to the side that wins it: 10 for an ace or a ten, or else 0.
func (c Card) Points() int {
	if c.Rank() == Ten || c.Rank() == Ace {
		return 10
	}
	return 0
}

// Text returns the card's short name, such as "KH".
func (c Card) Text() string {
	if c.Rank() < Seven || c.Rank() > Ace || c.Suit() < Clubs || c.Suit() > Spades {
		return c.String()
	}
	return string([]byte{rankLetters[c.Rank()-Seven], suitLetters[c.Suit()-Clubs]})
}

// Format makes fmt print a card as Text does. String is generated, and gives the long name.
func (c Card) Format(state fmt.State, verb rune) {
	var value any = int32(c)
	if verb == 'v' || verb == 's' || verb == 'q' {
		value = c.Text()
	}
	fmt.Fprintf(state, fmt.FormatString(state, verb), value)
}

// Rank returns the rank that was led, or 0 before the first card.
func (t *Trick) Rank() Rank {
	if len(t.GetCards()) == 0 {
		return 0
	}
	return t.Cards[0].Rank()
}

// Points is what the cards in the trick are worth.
func (t *Trick) Points() int {
	sum := 0
	for _, card := range t.GetCards() {
		sum += card.Points()
	}
	return sum
}

// Side returns the bot's side, 0 or 1. It indexes Points and Score.
func (t *Turn) Side() uint32 { return t.GetSeat() % 2 }
