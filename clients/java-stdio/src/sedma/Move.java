package sedma;

/** The answer to a turn: a {@link Card}, or {@link #STOP}. */
public sealed interface Move permits Card, Move.Stop {
  /** Ends the trick. */
  Move STOP = Stop.STOP;

  enum Stop implements Move {
    STOP
  }
}
