import { CardSets, Deal, type Move, STOP, seededRandom, type Turn } from "./sedma/index.js";

const { SEVENS, TENS_AND_ACES } = CardSets;
const SAMPLES = 200;

/** Guesses the unseen cards many times, plays each move out, and takes the best on average. */
export function choose(turn: Turn): Move {
  const moves: Move[] = turn.mayStop ? [...turn.playable, STOP] : turn.playable;
  if (moves.length === 1) return turn.playable[0] ?? STOP;

  // All moves meet the same deals, so luck cancels out between them.
  const random = seededRandom(turn.seed);
  const deals = Array.from({ length: SAMPLES }, () => Deal.sample(turn, random));
  const scored = moves.map((move) => ({
    move,
    total: deals.reduce((sum, deal) => sum + playOut(deal.copy(), move, turn.seat % 2), 0),
  }));
  const best = scored.reduce((one, other) => (other.total > one.total ? other : one));
  turn.note = `expects ${(best.total / SAMPLES).toFixed(2)} game points`;
  return best.move;
}

/** Plays the deal to the end, and returns the side's lead in game points. */
function playOut(deal: Deal, first: Move, side: number): number {
  deal.play(first);
  while (!deal.isOver) deal.play(simpleMove(deal));
  return deal.gamePoints(side) - deal.gamePoints(1 - side);
}

/** How every seat plays in a play-out. Random moves would make the bot far weaker. */
function simpleMove(deal: Deal): Move {
  const { playable, trick, mayStop } = deal;
  let wanted = 0;
  if (deal.holder % 2 !== deal.seat % 2) {
    wanted = playable & deal.ledRank;
    if (trick & TENS_AND_ACES) wanted ||= playable & SEVENS;
  } else if (trick && !mayStop) {
    wanted = playable & TENS_AND_ACES;
  }
  if (!wanted && mayStop) return STOP;
  const notSevens = playable & ~SEVENS;
  return CardSets.at(wanted || notSevens & ~TENS_AND_ACES || notSevens || playable, 0);
}
