// Answers the requests of test_rules.py with the TypeScript kit, whose built project is the argument.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const project = process.argv[2];
const kit = await import(`${project}/dist/sedma/index.js`);
const { shuffle } = await import(`${project}/dist/sedma/random.js`);
const { CardSets, cardText, DECK, Deal, parseCard, STOP } = kit;
const random = kit.seededRandom(1);
const loader = createRequire(`${project}/`)("@grpc/proto-loader");
const contract = loader.loadSync(`${project}/proto/sedma/v1/play.proto`, { defaults: true });

const moveText = (move) => (move === STOP ? STOP : cardText(move));
const listed = (moves) => moves.map(moveText).join();
const parseMoves = (list) => list.split(",").map((name) => (name === STOP ? STOP : parseCard(name)));
const points = (deal) => `${deal.points(0)}/${deal.points(1)}`;
const end = (deal) => `end/${points(deal)}/${deal.gamePoints(0)}/${deal.gamePoints(1)}`;

function randomMove(deal) {
  const cards = CardSets.size(deal.playable);
  const index = Math.floor(random() * (deal.mayStop ? cards + 1 : cards));
  return index < cards ? CardSets.at(deal.playable, index) : STOP;
}

/** Makes a move, and returns its word of the trace. */
function step(deal, move) {
  const legal = [...CardSets.toArray(deal.playable), ...(deal.mayStop ? [STOP] : [])];
  const word = `${deal.seat}/${listed(legal)}/${moveText(move)}/${points(deal)}`;
  try {
    deal.play(move);
    return word;
  } catch (error) {
    if (error instanceof RangeError) return "illegal";
    throw error;
  }
}

const requests = {
  play(players, turning, sevens, leader, deck, moves) {
    const deal = Deal.fromDeck({ players, turning, sevens }, parseMoves(deck), Number(leader));
    console.log(...parseMoves(moves).map((move) => step(deal, move)), end(deal));
  },

  sample(count, hex) {
    const turn = contract["sedma.v1.Turn"].deserialize(Buffer.from(hex, "hex"));
    for (let done = 0; done < count; done++) {
      const deal = Deal.sample(turn, random);
      const twin = deal.copy();
      const trace = [];
      while (!twin.isOver) trace.push(step(twin, randomMove(twin)));
      const seats = [...Array(turn.rules.players).keys()];
      const places = [...seats.map((seat) => CardSets.toArray(deal.hand(seat))), deal.stock];
      console.log(places.map(listed).join("/"), ...trace, end(twin));
    }
  },

  speed(deals) {
    const rules = { players: 4, turning: "always", sevens: "equal" };
    const deck = [...DECK];
    let moves = 0;
    for (let done = 0; done < deals; done++) {
      shuffle(deck, random);
      const deal = Deal.fromDeck(rules, deck);
      for (; !deal.isOver; moves++) deal.play(randomMove(deal));
    }
    console.log(String(moves));
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [kind, number, ...words] = line.split(" ");
  requests[kind](Number(number), ...words);
}
