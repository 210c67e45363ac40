// The replay's controls. A place is a deal and the number of its moves that have been made.

import { Analysis } from "./analysis.js";
import { address, askJson, askLive, pause, repeat } from "./asking.js";
import { Table } from "./table.js";

const RETRY_MS = 1000;
const STATE_EVERY_MS = 2000;

const byId = (id) => document.getElementById(id);
const root = byId("replay");
const lastDeal = Number(root.dataset.deals) - 1;
const playButton = root.querySelector("[data-action=play]");
const legs = [...root.querySelectorAll(".leg")].map((node) => ({
  match: node.dataset.match,
  end: { deal: Number(node.dataset.lastDeal), move: Number(node.dataset.lastMove) },
  table: new Table(node),
}));
const place = { deal: -1, move: 0 };
let analysis = null;
let seeksMistake = false;
let timer = null;
let addressTimer = null;
let clickedMenu = null;
let queue = Promise.resolve();

const lastMove = () => Math.max(...legs.map((leg) => leg.deal.moves.length));
const viewingSeat = () => (byId("seat").value === "" ? null : Number(byId("seat").value));
const isAtEnd = () => place.deal === lastDeal && place.move === lastMove();

/** Steps run in the order in which they were asked for, even while a deal is being fetched. */
function inTurn(step) {
  queue = queue.then(step).catch(reportError);
}

async function fetchDeal(match, deal) {
  for (;;) {
    const fetched = await askJson(address("/replay/deal.json", { match, deal }));
    if (fetched) return fetched;
    await pause(RETRY_MS);
  }
}

async function go(deal, move) {
  const isNew = deal !== place.deal;
  const fetched = isNew && (await Promise.all(legs.map(({ match }) => fetchDeal(match, deal))));
  keepingFocus(() => {
    for (const [index, leg] of isNew ? legs.entries() : []) {
      leg.deal = fetched[index];
      leg.table.listMoves(leg.deal, (number) => byHand(() => go(deal, number + 1)));
    }
    place.deal = deal;
    place.move = Math.max(0, Math.min(move, lastMove()));
    draw();
  });
}

const redraw = () => keepingFocus(draw);

/** A change may remove or hide what has the focus, which then goes to that leg's list of moves. */
function keepingFocus(change) {
  const focused = document.activeElement;
  const list = focused.closest(".leg")?.querySelector(".tricks");
  const followsMoves = list?.contains(focused);
  change();
  if (list && (followsMoves || !focused.offsetParent)) {
    (list.querySelector(".latest") ?? list).focus({ preventScroll: true });
  }
}

function draw() {
  const viewer = viewingSeat();
  for (const { match, table, deal } of legs) {
    const move = Math.min(place.move, deal.moves.length);
    const position = deal.frames[move];
    table.show(deal, position, viewer);
    Object.assign(table.find(".turn"), {
      // Another seat's turn holds that seat's hand.
      hidden: position.to_move === null || (viewer !== null && viewer !== position.to_move),
      href: address("/replay/turn.json", { match, deal: place.deal, move }),
      textContent: `Download seat ${position.to_move}'s turn, for a debugger`,
    });
  }
  analysis?.draw(place, viewer);
  // This scrolls the list, so it follows whatever changes the list's size.
  for (const { table, deal } of legs)
    table.markMoves(Math.min(place.move, deal.moves.length), viewer === null);
  Object.assign(byId("move"), { max: lastMove(), value: place.move });
  byId("deal").value = place.deal;
  byId("place").value = `Move ${place.move} of ${lastMove()}`;
  Object.assign(root.dataset, place);
  publish(byId("seat").value);
}

function publish(seat) {
  const here = {
    match: legs[0].match,
    ...place,
    ...(seat && { seat }),
    ...(analysis && { analyse: 1 }),
  };
  // The other leg may have more deals than this one.
  const alone = address("/replay", { ...here, ...(place.deal > legs[0].end.deal && legs[0].end) });
  const both = address("/replay", { ...here, both: 1 });
  const [own, other] = legs.length > 1 ? [both, alone] : [alone, both];
  byId("other-view")?.setAttribute("href", other);
  byId("permalink")?.setAttribute("href", own);
  if (!root.dataset.follow) showAddress(own);
}

function showAddress(url) {
  clearTimeout(addressTimer);
  try {
    history.replaceState(null, "", url);
  } catch {
    // Some browsers limit how often the address may change.
    addressTimer = setTimeout(showAddress, 1000, url);
  }
}

function trickEnds() {
  const { moves } = (legs.find((leg) => place.move < leg.deal.moves.length) ?? legs[0]).deal;
  const ends = moves.flatMap((move, number) => (move.winner === null ? [] : [number + 1]));
  return [0, ...ends, lastMove()];
}

function forward(move) {
  if (place.move < lastMove()) return go(place.deal, move);
  if (place.deal < lastDeal) return go(place.deal + 1, 0);
}

function back(move) {
  if (place.move > 0) return go(place.deal, move);
  if (place.deal > 0) return go(place.deal - 1, Infinity);
}

function analyse() {
  // A published site has no server to ask, and so no panel.
  if (analysis || !byId("analysis")) return;
  const goTo = ({ deal, made }) => byHand(() => go(deal, made));
  analysis = new Analysis(legs, lastDeal + 1, byId("analysis"), goTo);
  analysis.load(place, () => inTurn(showAnalysis)).catch(reportError);
  redraw();
}

