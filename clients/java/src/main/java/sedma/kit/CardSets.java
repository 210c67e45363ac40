package sedma.kit;

import java.util.List;
import sedma.kit.Cards.Rank;
import sedma.v1.Card;

/** A set of cards is an int with a bit for each card, so combine sets with bitwise operators. */
public final class CardSets {
  public static final int SEVENS = 0xF;
  public static final int TENS_AND_ACES = 0xF000F000;

  private static final Card[] CARDS = Cards.DECK.toArray(new Card[0]);
  private static final int[] SETS = new int[Card.values().length];

  static {
    for (int bit = 0; bit < CARDS.length; bit++) {
      SETS[CARDS[bit].ordinal()] = 1 << bit;
    }
  }

  private CardSets() {}

  public static int of(Card card) {
    return SETS[card.ordinal()];
  }

  public static int of(List<Card> cards) {
    int set = 0;
    for (Card card : cards) {
      set |= of(card);
    }
    return set;
  }

  public static int ofRank(Rank rank) {
    return SEVENS << 4 * rank.ordinal();
  }

  public static int size(int set) {
    return Integer.bitCount(set);
  }

  public static int points(int set) {
    return 10 * size(set & TENS_AND_ACES);
  }

  /** The card at this index, in the order of {@link Cards#DECK}. */
  public static Card get(int set, int index) {
    if (index < 0 || index >= size(set)) {
      throw new IndexOutOfBoundsException(toList(set) + " has no card at index " + index);
    }
    for (int skipped = 0; skipped < index; skipped++) {
      set &= set - 1;
    }
    return CARDS[Integer.numberOfTrailingZeros(set)];
  }

  public static List<Card> toList(int set) {
    return Cards.DECK.stream().filter(card -> (set & of(card)) != 0).toList();
  }
}
