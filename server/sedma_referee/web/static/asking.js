// Asking the server, and saying so when it does not answer.

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The reply, or null if there was none to use. */
export async function ask(url) {
  const reply = await fetch(url).catch(() => null);
  if (reply?.status === 401) location.reload();
  document.getElementById("offline").hidden = Boolean(reply?.ok);
  return reply?.ok ? reply : null;
}

export async function askJson(url) {
  return (await ask(url))?.json().catch(() => null);
}

/** Call `work` for ever, one call at a time, and not while nobody looks. */
export async function repeat(work, delayMs) {
  for (;;) {
    await pause(delayMs());
    if (!document.hidden) await work();
  }
}
