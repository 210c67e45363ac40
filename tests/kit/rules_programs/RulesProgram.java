import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Scanner;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import sedma.kit.CardSets;
import sedma.kit.Cards;
import sedma.kit.Deal;
import sedma.kit.Move;
import sedma.v1.Card;
import sedma.v1.Rules;
import sedma.v1.Turn;

/** Answers the requests of test_rules.py with the Java kit's rules. */
final class RulesProgram {
  private static final SplittableRandom RANDOM = new SplittableRandom(1);

  public static void main(String[] args) throws IOException {
    for (var lines = new Scanner(System.in); lines.hasNextLine(); ) {
      String[] words = lines.nextLine().split(" ");
      int number = Integer.parseInt(words[1]);
      switch (words[0]) {
        case "play" -> play(number, words);
        case "sample" -> sample(number, Turn.parseFrom(HexFormat.of().parseHex(words[2])));
        case "speed" -> speed(number);
        default -> throw new IllegalArgumentException(words[0]);
      }
    }
  }

  private static void play(int players, String[] words) {
    var rules = Rules.newBuilder().setPlayers(players).setTurning(words[2]).setSevens(words[3]);
    List<Card> deck = Arrays.stream(words[5].split(",")).map(Cards::parse).toList();
    var deal = new Deal(rules.build(), deck, Integer.parseInt(words[4]));
    var trace = new StringJoiner(" ");
    for (String name : words[6].split(",")) {
      trace.add(step(deal, name.equals("stop") ? Move.STOP : Move.play(Cards.parse(name))));
    }
    System.out.println(trace.add(end(deal)));
  }

  private static void sample(int count, Turn turn) {
    for (int done = 0; done < count; done++) {
      Deal deal = Deal.sample(turn, RANDOM);
      Deal twin = deal.copy();
      var trace = new StringJoiner(" ");
      while (!twin.isOver()) {
        trace.add(step(twin, randomMove(twin)));
      }
      var places = new StringJoiner("/");
      for (int seat = 0; seat < turn.getRules().getPlayers(); seat++) {
        places.add(listed(CardSets.toList(deal.hand(seat))).toString());
      }
      System.out.println(places.add(listed(deal.stock()).toString()) + " " + trace.add(end(twin)));
    }
  }

  private static void speed(int deals) {
    Rules rules = Rules.newBuilder().setPlayers(4).build();
    List<Card> deck = new ArrayList<>(Cards.DECK);
    long moves = 0;
    for (int done = 0; done < deals; done++) {
      for (int last = deck.size() - 1; last > 0; last--) {
        Collections.swap(deck, last, RANDOM.nextInt(last + 1));
      }
      for (var deal = new Deal(rules, deck, 0); !deal.isOver(); moves++) {
        deal.play(randomMove(deal));
      }
    }
    System.out.println(moves);
  }

  private static Move randomMove(Deal deal) {
    int cards = CardSets.size(deal.playable());
    int index = RANDOM.nextInt(deal.mayStop() ? cards + 1 : cards);
    return index < cards ? Move.play(CardSets.get(deal.playable(), index)) : Move.STOP;
  }

  /** Makes a move, and returns its word of the trace. */
  private static String step(Deal deal, Move move) {
    StringJoiner legal = listed(CardSets.toList(deal.playable()));
    if (deal.mayStop()) {
      legal.add("stop");
    }
    String word = deal.seat() + "/" + legal + "/" + move + "/" + points(deal);
    try {
      deal.play(move);
      return word;
    } catch (IllegalArgumentException refusal) {
      return "illegal";
    }
  }

  private static String end(Deal deal) {
    return "end/" + points(deal) + "/" + deal.gamePoints(0) + "/" + deal.gamePoints(1);
  }

  private static String points(Deal deal) {
    return deal.points(0) + "/" + deal.points(1);
  }

  private static StringJoiner listed(List<Card> cards) {
    var names = new StringJoiner(",");
    cards.forEach(card -> names.add(Cards.text(card)));
    return names;
  }
}
