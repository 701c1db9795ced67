import { z } from "zod";
import type { Address } from "../../machines/message.ts";
import type { Session } from "../../storage/agent/sessions.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { Released, TakeoverView } from "../../visualizations/console/task-protocol.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import type { Gateway } from "../gateway.ts";
import { abort } from "../inbound/session-control.ts";
import type { Outcome } from "../operator/deletion/deleter.ts";
import type { SendResult } from "../operator/send.ts";
import { exportLines } from "../operator/session-export.ts";
import {
  chosenAgent,
  locateSession,
  mostRecent,
  NoSuchSessionError,
  type SessionSummary,
} from "../operator/sessions.ts";
import { checked, limit, operate, type Running } from "./arguments.ts";
import { linesOf, type TranscriptLine } from "./transcript.ts";
import type { TurnResult, Turns } from "./turns.ts";

export interface SessionInfo {
  key: string;
  agentId: string;
  /** Its state in the statechart, such as `idle`, `running` or `takenOver`. */
  state: string;
  /** Who or which room last wrote to it. */
  label?: string;
  lastRoute?: Address;
  /** When its context last began afresh. */
  startedAt: number;
  lastInteractionAt: number;
  inputTokens: number;
  outputTokens: number;
  contextTokens: number;
}

interface InChat {
  key: string;
  /** `<channel>:<id>` or a takeover's ID, for a session that several chats share. */
  chat?: string;
  /** Who is recorded as having done it. */
  by?: string;
}

/** Each member that takes a `key` rejects if there is no such session. */
export interface Sessions {
  /** The most recently used first. The default `limit` is 100. */
  list(options?: { agentId?: string; limit?: number }): Promise<SessionInfo[]>;
  get(options: { key: string }): Promise<SessionInfo>;
  /** Its last `limit` entries, 100 by default, oldest first. With `before`, those before the line with that `id`. */
  transcript(options: { key: string; limit?: number; before?: number }): Promise<TranscriptLine[]>;
  /** The lines that `chartroom sessions export` writes: the session, and then each entry whole, with its files. */
  export(options: { key: string }): AsyncIterable<object>;
  /** Removes it and its files for good. If `unfinished` lists anything, the gateway keeps trying. */
  delete(options: { key: string }): Promise<Outcome>;
  /** Cancels what waits, aborts what runs and withdraws what is unsent. */
  stop(options: { key: string }): Promise<{ key: string }>;
  /** Stops it, and gives it a fresh context. The transcript is kept. */
  reset(options: { key: string }): Promise<{ key: string }>;
  /** Runs a chat command such as `/compact` or `/model`, as the operator. Its answer is the result's `reply`. */
  command(options: { key: string; text: string }): Promise<TurnResult>;
  /** The model stays out of the chat until it is released or the takeover lapses. */
  takeOver(options: InChat & { lapseSeconds?: number }): Promise<TakeoverView>;
  /** Sends Markdown to a chat that is taken over. */
  reply(options: InChat & { text: string; idempotencyKey?: string }): Promise<SendResult>;
  release(options: InChat): Promise<Released>;
}

const keyShape = z.object({ key: z.string() });
const listShape = z.object({ agentId: z.string().optional(), limit: limit(100) });
const pageShape = keyShape.extend({ limit: limit(100), before: z.int().min(0).optional() });

function infoOf(session: SessionSummary): SessionInfo {
  const { key, state, origin, lastRoute, startedAt, lastInteractionAt } = session;
  const { inputTokens, outputTokens, contextTokens } = session;
  const place = { key, agentId: agentOfScope(key), state, label: origin?.label, lastRoute };
  return { ...place, startedAt, lastInteractionAt, inputTokens, outputTokens, contextTokens };
}

async function reading<T>(
  { stores, host }: Gateway,
  typed: string,
  read: (session: Session, store: AgentStore) => T,
): Promise<T> {
  const { key, agentId } = locateSession(stores.stateDir, typed);
  return host.reader.read([key], () => {
    const store = stores.agent(agentId);
    const session = store.sessions.get(key);
    if (!session) throw new NoSuchSessionError(typed);
    return read(session, store);
  });
}

export function sessionsOf(running: Running, turns: Turns): Sessions {
  return {
    async list(given) {
      const query = checked("sessions.list", listShape, given);
      const { config, stores, host } = running();
      const only = query.agentId === undefined ? undefined : chosenAgent(config, query.agentId);
      const found = await host.reader.read("all", () =>
        (only ? [stores.agent(only)] : stores.openAll()).flatMap(({ sessions }) => sessions.list(query.limit)),
      );
      return mostRecent(found, query.limit).map(infoOf);
    },
    get: async (given) => reading(running(), checked("sessions.get", keyShape, given).key, infoOf),
    async transcript(given) {
      const page = checked("sessions.transcript", pageShape, given);
      return reading(running(), page.key, ({ key }, { transcript }) =>
        transcript.latest(key, page.limit, page.before).flatMap(linesOf),
      );
    },
    async *export(given) {
      const { key } = checked("sessions.export", keyShape, given);
      yield* await reading(running(), key, (session, store) => exportLines(store, session));
    },
    delete: operate(running, "sessions.delete", "sessions/delete"),
    async stop(given) {
      const { key } = await reading(running(), checked("sessions.stop", keyShape, given).key, infoOf);
      await running().host.writer.request(key, abort, {});
      return { key };
    },
    reset: operate(running, "sessions.reset", "sessions/reset"),
    command: (given) => turns.command(given),
    takeOver: operate(running, "sessions.takeOver", "sessions/takeover"),
    reply: operate(running, "sessions.reply", "sessions/reply"),
    release: operate(running, "sessions.release", "sessions/release"),
  };
}
