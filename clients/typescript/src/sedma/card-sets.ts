import { type Card, cardText, DECK, Rank } from "./cards.js";

/** A set of cards. It has a bit for each, so combine sets with `|`, `&` and `~`. 0 is empty. */
export type CardSet = number;

export const SEVENS: CardSet = 0xf;
export const TENS_AND_ACES: CardSet = 0xf000f000 | 0;

const SETS = new Int32Array(Math.max(...DECK) + 1);
for (const [bit, card] of DECK.entries()) SETS[card] = 1 << bit;

export function of(card: Card): CardSet {
  return SETS[card] ?? 0;
}

export function from(cards: readonly Card[]): CardSet {
  return cards.reduce<CardSet>((set, card) => set | of(card), 0);
}

export function ofRank(rank: Rank): CardSet {
  return SEVENS << (4 * (rank - Rank.SEVEN));
}

export function size(set: CardSet): number {
  let count = 0;
  for (let rest = set; rest !== 0; rest &= rest - 1) count++;
  return count;
}

export function points(set: CardSet): number {
  return 10 * size(set & TENS_AND_ACES);
}

/** The card at this index, in the order of `DECK`. */
export function at(set: CardSet, index: number): Card {
  let rest = set;
  for (let skipped = 0; skipped < index; skipped++) rest &= rest - 1;
  const card = DECK[31 - Math.clz32(rest & -rest)];
  if (card === undefined || index < 0) {
    throw new RangeError(`[${toArray(set).map(cardText)}] has no card at index ${index}`);
  }
  return card;
}

export function toArray(set: CardSet): Card[] {
  return DECK.filter((card) => set & of(card));
}
