import { type Card__Output, Card as Cards } from "./generated/sedma/v1/Card.js";

/** A card is its number on the wire: rank * 10 + suit. */
export type Card = Card__Output;

export enum Rank {
  SEVEN = 7,
  EIGHT,
  NINE,
  TEN,
  JACK,
  QUEEN,
  KING,
  ACE,
}

export enum Suit {
  CLUBS = 1,
  DIAMONDS,
  HEARTS,
  SPADES,
}

/** The 32 cards, in order of rank. */
export const DECK: readonly Card[] = Object.values(Cards).filter(
  (card) => card !== Cards.CARD_UNSPECIFIED,
);

export function rank(card: Card): Rank {
  return Math.floor(card / 10);
}

export function suit(card: Card): Suit {
  return card % 10;
}

/** What these cards are worth to the side that wins them: 10 for each ace or ten. */
export function points(...cards: Card[]): number {
  return 10 * cards.filter((card) => rank(card) === Rank.TEN || rank(card) === Rank.ACE).length;
}

/** The card's short name, such as `KH`. */
export function cardText(card: Card): string {
  return "789TJQKA".charAt(rank(card) - Rank.SEVEN) + "CDHS".charAt(suit(card) - Suit.CLUBS);
}

/** The card that `text` names, such as `KH` or `ts`. */
export function parseCard(text: string): Card {
  const card = DECK.find((one) => cardText(one) === text.trim().toUpperCase());
  if (card === undefined) {
    throw new RangeError(
      `"${text}" is not a card: write a rank (7 8 9 T J Q K A) and a suit (C D H S)`,
    );
  }
  return card;
}
