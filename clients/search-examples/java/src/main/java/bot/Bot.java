package bot;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import sedma.kit.CardSets;
import sedma.kit.Deal;
import sedma.kit.Move;
import sedma.kit.Sedma;
import sedma.kit.Strategy;
import sedma.v1.Turn;

/** Guesses the unseen cards many times, plays each move out, and takes the best on average. */
public final class Bot implements Strategy {
  private static final int SAMPLES = 200;

  public static void main(String[] args) {
    Sedma.run(new Bot(), 64);
  }

  @Override
  public Move choose(Turn turn) {
    List<Move> moves = new ArrayList<>();
    turn.getPlayableList().forEach(card -> moves.add(Move.play(card)));
    if (turn.getMayStop()) {
      moves.add(Move.STOP);
    }
    if (moves.size() == 1) {
      return moves.get(0);
    }

    var random = new SplittableRandom(turn.getSeed());
    int[] totals = new int[moves.size()];
    for (int sample = 0; sample < SAMPLES; sample++) {
      // All moves meet the same deals, so luck cancels out between them.
      Deal deal = Deal.sample(turn, random);
      for (int i = 0; i < totals.length; i++) {
        totals[i] += playOut(deal.copy(), moves.get(i), turn.getSeat() % 2);
      }
    }
    int best = 0;
    for (int i = 1; i < totals.length; i++) {
      best = totals[i] > totals[best] ? i : best;
    }
    return moves.get(best).withNote("expects " + (float) totals[best] / SAMPLES + " game points");
  }

  /** Plays the deal to the end, and returns the side's lead in game points. */
  private static int playOut(Deal deal, Move first, int side) {
    deal.play(first);
    while (!deal.isOver()) {
      deal.play(simpleMove(deal));
    }
    return deal.gamePoints(side) - deal.gamePoints(1 - side);
  }

  /** How every seat plays in a play-out. Random moves would make the bot far weaker. */
  private static Move simpleMove(Deal deal) {
    int playable = deal.playable();
    int wanted = 0;
    if (deal.holder() % 2 != deal.seat() % 2) {
      wanted = playable & deal.ledRank();
      if (wanted == 0 && CardSets.points(deal.trick()) > 0) {
        wanted = playable & CardSets.SEVENS;
      }
    } else if (deal.trick() != 0 && !deal.mayStop()) {
      wanted = playable & CardSets.TENS_AND_ACES;
    }
    if (wanted == 0 && deal.mayStop()) {
      return Move.STOP;
    }
    return Move.play(CardSets.get(wanted != 0 ? wanted : cheapest(playable), 0));
  }

  /** The cards that we least mind losing: sevens are dearest, then aces and tens. */
  private static int cheapest(int cards) {
    int notSevens = cards & ~CardSets.SEVENS;
    int plain = notSevens & ~CardSets.TENS_AND_ACES;
    return plain != 0 ? plain : notSevens != 0 ? notSevens : cards;
  }
}
