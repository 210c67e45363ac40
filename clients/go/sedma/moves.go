package sedma

const maxReasonCharacters, maxNoteCharacters = 500, 200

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
	return &Action_Resign{Resign: cut(string(r), maxReasonCharacters)}
}

// WithNote returns the move with a text that replays show beside it. 200 characters are kept.
func WithNote(move Move, note string) Move {
	if move == nil {
		return nil
	}
	return notedMove{move, note}
}

type notedMove struct {
	Move
	note string
}

func newAction(turnID uint32, move Move) *Action {
	action := &Action{TurnId: turnID, Choice: move.choice()}
	if noted, ok := move.(notedMove); ok {
		action.Note = cut(noted.note, maxNoteCharacters)
	}
	return action
}

func cut(text string, limit int) string {
	// Going through runes also replaces invalid UTF-8, which would spoil the whole frame.
	characters := []rune(text)
	return string(characters[:min(len(characters), limit)])
}
