// Draws the positions that the server makes. It knows where cards lie, and nothing of the rules.

export const SVG = "http://www.w3.org/2000/svg";
const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
// In percent of the table. Seats go clockwise from the near edge; `gap` is in widths of a card.
const STOCK = [12, 17];
const NEAR = { hand: [50, 82], pile: [50, 61], gap: 1.06, name: "near" };
const FAR = { hand: [50, 18], pile: [50, 39], gap: 1.06, name: "far" };
const LEFT = { hand: [14, 50], pile: [34.5, 50], gap: 0.36, name: "left" };
const RIGHT = { hand: [86, 50], pile: [65.5, 50], gap: 0.36, name: "right" };
const PLACES = { 2: [NEAR, FAR], 4: [NEAR, LEFT, FAR, RIGHT] };
const PILE_GAP = 0.35;
const KEPT_LETTERS = 3;

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Where there is no room for a name its middle goes, since names often differ only at the end. */
function shortName(name) {
  const letters = Array.from(new Intl.Segmenter().segment(name), (each) => each.segment);
  const node = element("bdi", "short-name");
  node.append(
    element("span", "", letters.slice(0, -KEPT_LETTERS).join("")),
    element("span", "", letters.slice(-KEPT_LETTERS).join("")),
  );
  return node;
}

function put(node, [x, y], shift = 0) {
  node.style.left = `calc(${x}% + ${shift} * var(--card))`;
  node.style.top = `${y}%`;
}

function fan(cards, gap) {
  return cards.map((card, place) => [card, place, (place - (cards.length - 1) / 2) * gap]);
}

export class Table {
  constructor(root) {
    root.append(document.getElementById("table").content.cloneNode(true));
    this.find = (selector) => root.querySelector(selector);
    this.felt = this.find(".felt");
    this.cards = new Map();
    this.collector = STOCK;
  }

  /** With `viewer`, that seat sits nearest and the other hands lie face down. */
  show({ seats, sides }, position, viewer = null) {
    const around = PLACES[seats.length];
    const places = seats.map((_, seat) => around.at(seat - (viewer ?? 0)));
    this.showCards(this.layOut(position, places, viewer));
    this.collector = position.trick.is_won ? places[position.trick.holder].hand : STOCK;
    this.showPlates(seats, position, places);
    this.showWords(sides, position);
    this.showNotes(position.notes ?? [], seats, viewer);
  }

  layOut(position, places, viewer) {
    const laid = [];
    for (let layer = 0; layer < Math.ceil(position.stock / 6); layer++) {
      laid.push({ key: `stock-${layer}`, at: STOCK, shift: layer * 0.04, z: layer, marks: {} });
    }
    places.forEach(({ hand, pile, gap }, seat) => {
      const isOpen = viewer === null || viewer === seat;
      for (const [card, z, shift] of fan(position.hands[seat], gap)) {
        const face = isOpen ? card : null;
        const idle = face && seat === position.to_move && !position.playable.includes(card);
        const marks = { held: true, drawn: position.drawn?.includes(card), idle };
        laid.push({ key: card ?? `${seat}-${z}`, face, seat, at: hand, shift, z, marks });
      }
      const played = position.trick.piles[seat];
      for (const [face, z, shift] of fan(played, PILE_GAP)) {
        const holding = seat === position.trick.holder && z === played.length - 1;
        const marks = { played: true, holding };
        laid.push({ key: face, face, seat, from: hand, at: pile, shift, z: z + 5, marks });
      }
    });
    return laid;
  }

  showCards(laid) {
    const leaving = this.cards;
    this.cards = new Map(laid.map((card) => [card.key, leaving.get(card.key) ?? this.add(card)]));
    for (const [key, node] of leaving) {
      if (!this.cards.has(key)) this.takeAway(node);
    }
    this.felt.getBoundingClientRect(); // New cards must have a place to move from.
    for (const { key, face, seat, at, shift, z, marks } of laid) {
      const node = this.cards.get(key);
      node.setAttribute("class", ["card", ...Object.keys(marks).filter((m) => marks[m])].join(" "));
      node.firstChild.setAttribute("href", `#card-${face ?? "back"}`);
      const name = face && `${RANKS[face[0]] ?? face[0]} of ${SUITS[face[1]]}`;
      node.setAttribute("aria-label", name ?? "a card, face down");
      Object.assign(node.dataset, { card: face ?? "", seat: seat ?? "" });
      node.style.zIndex = z;
      put(node, at, shift);
    }
  }

