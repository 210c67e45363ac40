/** Connects a strategy to a Sedma referee. */

export { type Bot, type Move, type Notice, STOP, type Trick, type Turn } from "./bot.js";
export type { CardSet } from "./card-sets.js";
export * as CardSets from "./card-sets.js";
export { type Card, cardText, DECK, parseCard, points, Rank, rank, Suit, suit } from "./cards.js";
export { Deal, type Rules } from "./deal.js";
export { seededRandom } from "./random.js";
export { run } from "./stream.js";
