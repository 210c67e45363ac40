// A Sedma bot. The strategy is in strategy.go.
package main

import "bot/sedma"

func main() {
	// All 64 tables may want a move within one time limit. Lower this if choose gets slow.
	sedma.Run(sedma.Bot{Choose: choose, MaxTables: 64})
}
