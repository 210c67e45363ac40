import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import sedma.Card;
import sedma.Lines;
import sedma.Move;
import sedma.Turn;

/** Your strategy. Edit {@link #choose}. */
public final class Bot {
  // Keep this first: whatever you print then goes to the log, and is not taken for an answer.
  static {
    System.setOut(System.err);
  }

  public static void main(String[] args) throws IOException {
    Lines.play(Bot::choose);
  }

  /**
   * Returns one of {@code turn.playable()}, or {@code Move.STOP} if {@code turn.mayStop()}. Call
   * {@code Lines.note("why")} first, to see your reason at that move in replays.
   */
  static Move choose(Turn turn) {
    Turn.Trick trick = turn.trick();
    if (trick.cards().isEmpty()) {
      return cheapest(turn.playable());
    }

    boolean ours = trick.holder() % 2 == turn.side();
    Optional<Card> taker = first(turn.playable(), trick.cards().get(0).rank());
    if (taker.isEmpty() && trick.points() > 0) {
      taker = first(turn.playable(), '7');
    }
    if (taker.isPresent() && !ours) {
      return taker.get();
    }
    if (turn.mayStop()) {
      return Move.STOP;
    }

    return turn.playable().stream()
        .filter(card -> ours && card.points() > 0)
        .findFirst()
        .orElse(cheapest(turn.playable()));
  }

  private static Optional<Card> first(List<Card> cards, char rank) {
    return cards.stream().filter(card -> card.rank() == rank).findFirst();
  }

  /** The first of the cards that we least mind losing: sevens are dearest, then aces and tens. */
  private static Card cheapest(List<Card> cards) {
    return cards.stream()
        .min(Comparator.comparingInt(card -> card.rank() == '7' ? 20 : card.points()))
        .orElseThrow();
  }
}
