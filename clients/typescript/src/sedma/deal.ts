/** The rules of one deal, for a bot that looks ahead. */

import { inspect } from "node:util";
import { type Move, STOP, type Turn } from "./bot.js";
import * as CardSets from "./card-sets.js";
import { type CardSet, SEVENS } from "./card-sets.js";
import { type Card, cardText, DECK, rank } from "./cards.js";
import { shuffle } from "./random.js";

const HAND_SIZE = 4;
const LAST_TRICK_POINTS = 10;

export type Rules = Pick<Turn["rules"], "players" | "turning" | "sevens">;

/** The whole state of a deal, hidden cards included. Read its fields, and change it by `play`. */
export class Deal {
  /** The seat that is to move. */
  seat = 0;
  leader = 0;
  /** The seat that wins the trick if it ends now. */
  holder = 0;
  mayStop = false;
  /** The cards of the trick being played. */
  trick: CardSet = 0;
  /** The four cards of the rank that was led, or none before the first card. */
  ledRank: CardSet = 0;
  stockSize = 0;
  private hands: CardSet[] = [0, 0, 0, 0];
  private wonCards: CardSet[] = [0, 0];

  /** The top of the stock is at `stockSize - 1`. Play only reads it, so copies share it. */
  private constructor(
    private readonly rules: Rules,
    private readonly stockCards: readonly Card[],
    leader: number,
  ) {
    this.stockSize = stockCards.length;
    this.seat = this.leader = this.holder = leader;
  }

  /** Deals a deck, whose top card is first. */
  static fromDeck(rules: Rules, deck: readonly Card[], leader = 0): Deal {
    if (
      ![2, 4].includes(rules.players) ||
      !["always", "when_beaten"].includes(rules.turning) ||
      !["equal", "supreme"].includes(rules.sevens)
    ) {
      throw new RangeError(`unknown rules ${inspect(rules)}: see Rules in play.proto`);
    }
    if (deck.length !== DECK.length || CardSets.from(deck) !== ~0) {
      throw new RangeError("a deck must hold each of the 32 cards once");
    }
    if (!Number.isInteger(leader) || leader < 0 || leader >= rules.players) {
      throw new RangeError(`there is no seat ${leader} among ${rules.players} players`);
    }
    const deal = new Deal(rules, deck.toReversed(), leader);
    deal.draw(HAND_SIZE * rules.players);
    return deal;
  }

  /**
   * A deal that agrees with all that the turn's seat has seen. Nobody is ever forced to play a
   * card, so every placing of the other cards is possible, and equally likely.
   */
  static sample(turn: Turn, random: () => number = Math.random): Deal {
    const { rules, trick, earlierTricks } = turn;
    const won = [0, 1].map((side) =>
      earlierTricks.reduce(
        (set, each) => (each.holder % 2 === side ? set | CardSets.from(each.cards) : set),
        0,
      ),
    );
    const unplayed = ~won.reduce((one, other) => one | other);
    const hand = CardSets.from(turn.hand);
    const unseen = CardSets.toArray(unplayed & ~hand & ~CardSets.from(trick.cards));
    shuffle(unseen, random);

    // Go back to the start of the trick and play it again, so that only `play` knows who holds it.
    const deal = new Deal(rules, unseen, trick.leader);
    deal.wonCards = won;
    deal.hands[turn.seat] = hand;
    for (const [place, card] of trick.cards.entries()) {
      deal.give((trick.leader + place) % rules.players, card);
    }
    const size = Math.min(HAND_SIZE, CardSets.size(unplayed) / rules.players);
    for (let seat = 0; seat < rules.players; seat++) {
      while (seat !== turn.seat && CardSets.size(deal.hand(seat)) < size) deal.drawOne(seat);
    }
    for (const card of trick.cards) deal.playCard(card);
    return deal;
  }