  add({ from = STOCK }) {
    const node = document.createElementNS(SVG, "svg");
    node.setAttribute("viewBox", "0 0 100 140");
    node.setAttribute("class", "card");
    node.setAttribute("role", "img");
    node.append(document.createElementNS(SVG, "use"));
    put(node, from);
    return this.felt.appendChild(node);
  }

  takeAway(node) {
    put(node, node.classList.contains("played") ? this.collector : STOCK);
    node.setAttribute("class", "card leaving");
    setTimeout(() => node.remove(), 400);
  }

  showPlates(seats, position, places) {
    for (const plate of this.felt.querySelectorAll(".plate")) plate.remove();
    seats.forEach((name, seat) => {
      const plate = element("div", `plate ${places[seat].name} side-${seat % 2}`);
      plate.title = `${name} in seat ${seat}`;
      plate.append(element("span", "seat", seat), shortName(name));
      if (seat === position.to_move) {
        plate.classList.add("to-move");
        const task = position.may_stop ? "turn or stop?" : "to move";
        plate.append(element("span", "status", position.fault ? "at fault" : task));
      }
      plate.classList.toggle("at-fault", seat === position.fault?.seat);
      this.felt.append(plate);
    });
    const { holder, is_won: isWon, points } = position.trick;
    const pot = this.find(".pot");
    pot.hidden = holder === null;
    pot.replaceChildren(
      shortName(seats[holder]),
      element("span", "", `${isWon ? "wins" : "holds"} the trick`),
      element("b", "", `${points} points`),
    );
  }

  showWords(sides, position) {
    sides.forEach((name, side) => {
      Object.assign(this.find(`.side.side-${side} .name`), { textContent: name, title: name });
      this.find(`.side.side-${side} .points`).textContent = position.points[side];
      this.find(`.side.side-${side} .game-points`).textContent = position.score[side];
    });
    this.find(".stock").textContent = position.stock ? `${position.stock} to draw` : "";
    this.find(".story").textContent = position.story;
    Object.assign(this.find(".result"), { hidden: !position.result, textContent: position.result });
    const { title, details = [] } = position.fault ?? {};
    const lines = details.map((line) => element("p", "", line));
    this.find(".fault").hidden = !position.fault;
    this.find(".fault").replaceChildren(element("b", "", title), ...lines);
  }

  /** A note can give its seat's hand away, so another seat's view leaves it out. */
  showNotes(notes, seats, viewer) {
    const shown = notes.filter(({ seat }) => viewer === null || seat === viewer);
    const lines = shown.map(({ seat, text }) => {
      const line = element("p", "bot-note");
      line.append("Note of ", element("bdi", "", seats[seat]), ": ", element("bdi", "", text));
      return line;
    });
    this.find(".notes").replaceChildren(...lines);
  }

  /** A row for each trick. With `choose`, a move is a button that calls it with its number. */
  listMoves({ seats, moves }, choose) {
    const rows = [];
    moves.forEach((move, number) => {
      rows[move.trick] ??= element("li", "");
      const row = rows[move.trick];
      const chip = element(choose ? "button" : "span", `move side-${move.seat % 2}`);
      chip.append(element("b", /[♥♦]/.test(move.label) ? "red" : "", move.label));
      if (move.think) chip.append(element("small", "", move.think));
      chip.title = `${seats[move.seat]} in seat ${move.seat}${move.turns ? " turns the trick" : ""}`;
      chip.classList.toggle("turns", Boolean(move.turns));
      chip.classList.toggle("noted", Boolean(move.has_note));
      if (choose) chip.addEventListener("click", () => choose(number));
      row.append(chip);
      if (move.winner !== null) {
        const gain = move.points === undefined ? "won" : `+${move.points}`;
        const badge = element("span", `gain side-${move.winner % 2}`, gain);
        badge.title = `Won by ${seats[move.winner]}`;
        row.append(badge);
      }
    });
    this.find(".tricks").replaceChildren(...rows);
  }

  /** The moves after the first `made` are dimmed with `showsComing`, and otherwise left out. */
  markMoves(made, showsComing) {
    const list = this.find(".tricks");
    list.querySelectorAll(".move").forEach((chip, number) => {
      chip.classList.toggle("coming", number >= made);
      chip.classList.toggle("latest", number === made - 1);
    });
    list.classList.toggle("past-only", !showsComing);
    const row = list.querySelector(".latest")?.parentElement;
    list.scrollTop = row ? row.offsetTop - list.clientHeight / 2 : 0;
  }
}
