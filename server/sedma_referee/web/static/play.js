// A person's table. The bots may be moves ahead, so the page shows positions at a pace of its own.

import { address, askJson } from "./asking.js";
import { Table } from "./table.js";

const SEAT = 0;
const MOVE_MS = 800;
const TRICK_MS = 2500;
const BOTS_POLL_MS = 250;
// Only another window can bring news during the person's own turn.
const OWN_POLL_MS = 3000;

const byId = (id) => document.getElementById(id);
const root = byId("play");
const { id } = root.dataset;
const table = new Table(root);
table.find(".commentary").prepend(table.find(".result"), table.find(".fault"), byId("actions"));
table.find(".story").setAttribute("aria-live", "polite");

let view = null;
let made = 0;
let isSending = false;
let sentAt = "";
let endWait = () => {};

const position = () => view?.frames[made];
const isLatest = () => made === view.frames.length - 1;
const isOwnTurn = () => view && isLatest() && position().to_move === SEAT && !view.match;

/** `endWait` cuts this short. With no time, nothing else ends it. */
function wait(ms) {
  return new Promise((resolve) => {
    endWait = resolve;
    if (ms) setTimeout(resolve, ms);
  });
}

function advice({ to_move: seat, may_stop: mayStop, playable, trick }) {
  if (seat === null) return "";
  if (!isOwnTurn()) return seat === SEAT ? "" : `${view.seats[seat]} is to move…`;
  if (!mayStop) return trick.holder === null || trick.is_won ? "Lead a card." : "Play any card.";
  const holder = trick.holder % 2 === SEAT ? "Your side holds" : "The other side holds";
  const choice = playable.length
    ? "Turn it with a bright card, or stop"
    : "You cannot turn it, so stop";
  return `${holder} the trick. ${choice}.`;
}

/** Gives the focus to `node` if what had it has gone, so that a keyboard can simply go on. */
function offer(node, isOffered) {
  node.hidden = !isOffered;
  const focused = document.activeElement;
  if (isOffered && (focused === document.body || focused.hidden))
    node.focus({ preventScroll: true });
}

function draw() {
  const now = position();
  table.show(view, now, SEAT);
  table.listMoves(view);
  table.markMoves(made, false);
  for (const [card, node] of table.cards) {
    const isOwn = now.hands[SEAT].includes(card);
    node.setAttribute("role", isOwn ? "button" : "img");
    if (isOwn) node.tabIndex = 0;
    else node.removeAttribute("tabindex");
  }
  const isLastDeal = view.deal >= view.deals - 1;
  const isOver = Boolean(view.match) && isLastDeal && isLatest();
  byId("prompt").textContent = isOver ? "" : advice(now);
  byId("refusal").hidden = true;
  byId("stop").hidden = !(isOwnTurn() && now.may_stop);
  offer(byId("next"), isLatest() && !isLastDeal);
  if (isOver) showEnd();
  Object.assign(root.dataset, { deal: view.deal, move: made, ownTurn: isOwnTurn() });
}

function showEnd() {
  const query = { match: view.match, seat: SEAT, analyse: 1, mistake: 1 };
  byId("replay").href = address("/replay", query);
  offer(byId("replay"), view.deals > 0);
  Object.assign(byId("output"), { hidden: !view.output, textContent: view.output });
  offerNewMatch();
}

function offerNewMatch() {
  byId("again").hidden = false;
  byId("giving-up").hidden = true;
}

/** Waits until the server has that deal to show, or its latest. Gives null if it never will. */
async function fetchView(deal = "") {
  for (;;) {
    const reply = await askJson(address("/play/seat.json", { id, deal }));
    if (reply?.frames) return reply;
    if (reply?.trouble) {
      byId("prompt").textContent = reply.trouble;
      byId("stop").hidden = true;
      offerNewMatch();
      return null;
    }
    await wait(BOTS_POLL_MS);
  }
}

function showLatest(fetched) {
  view = fetched;
  made = view ? view.frames.length - 1 : 0;
  if (view) draw();
}

async function follow() {
  showLatest(await fetchView());
  // The person's own card shows at once, and any other once the one before has been seen.
  let shownAt = 0;
  while (view) {
    if (!isLatest()) {
      const linger = position().trick.is_won ? TRICK_MS : MOVE_MS;
      const left = shownAt + linger - Date.now();
      if (position().to_move !== SEAT && left > 0) await wait(left);
      made += 1;
      draw();
      shownAt = Date.now();
    } else if (view.deal < view.deals - 1) {
      await wait();
      view = await fetchView(view.deal + 1);
      made = 0;
      if (view) draw();
      shownAt = Date.now();
    } else if (view.match) {
      return;
    } else {
      const before = view;
      view = await fetchView(view.deal);
      if (!view || !isLatest()) continue;
      if (view.match || view.deals !== before.deals) draw();
      else if (!hasMoved()) await wait(isOwnTurn() ? OWN_POLL_MS : BOTS_POLL_MS);
    }
  }
}

/** Whether the move at this position has been sent, so that there is news to fetch at once. */
function hasMoved() {
  const has = sentAt === `${view.deal} ${made}`;
  sentAt = "";
  return has;
}

function refuse(text) {
  const sentence = `${text[0].toUpperCase()}${text.slice(1).trim()}.`;
  Object.assign(byId("refusal"), { hidden: false, textContent: sentence });
}

async function send(choice) {
  if (isSending || !view) return;
  if (!isOwnTurn()) return refuse("it is not your turn");
  isSending = true;
  const turn = { deal: view.deal, move: made };
  const url = address("/play/move", { id, ...turn, choice });
  const reply = await fetch(url, { method: "POST" }).catch(() => null);
  const refusal = reply ? await reply.text() : "the server does not answer";
  isSending = false;
  // The page may have heard of this turn's move already, and be lingering over it.
  if (view?.deal !== turn.deal || made !== turn.move) return;
  if (!reply?.ok) return refuse(refusal);
  sentAt = `${turn.deal} ${turn.move}`;
  endWait();
}

const ownCard = (node) => node.closest(".card[role=button]")?.dataset.card;

table.felt.addEventListener("click", ({ target }) => ownCard(target) && send(ownCard(target)));
byId("stop").addEventListener("click", () => send("stop"));
byId("resign").addEventListener("click", () => send("resign"));
byId("next").addEventListener("click", () => endWait());
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.repeat) return;
  const key = event.key.toLowerCase();
  // The key's place counts too, since a Czech keyboard has letters on the digits' keys.
  const digit = /^(?:Digit|Numpad)([1-4])$/.exec(event.code)?.[1];
  const focused = (key === "enter" || key === " ") && ownCard(event.target);
  const choice = focused || (key === "s" ? "stop" : position()?.hands[SEAT][digit - 1]);
  if (choice) {
    event.preventDefault();
    send(choice);
  } else if (key === "n") {
    endWait();
  }
});
follow();
