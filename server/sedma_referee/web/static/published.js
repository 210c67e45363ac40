// On a site that `sedma publish` wrote, this takes the place of asking.js: there is no server to ask.

const DEAL = "/replay/deal.json";
const loaded = new Map();

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const askLive = () => null;
export const repeat = () => null;

/** What only a server can give has an empty address, which hides its link. */
export function address(path, parameters) {
  const { match, both, ...place } = parameters;
  if (path === "/replay")
    return `match-${match}${both ? ".both" : ""}.html?${new URLSearchParams(place)}`;
  return path === DEAL ? `${path}?${new URLSearchParams(parameters)}` : "";
}

/** A page that was opened from a file may fetch nothing, but may run a script. */
async function loadDeals(match) {
  const script = Object.assign(document.createElement("script"), { src: `match-${match}.js` });
  await new Promise((onload, onerror) =>
    document.head.append(Object.assign(script, { onload, onerror })),
  );
  const packed = Uint8Array.from(atob(script.packedDeals), (each) => each.charCodeAt(0));
  return new Response(
    new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

export async function askJson(url) {
  const [path, query] = url.split("?");
  if (path !== DEAL) return null;
  const { match, deal } = Object.fromEntries(new URLSearchParams(query));
  const deals = loaded.get(match) ?? (await loadDeals(match).catch(() => null));
  loaded.set(match, deals);
  Object.assign(document.getElementById("offline"), {
    hidden: Boolean(deals),
    textContent: `The file match-${match}.js cannot be loaded. Trying again…`,
  });
  return deals?.[Math.min(Number(deal) || 0, deals.length - 1)];
}
