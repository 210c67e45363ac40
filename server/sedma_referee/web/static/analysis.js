// The judge's view of a replay: marks on the moves, a graph for the deal, and each entrant's worst.

import { address, askJson, pause } from "./asking.js";
import { element, SVG } from "./table.js";

const POLL_MS = 400;
const GRAPH = { width: 300, height: 72, edge: 6, mostPoints: 3 };

const signed = (number) =>
  number
    .toFixed(2)
    .replace("-", "−")
    .replace(/^(?=\d)/, "+");

function shape(tag, attributes) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** Every deal of each leg, as far as the server has analysed them. A viewer is a seat, or null. */
export class Analysis {
  constructor(legs, deals, panel, goTo) {
    Object.assign(this, { legs, deals, panel, goTo });
    this.byLeg = legs.map(() => []);
  }

  isReady(deal) {
    return this.byLeg.every((leg) => leg[deal]);
  }

  /** Asks for one deal at a time, from the one that is being looked at onwards. */
  async load(place, onNews) {
    for (;;) {
      const order = Array.from(
        { length: this.deals },
        (_, step) => (place.deal + step) % this.deals,
      );
      const deal = order.find((each) => !this.isReady(each));
      if (deal === undefined) return;
      const index = this.byLeg.findIndex((leg) => !leg[deal]);
      const query = { match: this.legs[index].match, deal };
      const reply = await askJson(address("/replay/analysis.json", query));
      if (reply?.moves) {
        this.byLeg[index][deal] = reply;
        onNews();
      } else {
        await pause(POLL_MS);
      }
    }
  }

  /** One seat's view has only its own moves: another's better card would show that seat's hand. */
  judged(index, deal, viewer) {
    return (this.byLeg[index][deal]?.moves ?? []).filter(
      ({ seat }) => viewer === null || seat === viewer,
    );
  }

  mistakes(deal, viewer) {
    const moves = this.legs.flatMap((_, index) => this.judged(index, deal, viewer));
    return moves.filter((move) => move.better).sort((one, other) => one.made - other.made);
  }

  /** Goes round the match. Gives null if there is none, and undefined if it is too soon to tell. */
  nextMistake(place, viewer) {
    for (let step = 0; step <= this.deals; step++) {
      const deal = (place.deal + step) % this.deals;
      if (!this.isReady(deal)) return undefined;
      const found = this.mistakes(deal, viewer).find(({ made }) => step > 0 || made > place.move);
      if (found) return found;
    }
    return null;
  }

  draw(place, viewer) {
    this.drawSummary(viewer);
    for (const [index, leg] of this.legs.entries()) {
      const made = Math.min(place.move, leg.deal.moves.length);
      const judged = this.judged(index, place.deal, viewer);
      markMistakes(leg.table, judged, made);
      const leads = this.byLeg[index][place.deal]?.leads ?? [];
      const points =
        viewer === null
          ? leads.map((lead, each) => ({ made: each, lead }))
          : judged.filter((move) => move.made <= made);
      const goTo = (move) => this.goTo({ deal: place.deal, made: move });
      drawGraph(leg, points, judged, made, viewer, goTo);
    }
  }

  drawSummary(viewer) {
    const ready = Array.from({ length: this.deals }, (_, deal) => deal).filter((deal) =>
      this.isReady(deal),
    );
    const state = `${ready.length} ${viewer}`;
    if (state === this.summarised) return;
    this.summarised = state;
    const mistakes = ready.flatMap((deal) => this.mistakes(deal, viewer));
    const isDone = ready.length === this.deals;
    const progress = `Analysed ${ready.length} of ${this.deals} deals. Any play goes first…`;
    const status = isDone ? "Mistakes:" : progress;
    this.panel.hidden = false;
    this.panel.dataset.done = isDone;
    this.panel.querySelector("[role=status]").textContent =
      isDone && !mistakes.length ? "No mistakes." : status;

    // A button that is kept also keeps the focus.
    const buttons = new Map(
      [...this.panel.querySelectorAll("button")].map((each) => [each.value, each]),
    );
    for (const button of buttons.values()) button.hidden = true;
    for (const [name, own] of Map.groupBy(mistakes, (move) => move.entrant)) {
      const worst = own.reduce((one, other) => (other.loss > one.loss ? other : one));
      Object.assign(buttons.get(name) ?? this.panel.appendChild(element("button", "")), {
        value: name,
        hidden: false,
        textContent: `${name}: ${own.length}. Go to its worst (${signed(-worst.loss)})`,
        onclick: () => this.goTo(worst),
      });
    }
  }
}

function markMistakes(table, judged, made) {
  for (const [number, chip] of table.find(".tricks").querySelectorAll(".move").entries()) {
    const mistake = judged.find((move) => move.better && move.made === number + 1);
    chip.classList.toggle("mistake", Boolean(mistake));
    chip.querySelector(".better")?.remove();
    if (mistake) chip.append(element("small", "better", `better ${mistake.better.label}`));
  }
  const last = judged.find((move) => move.made === made);
  const verdict = table.find(".verdict");
  Object.assign(verdict, { hidden: !last, textContent: last?.verdict });
  verdict.classList.toggle("mistake", Boolean(last?.better));
  table.cards.get(last?.better?.card)?.classList.add("better");
}

/** `points` have side 0's expected lead after `made` moves. Up is good for the viewer's side. */
function drawGraph({ table, deal }, points, judged, made, viewer, goTo) {
  const figure = table.find(".graph");
  figure.hidden = points.length === 0;
  if (figure.hidden) return;
  const { width, height, edge, mostPoints } = GRAPH;
  const side = (viewer ?? 0) % 2;
  const sign = side ? -1 : 1;
  const moves = Math.max(deal.moves.length, 1);
  const x = (move) => edge + (move / moves) * (width - 2 * edge);
  const y = (lead) => height / 2 - ((sign * lead) / mostPoints) * (height / 2 - edge);

  const graph = shape("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true });
  for (let lead = -mostPoints; lead <= mostPoints; lead++) {
    graph.append(shape("path", { class: lead ? "grid" : "zero", d: `M0 ${y(lead)}H${width}` }));
  }
  graph.append(
    shape("path", { class: "now", d: `M${x(made)} 0V${height}` }),
    shape("polyline", {
      points: points.map((point) => `${x(point.made)},${y(point.lead)}`).join(" "),
    }),
  );
  for (const point of points) {
    const mistake = judged.find((move) => move.better && move.made === point.made);
    const marks = mistake && { class: `side-${mistake.seat % 2}`, r: 3.5 };
    if (marks) graph.append(shape("circle", { ...marks, cx: x(point.made), cy: y(point.lead) }));
  }
  graph.addEventListener("click", ({ clientX }) => {
    const box = graph.getBoundingClientRect();
    goTo(
      Math.round(
        ((((clientX - box.left) / box.width) * width - edge) / (width - 2 * edge)) * moves,
      ),
    );
  });
  const now = signed(sign * points.findLast((point) => point.made <= made).lead);
  const known = viewer === null ? "with all hands known" : `as seat ${viewer} last saw it`;
  const caption = `Expected game points for ${deal.sides[side]}, ${known}: ${now}`;
  figure.replaceChildren(graph, element("figcaption", "", caption));
}
