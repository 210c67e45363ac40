package sedma;

import java.util.List;

/**
 * One decision, with all that the seat may know. {@code points} (in this deal) and {@code score}
 * (in this match) are for sides 0 and 1. proto/sedma/v1/play.proto explains each field.
 */
public record Turn(
    int id,
    int table,
    int seat,
    List<Card> hand,
    List<Card> playable,
    boolean mayStop,
    int timeLeftMs,
    int seed,
    Rules rules,
    Clock clock,
    Trick trick,
    int deal,
    List<Trick> earlierTricks,
    List<Integer> points,
    List<Integer> score,
    int stockSize) {

  /** The cards in the order of play, and the seat that wins them if the trick ends now. */
  public record Trick(int leader, List<Card> cards, int holder) {
    public int points() {
      return cards.stream().mapToInt(Card::points).sum();
    }
  }

  public record Rules(int players, int target, String turning, String sevens) {}

  public record Clock(
      int moveTimeMs, int bankMs, int incrementMs, int marginMs, boolean unlimited) {}

  public int side() {
    return seat % 2;
  }

  /** Reads a line from the bridge. */
  public static Turn parse(String line) {
    Json turn = Json.parse(line);
    return new Turn(
        turn.get("id").number(),
        turn.get("table").number(),
        turn.get("seat").number(),
        cards(turn.get("hand")),
        cards(turn.get("playable")),
        turn.get("may_stop").isTrue(),
        turn.get("time_left_ms").number(),
        turn.get("seed").number(),
        rules(turn.get("rules")),
        clock(turn.get("clock")),
        trick(turn.get("trick")),
        turn.get("deal").number(),
        turn.get("earlier_tricks").list(Turn::trick),
        turn.get("points").list(Json::number),
        turn.get("score").list(Json::number),
        turn.get("stock_size").number());
  }

  private static List<Card> cards(Json cards) {
    return cards.list(card -> Card.parse(card.text()));
  }

  private static Trick trick(Json trick) {
    return new Trick(
        trick.get("leader").number(), cards(trick.get("cards")), trick.get("holder").number());
  }

  private static Rules rules(Json rules) {
    return new Rules(
        rules.get("players").number(),
        rules.get("target").number(),
        rules.get("turning").text(),
        rules.get("sevens").text());
  }

  private static Clock clock(Json clock) {
    return new Clock(
        clock.get("move_time_ms").number(),
        clock.get("bank_ms").number(),
        clock.get("increment_ms").number(),
        clock.get("margin_ms").number(),
        clock.get("unlimited").isTrue());
  }
}
