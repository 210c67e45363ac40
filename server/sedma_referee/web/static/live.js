// Follows one table in progress, and moves to another when its match has ended.

import { askJson, repeat } from "./asking.js";
import { element, Table } from "./table.js";

const EVERY_MS = 400;
// Between two matches there may be no table for a moment.
const EMPTY_LOOKS = 8;

const root = document.getElementById("live");
const leg = root.querySelector(".leg");
const table = new Table(leg);
let chosen = null;
let listed = "";
let emptyLooks = 0;

function listTables(tables) {
  const ids = JSON.stringify([chosen.id, tables.map((each) => each.id)]);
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
  document.getElementById("tables").replaceChildren(...(tables.length > 1 ? buttons : []));
}

async function poll() {
  const now = await askJson(root.dataset.source);
  if (!now) return;
  const { tables, latest } = now;
  emptyLooks = tables.length ? 0 : emptyLooks + 1;
  if (latest && (emptyLooks > EMPTY_LOOKS || !chosen)) location.reload();
  chosen =
    tables.find((each) => each.id === chosen?.id) ??
    tables.find((each) => each.seats.every((name) => chosen?.seats.includes(name))) ??
    tables[0] ??
    chosen;
  document.getElementById("waiting").hidden = Boolean(chosen);
  leg.hidden = !chosen;
  if (chosen) {
    table.show(chosen, chosen.frame);
    table.listMoves(chosen);
    listTables(tables);
  }
}

await poll();
repeat(poll, () => EVERY_MS);
