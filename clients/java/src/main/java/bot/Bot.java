package bot;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import sedma.kit.Cards;
import sedma.kit.Cards.Rank;
import sedma.kit.Move;
import sedma.kit.Sedma;
import sedma.kit.Strategy;
import sedma.v1.Card;
import sedma.v1.Turn;

/** Your strategy. Edit {@link #choose}. */
public final class Bot implements Strategy {
  private static final Comparator<Card> BY_COST = Comparator.comparingInt(Bot::cost);

  public static void main(String[] args) {
    // All 64 tables may want a move within one time limit. Lower this if `choose` gets slow.
    Sedma.run(new Bot(), 64);
  }

  /** Plays one of {@code turn.getPlayableList()}, or stops if {@code turn.getMayStop()}. */
  @Override
  public Move choose(Turn turn) {
    List<Card> playable = turn.getPlayableList();
    List<Card> trick = turn.getTrick().getCardsList();
    if (trick.isEmpty()) {
      return Move.play(Collections.min(playable, BY_COST));
    }

    boolean ours = turn.getTrick().getHolder() % 2 == turn.getSeat() % 2;
    List<Card> takers = new ArrayList<>(Cards.ofRank(playable, Cards.rank(trick.get(0))));
    if (Cards.points(trick) > 0) {
      takers.addAll(Cards.ofRank(playable, Rank.SEVEN));
    }
    if (!takers.isEmpty() && !ours) {
      return Move.play(takers.get(0));
    }
    if (turn.getMayStop()) {
      return Move.STOP;
    }

    for (Card card : playable) {
      if (ours && Cards.points(card) > 0) {
        return Move.play(card);
      }
    }
    return Move.play(Collections.min(playable, BY_COST));
  }

  /** How much we would rather keep this card. */
  private static int cost(Card card) {
    if (Cards.rank(card) == Rank.SEVEN) {
      return 2;
    }
    return Cards.points(card) > 0 ? 1 : 0;
  }
}
