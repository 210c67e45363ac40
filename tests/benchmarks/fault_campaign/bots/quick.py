"""An honest bot that answers many tables at once."""

import sedma

sedma.run(lambda turn: turn.legal_moves[turn.seed % len(turn.legal_moves)], max_tables=1024)
