// Keeps a page of results up to date, changing only what differs so that scrolling and focus stay.

import { ask, repeat } from "./asking.js";

const AIM_MS = 2000;
const main = document.querySelector("main");

// Rows change places, and a link that changed just before a click would open somebody else's page.
let aimedAt = -Infinity;
main.addEventListener("pointermove", (event) => {
  if (event.target.closest("a")) aimedAt = performance.now();
});

function patch(old, fresh) {
  // A form keeps its key, so that sending it again is still known for a repeat.
  if (old.isEqualNode(fresh) || (old.name === "once" && fresh.name === "once")) return;
  if (old.nodeType !== Node.ELEMENT_NODE || old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  for (const [place, child] of news.entries()) {
    if (olds[place]) patch(olds[place], child);
    else old.append(child);
  }
  for (const child of olds.slice(news.length)) child.remove();
}

async function refresh() {
  const url = new URL(location);
  url.searchParams.set("seen", main.dataset.revision ?? "");
  const reply = await ask(url);
  // The server may come back with another file, whose revisions count from the start again.
  if (!reply) delete main.dataset.revision;
  const text = await reply?.text().catch(() => "");
  if (!text || performance.now() < aimedAt + AIM_MS) return;
  patch(main, new DOMParser().parseFromString(text, "text/html").querySelector("main"));
}

repeat(refresh, () => Number(main.dataset.every));
