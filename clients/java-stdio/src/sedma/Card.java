package sedma;

/** A rank, one of 789TJQKA, and a suit, one of CDHS. */
public record Card(char rank, char suit) implements Move {
  /** The card with this name, such as KH. */
  public static Card parse(String name) {
    return new Card(name.charAt(0), name.charAt(1));
  }

  /** 10 for an ace or a ten, and otherwise 0. */
  public int points() {
    return rank == 'A' || rank == 'T' ? 10 : 0;
  }

  @Override
  public String toString() {
    return new String(new char[] {rank, suit});
  }
}
