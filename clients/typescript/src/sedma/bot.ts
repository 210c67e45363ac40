/** What an author writes, and what happens when it throws. */

import { inspect } from "node:util";
import { type Card, DECK } from "./cards.js";
import type { Action } from "./generated/sedma/v1/Action.js";
import type { Notice__Output } from "./generated/sedma/v1/Notice.js";
import type { PlayRequest } from "./generated/sedma/v1/PlayRequest.js";
import type { PlayResponse__Output } from "./generated/sedma/v1/PlayResponse.js";
import type { Trick__Output } from "./generated/sedma/v1/Trick.js";
import type { Turn__Output } from "./generated/sedma/v1/Turn.js";

const MAX_REASON_CHARACTERS = 500;
const MAX_NOTE_CHARACTERS = 200;

/** One decision. The referee fills in every field, so none is null. */
export type Turn = { [Field in keyof Turn__Output]: NonNullable<Turn__Output[Field]> } & {
  /** Set this to a text that replays show beside your answer. 200 characters are kept. */
  note?: string;
};
export type Trick = Trick__Output;
/** News of a table. `event` names the one field that is set. */
export type Notice = Notice__Output;

/** The leader's move that ends a trick. */
export const STOP = "stop";
/** The answer to a turn. A reason to resign goes into the record of the match. */
export type Move = Card | typeof STOP | { resign: string };

export interface Bot {
  /** Answers a turn. An exception resigns that table alone. */
  choose(turn: Turn): Move | Promise<Move>;
  /** Hears news of a table. After an exception, that table resigns at its next turn. */
  onNotice?(notice: Notice): void | Promise<void>;
  /** Called when the server has restarted: drop what was kept for tables. */
  onRestart?(): void | Promise<void>;
  /**
   * How many matches to play at once; 1 by default. Their clocks run together, so `choose` must
   * be quick enough to answer them all within one time limit.
   */
  maxTables?: number;
  /** The program's name, at most 64 characters. */
  name?: string;
  /** The program's version, at most 64 characters. */
  version?: string;
}

/** Answers frames for a bot, and outlives connections. */
export class Player {
  private epoch: number | undefined;
  /** By table. A notice cannot be answered, so its exception waits here for a turn. */
  private readonly broken = new Map<number, Action>();
  /** The latest answers, by turn. If they were lost with a link, their turns come again. */
  private answered = new Map<number, Action>();

  constructor(private readonly bot: Bot) {}

  /** The answer to a frame, if it needs one. */
  async reply(frame: PlayResponse__Output): Promise<PlayRequest | undefined> {
    if (frame.welcome) await this.enter(frame.welcome.epoch);
    for (const notice of frame.notices) await this.hear(notice);
    if (frame.turns.length === 0 && frame.ping === 0) return undefined;
    const actions = await Promise.all(
      frame.turns.map(async (turn) => ({
        turnId: turn.id,
        ...(this.answered.get(turn.id) ?? (await this.answer(turn as Turn))),
      })),
    );
    if (actions.length > 0) this.answered = new Map(actions.map((each) => [each.turnId, each]));
    return { actions, pong: frame.ping };
  }

  private async enter(epoch: number): Promise<void> {
    const restarted = this.epoch !== undefined && this.epoch !== epoch;
    this.epoch = epoch;
    if (!restarted) return;
    this.broken.clear();
    this.answered.clear();
    try {
      await this.bot.onRestart?.();
    } catch (error) {
      console.error(error);
    }
  }

  private async hear(notice: Notice): Promise<void> {
    if (!notice.event) return; // a kind that is newer than this kit
    if (notice.fault?.explanation) {
      say(`forfeited a match (${notice.fault.kind}): ${notice.fault.explanation}`);
    }
    try {
      await this.bot.onNotice?.(notice);
    } catch (error) {
      this.broken.set(notice.table, reportAndResign(error));
    }
    if (notice.matchEnded || notice.matchAbandoned) this.broken.delete(notice.table);
  }

  private async answer(turn: Turn): Promise<Action> {
    try {
      const action = this.broken.get(turn.table) ?? toAction(await this.bot.choose(turn));
      return turn.note ? { ...action, note: cut(String(turn.note), MAX_NOTE_CHARACTERS) } : action;
    } catch (error) {
      return reportAndResign(error);
    }
  }
}

function toAction(move: Move): Action {
  if (move === STOP) return { stop: true };
  if (typeof move === "number" && DECK.includes(move)) return { card: move };
  if (typeof move === "object" && typeof move?.resign === "string") {
    return { resign: cut(move.resign, MAX_REASON_CHARACTERS) };
  }
  throw new TypeError(`choose must return a card or STOP, not ${inspect(move)}`);
}

function cut(text: string, limit: number): string {
  // A character is one or two units of a string.
  const characters = [...text.slice(0, 2 * limit)].slice(0, limit);
  // Half of a surrogate pair is not UTF-8, and would spoil the whole frame.
  return characters.join("").toWellFormed();
}

function reportAndResign(error: unknown): Action {
  console.error(error);
  return toAction({ resign: error instanceof Error ? String(error) : inspect(error) });
}

export function say(news: string): void {
  console.error(`sedma: ${news}`);
}
