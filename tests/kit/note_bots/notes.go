// The Go bot of test_note_bots.py.
package main

import (
	"strings"

	"bot/sedma"
)

var notes = map[uint32]string{2: "saves the ♥", 3: strings.Repeat("🂡", 100_000), 4: "a\xffb"}

func main() {
	sedma.Run(sedma.Bot{Choose: func(turn *sedma.Turn) sedma.Move {
		var move sedma.Move = turn.Playable[0]
		if turn.MayStop {
			move = sedma.Stop
		}
		if note, ok := notes[turn.Table]; ok {
			return sedma.WithNote(move, note)
		}
		return move
	}})
}
