package sedma.kit;

import java.util.List;
import sedma.v1.Card;

/** Ranks, suits, points and names of cards. */
public final class Cards {
  public enum Rank {
    SEVEN,
    EIGHT,
    NINE,
    TEN,
    JACK,
    QUEEN,
    KING,
    ACE
  }

  public enum Suit {
    CLUBS,
    DIAMONDS,
    HEARTS,
    SPADES
  }

  /** All 32 cards. */
  public static final List<Card> DECK =
      List.of(Card.values()).stream()
          .filter(card -> card != Card.CARD_UNSPECIFIED && card != Card.UNRECOGNIZED)
          .toList();

  private static final Rank[] RANKS = Rank.values();
  private static final Suit[] SUITS = Suit.values();

  private Cards() {}

  public static Rank rank(Card card) {
    return RANKS[card.getNumber() / 10 - 7];
  }

  public static Suit suit(Card card) {
    return SUITS[card.getNumber() % 10 - 1];
  }

  /** 10 for an ace or a ten, and otherwise 0. */
  public static int points(Card card) {
    Rank rank = rank(card);
    return rank == Rank.ACE || rank == Rank.TEN ? 10 : 0;
  }

  public static int points(List<Card> cards) {
    return cards.stream().mapToInt(Cards::points).sum();
  }

  /** Those of the cards that have this rank, in their order. */
  public static List<Card> ofRank(List<Card> cards, Rank rank) {
    return cards.stream().filter(card -> rank(card) == rank).toList();
  }

  /** The card's name, such as KH. */
  public static String text(Card card) {
    return "" + "789TJQKA".charAt(rank(card).ordinal()) + "CDHS".charAt(suit(card).ordinal());
  }

  /** The card with this name, in any letter case. */
  public static Card parse(String name) {
    return DECK.stream()
        .filter(card -> text(card).equalsIgnoreCase(name.strip()))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(name + " is not a card, such as KH or 7S"));
  }
}
