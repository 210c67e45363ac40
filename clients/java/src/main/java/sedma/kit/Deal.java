package sedma.kit;

import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import sedma.v1.Card;
import sedma.v1.Rules;
import sedma.v1.Trick;
import sedma.v1.Turn;

/** The whole state of one deal, hidden cards included. Its sets of cards are {@link CardSets}. */
public final class Deal {
  private static final int HAND_SIZE = 4;
  private static final int LAST_TRICK_POINTS = 10;

  private final int players;
  private final boolean whenBeaten;
  private final boolean supreme;
  private final int[] hands;
  private final int[] won;
  // Sets of one card, with the top at stockSize - 1. Play only reads it, so copies share it.
  private final int[] stock;
  private int stockSize;
  private int trick;
  private int ledRank;
  private int seat;
  private int leader;
  private int holder;
  private boolean mayStop;

  /** Deals a deck, whose top card is first. */
  public Deal(Rules rules, List<Card> deck, int leader) {
    this(rules, leader);
    if (deck.size() != stock.length || CardSets.size(CardSets.of(deck)) != stock.length) {
      throw new IllegalArgumentException("a deck must hold each of the 32 cards once");
    }
    for (int place = deck.size() - 1; place >= 0; place--) {
      stock[stockSize++] = CardSets.of(deck.get(place));
    }
    draw(HAND_SIZE * players);
  }

  private Deal(Rules rules, int leader) {
    players = rules.getPlayers();
    whenBeaten = rules.getTurning().equals("when_beaten");
    supreme = rules.getSevens().equals("supreme");
    if (players != 2 && players != 4
        || !whenBeaten && !List.of("", "always").contains(rules.getTurning())
        || !supreme && !List.of("", "equal").contains(rules.getSevens())) {
      throw new IllegalArgumentException("unknown rules; see Rules in play.proto: " + rules);
    }
    if (leader < 0 || leader >= players) {
      throw new IllegalArgumentException("there is no seat " + leader + " among " + players);
    }
    hands = new int[players];
    won = new int[2];
    stock = new int[Cards.DECK.size()];
    this.leader = seat = holder = leader;
  }

  private Deal(Deal other) {
    players = other.players;
    whenBeaten = other.whenBeaten;
    supreme = other.supreme;
    hands = other.hands.clone();
    won = other.won.clone();
    stock = other.stock;
    stockSize = other.stockSize;
    trick = other.trick;
    ledRank = other.ledRank;
    seat = other.seat;
    leader = other.leader;
    holder = other.holder;
    mayStop = other.mayStop;
  }

  /**
   * A deal that agrees with all that the turn's seat has seen. Nobody is ever forced to play a
   * card, so every placing of the other cards is possible, and equally likely.
   */
  public static Deal sample(Turn turn, RandomGenerator random) {
    // Go back to the start of the trick and play it again, so that only `play` knows who holds it.
    Deal deal = new Deal(turn.getRules(), turn.getTrick().getLeader());
    for (Trick earlier : turn.getEarlierTricksList()) {
      deal.won[earlier.getHolder() % 2] |= CardSets.of(earlier.getCardsList());
    }
    List<Card> played = turn.getTrick().getCardsList();
    int unplayed = ~(deal.won[0] | deal.won[1]);
    int hand = CardSets.of(turn.getHandList());
    deal.hands[turn.getSeat()] = hand;
    for (int place = 0; place < played.size(); place++) {
      deal.hands[(deal.leader + place) % deal.players] |= CardSets.of(played.get(place));
    }
    for (int unseen = unplayed & ~hand & ~CardSets.of(played); unseen != 0; unseen &= unseen - 1) {
      int place = random.nextInt(deal.stockSize + 1);
      deal.stock[deal.stockSize++] = deal.stock[place];
      deal.stock[place] = Integer.lowestOneBit(unseen);
    }
    int size = Math.min(HAND_SIZE, CardSets.size(unplayed) / deal.players);
    for (int other = 0; other < deal.players; other++) {
      while (other != turn.getSeat() && CardSets.size(deal.hands[other]) < size) {
        deal.hands[other] |= deal.stock[--deal.stockSize];
      }
    }
    for (Card card : played) {
      deal.playCard(CardSets.of(card));
    }
    return deal;
  }

