/** Connects a strategy to a Sedma referee. */

export { type Bot, type Move, type Notice, STOP, type Trick, type Turn } from "./bot.js";
export { type Card, cardText, DECK, parseCard, points, Rank, rank, Suit, suit } from "./cards.js";
export { run } from "./stream.js";
