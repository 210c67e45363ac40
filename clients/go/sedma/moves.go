package sedma

const maxReasonCharacters = 500

// Move is the answer to a turn: a Card, Stop or a Resign.
type Move interface {
	choice() isAction_Choice
}

// Stop is the leader's move that ends a trick.
const Stop = stop("stop")

type stop string

// Resign gives up the match, for a reason that goes into its record: Resign("no model file").
type Resign string

func (c Card) choice() isAction_Choice { return &Action_Card{Card: c} }

func (stop) choice() isAction_Choice { return &Action_Stop{Stop: true} }

func (r Resign) choice() isAction_Choice {
	// Going through runes also replaces invalid UTF-8, which would spoil the whole frame.
	reason := []rune(r)
	return &Action_Resign{Resign: string(reason[:min(len(reason), maxReasonCharacters)])}
}
