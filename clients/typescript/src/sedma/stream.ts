/** The bot's end of the Play stream: hello, frames, and reconnecting. */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type StatusObject, status } from "@grpc/grpc-js";
import { type Bot, Player, say } from "./bot.js";
import { CannotPlay, Endpoint, setting, warmUp } from "./channel.js";
import type { Hello } from "./generated/sedma/v1/Hello.js";
import type { PlayResponse__Output } from "./generated/sedma/v1/PlayResponse.js";

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;
// The wait for a welcome is shortest after a lost stream, when clocks may be running. It doubles
// with each failure, so that a slow network still gets through.
const FIRST_WELCOME_MS = 5000;
const SHORTEST_WELCOME_MS = 2000;
const LONGEST_WELCOME_MS = 10_000;
const TICK_MS = 200;
const FINAL_STATUSES = [
  status.UNAUTHENTICATED,
  status.PERMISSION_DENIED,
  status.INVALID_ARGUMENT,
  status.FAILED_PRECONDITION,
];

/**
 * Plays until the referee says goodbye, and reconnects whenever the connection is lost.
 *
 * The referee is found through SEDMA_ADDRESS, SEDMA_TOKEN and SEDMA_CA_FILE. If those are wrong,
 * or the referee refuses the bot, this prints why and exits with status 1.
 */
export async function run(bot: Bot): Promise<void> {
  const { name = "", version = "", maxTables = 1 } = bot;
  if (!Number.isInteger(maxTables) || maxTables < 1) {
    throw new RangeError(`maxTables must be a whole number, at least 1, not ${maxTables}`);
  }
  const tournament = setting("SEDMA_TOURNAMENT");
  const hello = { name, version, maxTables, tournament, instance: randomUUID(), heartbeats: true };
  warmUp();
  try {
    const referee = new Endpoint(
      setting("SEDMA_ADDRESS"),
      setting("SEDMA_TOKEN"),
      setting("SEDMA_CA_FILE"),
    );
    await play(referee, hello, new Player(bot));
  } catch (error) {
    if (!(error instanceof CannotPlay)) throw error;
    say(error.message);
    process.exit(1);
  }
}

async function play(referee: Endpoint, hello: Hello, player: Player): Promise<void> {
  let delay = FIRST_RETRY_MS;
  let welcomeWait = FIRST_WELCOME_MS;
  let reported = "";
  for (;;) {
    const began = performance.now();
    const { code, details, welcomed } = await oneStream(referee, hello, player, welcomeWait);
    if (code === status.OK) return;
    const reason = details || status[code];
    if (FINAL_STATUSES.includes(code)) {
      throw new CannotPlay(`the referee at ${referee.target} refused this bot: ${reason}`);
    }
    welcomeWait = Math.min(2 * welcomeWait, LONGEST_WELCOME_MS);
    if (welcomed && performance.now() - began > delay) {
      delay = FIRST_RETRY_MS;
      welcomeWait = SHORTEST_WELCOME_MS;
      reported = "";
    }
    if (reason !== reported) say(`no connection to ${referee.target} (${reason}); trying again`);
    reported = reason;
    await sleep(delay * (1 - Math.random() / 5));
    delay = Math.min(2 * delay, LONGEST_RETRY_MS);
  }
}

async function oneStream(referee: Endpoint, hello: Hello, player: Player, welcomeWait: number) {
  const client = referee.dial();
  const call = client.play(referee.metadata);
  const ending = new Promise<StatusObject>((resolve) => call.on("status", resolve));
  call.on("error", () => {}); // `ending` says the same
  // A launched bot cannot reconnect, so it must outwait a referee that has been suspended.
  let limit = referee.isUnix ? 0 : welcomeWait;
  let silence = 0;
  let unanswered = 0;
  let gaveUp = false;
  // Ticks are counted and no clock is read, so a blocked event loop adds only one tick.
  const watchdog = setInterval(() => {
    if (limit === 0 || unanswered > 0) return;
    gaveUp ||= silence >= limit;
    if (gaveUp) call.cancel();
    silence += TICK_MS;
  }, TICK_MS);
  let welcomed = false;
  let answered = Promise.resolve();
  call.on("data", (frame: PlayResponse__Output) => {
    if (!welcomed && !referee.isUnix)
      say(`connected to ${referee.target} as ${frame.welcome?.entrant}`);
    limit = frame.silenceLimitMs ?? (welcomed ? limit : 0);
    welcomed = true;
    silence = 0;
    unanswered++;
    // Frames queue up, so that the bot hears them in order even if it is async.
    answered = answered.then(async () => {
      const reply = await player.reply(frame);
      if (reply) call.write(reply);
      unanswered--;
    });
  });
  call.write({ hello });
  const { code, details } = await ending;
  clearInterval(watchdog);
  client.close();
  await answered;
  return {
    code,
    details: code === status.CANCELLED && gaveUp ? "the link is silent" : details,
    welcomed,
  };
}
