// Package sedma connects a strategy to a Sedma referee.
//
// Turn, Notice and the other messages are generated from proto/sedma/v1/play.proto.
package sedma

import (
	"fmt"
	"os"
	"runtime/debug"
)

// Bot is a strategy and its settings. Only Choose is required.
// Its functions are called one at a time, on the goroutine that called Run.
type Bot struct {
	// Choose answers a turn. A panic resigns that table alone.
	Choose func(*Turn) Move
	// OnNotice hears news of a table. After a panic, that table resigns at its next turn.
	OnNotice func(*Notice)
	// OnRestart is called when the server has restarted: drop what was kept for tables.
	OnRestart func()
	// MaxTables is how many matches to play at once; 0 means 1. Their clocks run together,
	// so Choose must be quick enough to answer them all within one time limit.
	MaxTables uint32
	// Name and Version describe the program, in at most 64 characters each.
	Name, Version string
}

// player answers frames for a Bot, and outlives connections.
type player struct {
	bot    Bot
	epoch  *uint32
	broken map[uint32]Resign // by table: a notice cannot be answered, so its panic waits here
	// The latest answers, by turn. If they were lost with a link, their turns come again.
	answered map[uint32]*Action
}

// reply returns the answer to a frame, or nil if it needs none.
func (p *player) reply(frame *PlayResponse) *PlayRequest {
	if frame.Welcome != nil {
		p.enter(frame.Welcome.Epoch)
	}
	for _, notice := range frame.Notices {
		p.hear(notice)
	}
	if len(frame.Turns) == 0 && frame.Ping == 0 {
		return nil
	}
	actions := make([]*Action, len(frame.Turns))
	for i, turn := range frame.Turns {
		if actions[i] = p.answered[turn.Id]; actions[i] == nil {
			actions[i] = newAction(turn.Id, p.answer(turn))
		}
	}
	if len(actions) > 0 {
		clear(p.answered)
	}
	for _, action := range actions {
		p.answered[action.TurnId] = action
	}
	return &PlayRequest{Actions: actions, Pong: frame.Ping}
}

func (p *player) enter(epoch uint32) {
	if p.epoch != nil && *p.epoch != epoch {
		clear(p.broken)
		clear(p.answered)
		if p.bot.OnRestart != nil {
			attempt(p.bot.OnRestart)
		}
	}
	p.epoch = &epoch
}

func (p *player) hear(notice *Notice) {
	if notice.Event == nil { // a kind that is newer than this kit
		return
	}
	if fault := notice.GetFault(); fault.GetExplanation() != "" {
		say("forfeited a match (%s): %s", fault.Kind, fault.Explanation)
	}
	if p.bot.OnNotice != nil {
		if failure := attempt(func() { p.bot.OnNotice(notice) }); failure != "" {
			p.broken[notice.Table] = failure
		}
	}
	if notice.GetMatchEnded() != nil || notice.GetMatchAbandoned() != nil {
		delete(p.broken, notice.Table)
	}
}

func (p *player) answer(turn *Turn) Move {
	if failure, ok := p.broken[turn.Table]; ok {
		return failure
	}
	var move Move
	failure := attempt(func() {
		if move = p.bot.Choose(turn); move == nil {
			panic("Choose must return a card or sedma.Stop, not nil")
		}
	})
	if failure != "" {
		return failure
	}
	return move
}

// attempt runs the author's code. If that panics, it prints the stack and returns the reason.
func attempt(call func()) (failure Resign) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = Resign(fmt.Sprint("panic: ", cause))
			say("%s\n%s", failure, debug.Stack())
		}
	}()
	call()
	return ""
}

func say(format string, arguments ...any) {
	fmt.Fprintln(os.Stderr, "sedma:", fmt.Sprintf(format, arguments...))
}