/** Seeking a mistake may have to wait for the server, and must not hold up other steps meanwhile. */
function showAnalysis() {
  const found = seeksMistake ? analysis.nextMistake(place, viewingSeat()) : null;
  seeksMistake = found === undefined;
  return found ? go(found.deal, found.made) : redraw();
}

function nextMistake() {
  analyse();
  seeksMistake = Boolean(analysis);
  return showAnalysis();
}

/** The number of moves after which the legs first differ, or 0. Suits never matter. */
function firstDifference([one, other]) {
  const rank = (move) => move.label.replace(/[♣♦♥♠]/, "");
  const differs = (move, number) => other.moves[number] && rank(move) !== rank(other.moves[number]);
  return one.moves.findIndex(differs) + 1;
}

async function nextDifference() {
  if (legs.length < 2) return;
  const here = firstDifference(legs.map((leg) => leg.deal));
  if (here && here !== place.move) return go(place.deal, here);
  for (let deal = place.deal + 1; deal <= lastDeal; deal++) {
    const move = firstDifference(
      await Promise.all(legs.map(({ match }) => fetchDeal(match, deal))),
    );
    if (move) return go(deal, move);
  }
  byId("place").value = "No later difference";
}

const STEPS = {
  analyse,
  nextMistake,
  nextDifference,
  nextMove: () => forward(place.move + 1),
  previousMove: () => back(place.move - 1),
  nextTrick: () => forward(trickEnds().find((end) => end > place.move)),
  previousTrick: () => back(trickEnds().findLast((end) => end < place.move)),
  nextDeal: () => (place.deal < lastDeal ? go(place.deal + 1, 0) : go(lastDeal, Infinity)),
  previousDeal: () => go(Math.max(place.move ? place.deal : place.deal - 1, 0), 0),
  first: () => go(0, 0),
  last: () => go(lastDeal, Infinity),
};
const KEYS = {
  ArrowRight: "nextMove",
  ArrowLeft: "previousMove",
  ArrowDown: "nextTrick",
  ArrowUp: "previousTrick",
  PageDown: "nextDeal",
  PageUp: "previousDeal",
  Home: "first",
  End: "last",
  " ": "play",
  v: "view",
  V: "view",
  a: "analyse",
  A: "analyse",
  m: "nextMistake",
  M: "nextMistake",
  d: "nextDifference",
  D: "nextDifference",
};

function setPlaying(isPlaying) {
  clearTimeout(timer);
  playButton.setAttribute("aria-pressed", isPlaying);
  // A trick that has been won, and a deal's result, need longer to be read.
  const position = legs[0].deal?.frames[place.move];
  const linger = position?.result ? 4 : position?.trick.is_won ? 2 : 1;
  timer = isPlaying ? setTimeout(() => inTurn(playOn), byId("pace").value * linger) : null;
}

async function playOn() {
  const { follow } = root.dataset;
  if (timer === null) return;
  if (follow && place.move === lastMove()) {
    const now = await askLive(follow);
    const isNewer = now && isAtEnd() && now.latest !== legs[0].match;
    if (now?.tables.length || isNewer) location.reload();
  }
  await STEPS.nextMove();
  setPlaying(timer !== null && (Boolean(follow) || !isAtEnd()));
}

function byHand(step) {
  inTurn(() => {
    seeksMistake = false;
  });
  setPlaying(false);
  inTurn(step);
}

function act(action) {
  if (action === "play") {
    if (timer === null) inTurn(() => isAtEnd() && STEPS.first());
    setPlaying(timer === null);
  } else if (action === "view") {
    byId("seat").selectedIndex = (byId("seat").selectedIndex + 1) % byId("seat").length;
    inTurn(redraw);
  } else {
    byHand(STEPS[action]);
  }
}

for (const button of root.querySelectorAll("[data-action]")) {
  button.addEventListener("click", () => act(button.dataset.action));
}
/** Space works a button or a menu, and ↑ and ↓ choose from a menu that was reached by keyboard. */
function belongsToControl({ key, target }) {
  if (key === " ") return target.matches("select, button, summary");
  const isVertical = key === "ArrowUp" || key === "ArrowDown";
  return (
    target.matches("option") || (isVertical && target.matches("select") && target !== clickedMenu)
  );
}

document.addEventListener("pointerdown", ({ target }) => {
  clickedMenu = target.closest("select");
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Tab") clickedMenu = null;
  const isModified = event.altKey || event.ctrlKey || event.metaKey;
  if (!KEYS[event.key] || isModified || belongsToControl(event)) return;
  event.preventDefault();
  act(KEYS[event.key]);
});
byId("move").addEventListener("input", ({ target: { valueAsNumber: move } }) => {
  byHand(() => go(place.deal, move));
});
byId("deal").addEventListener("change", ({ target: { selectedIndex: deal } }) => {
  byHand(() => go(deal, 0));
});
byId("seat").addEventListener("change", () => inTurn(redraw));

const asked = new URLSearchParams(location.search);
byId("seat").value = asked.get("seat");
byId("seat").selectedIndex = Math.max(byId("seat").selectedIndex, 0);
inTurn(() => go(Number(asked.get("deal")), Math.trunc(asked.get("move")) || 0));
if (asked.get("analyse")) inTurn(analyse);
if (asked.get("mistake")) inTurn(nextMistake);
setPlaying(Boolean(root.dataset.follow));
if (root.dataset.follow)
  repeat(
    () => askLive(root.dataset.follow),
    () => STATE_EVERY_MS,
  );
