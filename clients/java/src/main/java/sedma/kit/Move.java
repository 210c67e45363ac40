package sedma.kit;

import sedma.v1.Action;
import sedma.v1.Card;

/** The answer to a turn. */
public final class Move {
  /** Ends the trick. */
  public static final Move STOP = new Move(Action.newBuilder().setStop(true));

  private static final int MAX_REASON_CHARACTERS = 500;

  private final Action choice;

  private Move(Action.Builder choice) {
    this.choice = choice.build();
  }

  public static Move play(Card card) {
    return new Move(Action.newBuilder().setCard(card));
  }

  /** Gives up the match. The reason goes into its record. */
  public static Move resign(String reason) {
    int[] kept = reason.codePoints().limit(MAX_REASON_CHARACTERS).toArray();
    return new Move(Action.newBuilder().setResign(new String(kept, 0, kept.length)));
  }

  Action toAction(int turnId) {
    return choice.toBuilder().setTurnId(turnId).build();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Move move && choice.equals(move.choice);
  }

  @Override
  public int hashCode() {
    return choice.hashCode();
  }

  @Override
  public String toString() {
    if (choice.hasCard()) {
      return Cards.text(choice.getCard());
    }
    return choice.hasStop() ? "stop" : "resign: " + choice.getResign();
  }
}