  /** A deal in the same state that can be played on without changing this one. */
  public Deal copy() {
    return new Deal(this);
  }

  /** The seat that is to move. */
  public int seat() {
    return seat;
  }

  public int hand(int seat) {
    return hands[seat];
  }

  /** The cards that are left to draw, the top one first. */
  public List<Card> stock() {
    return IntStream.range(0, stockSize)
        .mapToObj(depth -> CardSets.get(stock[stockSize - 1 - depth], 0))
        .toList();
  }

  public int stockSize() {
    return stockSize;
  }

  /** The cards of the finished tricks that a side has won. */
  public int won(int side) {
    return won[side];
  }

  /** The cards of the trick being played. */
  public int trick() {
    return trick;
  }

  /** The four cards of the rank that was led, or none before the first card. */
  public int ledRank() {
    return ledRank;
  }

  public int leader() {
    return leader;
  }

  /** The seat that wins the trick if it ends now. */
  public int holder() {
    return holder;
  }

  public boolean mayStop() {
    return mayStop;
  }

  public boolean isOver() {
    return (won[0] | won[1]) == ~0;
  }

  /** The cards that the seat to move may play. */
  public int playable() {
    return mayStop ? hands[seat] & (ledRank | CardSets.SEVENS) : hands[seat];
  }

  /** What a side has won so far, of 90 in all. */
  public int points(int side) {
    return CardSets.points(won[side]) + (isOver() && holder % 2 == side ? LAST_TRICK_POINTS : 0);
  }

  /** What the deal gives a side: nothing until it is over, or to the loser. */
  public int gamePoints(int side) {
    int other = 1 - side;
    if (!isOver() || points(side) < points(other)) {
      return 0;
    }
    return points(other) > 0 ? 1 : won[other] != 0 ? 2 : 3;
  }

  /** Makes a move for the seat to move. An illegal move throws, and changes nothing. */
  public void play(Move move) {
    if ((move.cardSet() & playable()) != 0) {
      playCard(move.cardSet());
    } else if (mayStop && Move.STOP.equals(move)) {
      endTrick();
    } else {
      var cards = CardSets.toList(playable()).stream().map(Cards::text).toList();
      throw new IllegalArgumentException(
          move + " is illegal: seat " + seat + " may play " + cards + (mayStop ? " or stop" : ""));
    }
  }

  private void playCard(int card) {
    if (trick == 0) {
      ledRank = CardSets.SEVENS << Integer.numberOfTrailingZeros(card) / 4 * 4;
    }
    boolean needsSeven = supreme && (trick & CardSets.SEVENS) != 0;
    if ((card & (needsSeven ? CardSets.SEVENS : CardSets.SEVENS | ledRank)) != 0) {
      holder = seat;
    }
    hands[seat] &= ~card;
    trick |= card;
    seat = next(seat);
    mayStop = seat == leader;
    if (mayStop && (hands[seat] == 0 || whenBeaten && holder % 2 == seat % 2)) {
      endTrick();
    }
  }

  private void endTrick() {
    won[holder % 2] |= trick;
    seat = leader = holder;
    draw(Math.min(CardSets.size(trick), stockSize));
    trick = ledRank = 0;
    mayStop = false;
  }

  /** Gives out cards one at a time, clockwise from the leader. */
  private void draw(int count) {
    for (int taker = leader; count > 0; taker = next(taker), count--) {
      hands[taker] |= stock[--stockSize];
    }
  }

  /** Avoids a division, since there are 2 or 4 players. */
  private int next(int seat) {
    return (seat + 1) & (players - 1);
  }
}
