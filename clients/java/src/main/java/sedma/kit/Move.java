package sedma.kit;

import sedma.v1.Action;
import sedma.v1.Card;

/** The answer to a turn. */
public final class Move {
  /** Ends the trick. */
  public static final Move STOP = new Move(Action.newBuilder().setStop(true).build(), "");

  private static final int MAX_REASON_CHARACTERS = 500;
  private static final int MAX_NOTE_CHARACTERS = 200;
  // One for each card, so that a play-out allocates nothing.
  private static final Move[] PLAYS = new Move[Card.values().length];

  static {
    for (Card card : Cards.DECK) {
      PLAYS[card.ordinal()] = newPlay(card);
    }
  }

  private final Action choice;
  private final String note;
  private final int cardSet;

  private Move(Action choice, String note) {
    this.choice = choice;
    this.note = note;
    this.cardSet = CardSets.of(choice.getCard());
  }

  public static Move play(Card card) {
    Move move = PLAYS[card.ordinal()];
    return move != null ? move : newPlay(card);
  }

  private static Move newPlay(Card card) {
    return new Move(Action.newBuilder().setCard(card).build(), "");
  }

  /** Gives up the match. The reason goes into its record. */
  public static Move resign(String reason) {
    return new Move(Action.newBuilder().setResign(cut(reason, MAX_REASON_CHARACTERS)).build(), "");
  }

  /** An equal move, with a text that replays show beside it. 200 characters are kept. */
  public Move withNote(String note) {
    return new Move(choice, note == null ? "" : cut(note, MAX_NOTE_CHARACTERS));
  }

  private static String cut(String text, int limit) {
    int[] kept = text.codePoints().limit(limit).toArray();
    return new String(kept, 0, kept.length);
  }

  /** The set of the card played, which is empty for any other move. */
  int cardSet() {
    return cardSet;
  }

  Action toAction(int turnId) {
    return choice.toBuilder().setTurnId(turnId).setNote(note).build();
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