  /** A deal in the same state that can be played on without changing this one. */
  copy(): Deal {
    const twin = new Deal(this.rules, this.stockCards, this.leader);
    twin.seat = this.seat;
    twin.holder = this.holder;
    twin.mayStop = this.mayStop;
    twin.trick = this.trick;
    twin.ledRank = this.ledRank;
    twin.stockSize = this.stockSize;
    twin.hands = this.hands.slice();
    twin.wonCards = this.wonCards.slice();
    return twin;
  }

  get isOver(): boolean {
    return (this.won(0) | this.won(1)) === ~0;
  }

  /** The cards that the seat to move may play. */
  get playable(): CardSet {
    return this.hand(this.seat) & (this.mayStop ? this.ledRank | SEVENS : ~0);
  }

  /** A new array of the cards that are left to draw, the top one first. */
  get stock(): Card[] {
    return this.stockCards.slice(0, this.stockSize).reverse();
  }

  hand(seat: number): CardSet {
    return this.hands[seat] ?? 0;
  }

  /** The cards of the finished tricks that a side has won. */
  won(side: number): CardSet {
    return this.wonCards[side] ?? 0;
  }

  /** What a side has won so far, of 90 in all. */
  points(side: number): number {
    const hasLastTrick = this.isOver && this.holder % 2 === side;
    return CardSets.points(this.won(side)) + (hasLastTrick ? LAST_TRICK_POINTS : 0);
  }

  /** What the deal gives a side: nothing until it is over, or to the loser. */
  gamePoints(side: number): number {
    const other = 1 - side;
    if (!this.isOver || this.points(side) < this.points(other)) return 0;
    if (this.points(other) > 0) return 1;
    return this.won(other) === 0 ? 3 : 2;
  }

  /** Makes a move for the seat to move. An illegal move throws, and changes nothing. */
  play(move: Move): void {
    if (typeof move === "number" && CardSets.of(move) & this.playable) this.playCard(move);
    else if (move === STOP && this.mayStop) this.endTrick();
    else throw this.illegal(move);
  }

  private illegal(move: Move): RangeError {
    const name = typeof move === "number" && DECK.includes(move) ? cardText(move) : inspect(move);
    const legal = `[${CardSets.toArray(this.playable).map(cardText)}]`;
    const orStop = this.mayStop ? " or stop" : "";
    return new RangeError(`${name} is illegal: seat ${this.seat} may play ${legal}${orStop}`);
  }

  private playCard(card: Card): void {
    const set = CardSets.of(card);
    if (this.trick === 0) this.ledRank = CardSets.ofRank(rank(card));
    const needsSeven = this.trick & SEVENS && this.rules.sevens === "supreme";
    if (set & (needsSeven ? SEVENS : SEVENS | this.ledRank)) this.holder = this.seat;
    this.hands[this.seat] = this.hand(this.seat) & ~set;
    this.trick |= set;
    this.seat = this.next(this.seat);
    this.mayStop = this.seat === this.leader;
    if (!this.mayStop) return;
    const isUnbeaten = this.holder % 2 === this.seat % 2;
    if (this.hand(this.seat) === 0 || (isUnbeaten && this.rules.turning === "when_beaten")) {
      this.endTrick();
    }
  }

  private endTrick(): void {
    this.wonCards[this.holder % 2] = this.won(this.holder % 2) | this.trick;
    this.seat = this.leader = this.holder;
    this.draw(Math.min(CardSets.size(this.trick), this.stockSize));
    this.trick = this.ledRank = 0;
    this.mayStop = false;
  }

  /** Gives out cards one at a time, clockwise from the leader. */
  private draw(count: number): void {
    for (let seat = this.leader, drawn = 0; drawn < count; seat = this.next(seat), drawn++) {
      this.drawOne(seat);
    }
  }

  private drawOne(seat: number): void {
    const card = this.stockCards[--this.stockSize];
    if (card === undefined) throw new RangeError("the turn's cards do not add up to a deck");
    this.give(seat, card);
  }

  private give(seat: number, card: Card): void {
    this.hands[seat] = this.hand(seat) | CardSets.of(card);
  }

  /** Avoids a division, since there are 2 or 4 players. */
  private next(seat: number): number {
    return (seat + 1) & (this.rules.players - 1);
  }
}
