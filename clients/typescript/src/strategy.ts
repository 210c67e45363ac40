import { type Card, type Move, points, Rank, rank, STOP, type Turn } from "./sedma/index.js";

/** Return one of `turn.playable`, or `STOP` if `turn.mayStop`. */
export function choose(turn: Turn): Move {
  const { trick, playable } = turn;
  const led = trick.cards[0];
  if (led === undefined) return cheapest(playable);

  const ours = trick.holder % 2 === turn.seat % 2;
  let taker = playable.find((card) => rank(card) === rank(led));
  if (points(...trick.cards) > 0) taker ??= playable.find((card) => rank(card) === Rank.SEVEN);
  if (taker && !ours) return taker;
  if (turn.mayStop) return STOP;

  const gift = playable.find((card) => points(card) > 0);
  if (gift && ours) return gift;
  return cheapest(playable);
}

function cheapest(cards: Card[]): Card {
  return cards.reduce((best, card) => (cost(card) < cost(best) ? card : best));
}

/** How much we would rather keep this card. */
function cost(card: Card): number {
  if (rank(card) === Rank.SEVEN) return 2;
  return points(card) > 0 ? 1 : 0;
}
