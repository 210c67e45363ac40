package sedma

import (
	"context"
	"sync/atomic"
	"time"
)

const tick = 200 * time.Millisecond

// watchdog notices a silent link. It counts ticks and does not read a clock, so however long the
// process is stopped, that adds only one tick.
type watchdog struct {
	ticksLeft atomic.Int64 // not positive when there is no limit
}

// expectWithin starts counting afresh. A limit of 0 means none.
func (w *watchdog) expectWithin(limit time.Duration) {
	if limit == 0 {
		w.ticksLeft.Store(0)
	} else {
		// The first tick may be about to come, so it does not count.
		w.ticksLeft.Store(1 + int64((limit+tick-1)/tick))
	}
}

// run calls onSilence if a limit passes before ctx is done.
func (w *watchdog) run(ctx context.Context, onSilence func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(tick):
			if w.ticksLeft.Add(-1) == 0 {
				onSilence()
				return
			}
		}
	}
}
