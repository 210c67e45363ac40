// Asking the server, and saying so when it does not answer.

const PATIENCE_MS = 30_000;
// The session has ended, or the server has come back with other results. A page explains it.
const GONE = [401, 404];

export const address = (path, parameters) => `${path}?${new URLSearchParams(parameters)}`;
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The reply, or null if there was none to use. */
export async function ask(url) {
  const reply = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  if (GONE.includes(reply?.status)) location.reload();
  const trouble = reply?.status === 503 ? "has too many viewers" : "does not answer";
  Object.assign(document.getElementById("offline"), {
    hidden: Boolean(reply?.ok),
    textContent: `The server ${trouble}. Trying again…`,
  });
  return reply?.ok ? reply : null;
}

export async function askJson(url) {
  return (await ask(url))?.json().catch(() => null);
}

/** Ask what there is to watch, and show the tournament's state in the heading. */
export async function askLive(url) {
  const now = await askJson(url);
  const badge = document.getElementById("state");
  if (now && badge)
    Object.assign(badge, { className: `badge ${now.state}`, textContent: now.state });
  return now;
}

/** Call `work` for ever, one call at a time, and not while nobody looks. */
export async function repeat(work, delayMs) {
  for (;;) {
    await pause(delayMs());
    if (!document.hidden) await work();
  }
}
