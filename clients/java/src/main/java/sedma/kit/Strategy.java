package sedma.kit;

import sedma.v1.Notice;
import sedma.v1.Turn;

/** What a bot's author writes. Every call is made on the thread that called {@link Sedma#run}. */
@FunctionalInterface
public interface Strategy {
  /** Decides one turn. If it throws, that table alone resigns. */
  Move choose(Turn turn) throws Exception;

  /** Hears news of a table. If it throws, that table resigns at its next turn. */
  default void notice(Notice notice) throws Exception {}

  /** The server has restarted and may use table numbers again: drop what was kept for tables. */
  default void forget() {}
}
