// Follows one table in progress, and moves to another when its match has ended.

import { askLive, repeat } from "./asking.js";
import { element, Table } from "./table.js";

const EVERY_MS = 400;
// Between two matches there may be no table for a moment.
const EMPTY_LOOKS = 8;

const NOTHING_TO_WATCH = {
  paused: "Play is paused. It will appear here when it goes on.",
  cancelled: "The tournament was cancelled before any match had ended.",
  finished: "The tournament finished without any match.",
};
const NOT_YET = "There is nothing to watch yet. Play will appear here by itself.";

const root = document.getElementById("live");
const leg = root.querySelector(".leg");
const table = new Table(leg);
let chosen = null;
let listed = "";
let emptyLooks = 0;

function listTables(tables) {
  const ids = JSON.stringify([chosen?.id, tables.map((each) => each.id)]);
  if (ids === listed) return;
  listed = ids;
  const buttons = tables.map((each) => {
    const button = element("button", "name", each.sides.join(" – "));
    button.setAttribute("aria-current", each.id === chosen.id);
    button.addEventListener("click", () => {
      chosen = each;
    });
    return button;
  });
  const list = document.getElementById("tables");
  const focused = [...list.children].indexOf(document.activeElement);
  list.replaceChildren(...(tables.length > 1 ? buttons : []));
  if (focused >= 0) (buttons[focused] ?? buttons.at(-1))?.focus({ preventScroll: true });
}

async function poll() {
  const now = await askLive(root.dataset.source);
  if (!now) return;
  const { tables, latest, state } = now;
  emptyLooks = tables.length ? 0 : emptyLooks + 1;
  if (emptyLooks > (state === "running" ? EMPTY_LOOKS : 0)) chosen = null;
  if (latest && !chosen) return location.reload();
  chosen =
    tables.find((each) => each.id === chosen?.id) ??
    tables.find((each) => each.seats.every((name) => chosen?.seats.includes(name))) ??
    tables[0] ??
    chosen;
  Object.assign(document.getElementById("waiting"), {
    hidden: Boolean(chosen),
    textContent: NOTHING_TO_WATCH[state] ?? NOT_YET,
  });
  leg.hidden = !chosen;
  if (chosen) {
    table.show(chosen, chosen.frame);
    table.listMoves(chosen);
  }
  if (tables.length || !chosen) listTables(tables);
}

await poll();
repeat(poll, () => EVERY_MS);
