import { randomUUID } from "node:crypto";
import { type Address, addressOf } from "../../../machines/message.ts";
import type { ChatPorts } from "../../agent/chats.ts";
import type { Setup } from "../../agent/setups.ts";
import type { Config } from "../../config/schema.ts";
import { keyPrefixes } from "../../config/turn-webhooks.ts";
import { UserError } from "../../errors.ts";
import { inField, targetInFields } from "../../operator/jobs/fields.ts";
import { agentIdOfKey } from "../../routing/parse-key.ts";
import { heartbeatSession, heartbeatsOf } from "../../rules/heartbeat.ts";
import { digestOf } from "../../rules/idempotency.ts";
import { FieldError, runsJobs, unattendedTimeoutMs } from "../../rules/schedule.ts";
import { allowedAgent, allowedSession, sessionNamed } from "../../rules/turn-webhooks.ts";
import { heartbeatPlace, inNoChat, type Place, placeAt } from "../../schedules/place.ts";
import { modelNamed } from "../../schedules/plan.ts";
import type { Call } from "../../schedules/webhook-turns.ts";
import type { AgentPayload, WakePayload } from "./payloads.ts";

// What a payload asks for. It may ask a platform, so it is worked out before the decision that stores it.

export interface Planned {
  sessionKey: string;
  call: Call;
}

export interface Planning {
  ports: ChatPorts;
  setup: Setup;
  /** The digest of the idempotency key. */
  key?: string;
  /** For what is done otherwise than the caller may expect. */
  warn(this: void, warning: string): void;
}

export const freshSession = (agentId: string, name: string): string => `agent:${agentId}:hook:${name}`;

/** A named run has a session beside the one of that name, whose context a fresh run would wipe. */
export function defaultSession(config: Config, agentId: string): string | undefined {
  const name = config.hooks?.defaultSessionKey?.trim();
  return name ? freshSession(agentId, digestOf(sessionNamed(config, agentId, name))) : undefined;
}

function callersSession({ setup, warn }: Planning, agentId: string, name: string): string {
  const key = allowedSession(setup.config, agentId, name);
  if ((agentIdOfKey(name) ?? agentId) !== agentId)
    warn(`sessionKey: it begins with another agent's ID, and is taken as a session of the agent "${agentId}".`);
  return key;
}

function sessionOf(planning: Planning, agentId: string, { sessionKey, sessionMode }: AgentPayload): string {
  const { config } = planning.setup;
  const named = sessionKey === undefined ? undefined : callersSession(planning, agentId, sessionKey);
  if (sessionMode === "isolated") {
    if (named !== undefined) return freshSession(agentId, digestOf(named));
    return defaultSession(config, agentId) ?? freshSession(agentId, planning.key ?? randomUUID());
  }
  if (named === undefined) throw new FieldError("sessionKey", 'it is needed when sessionMode is "persistent"');
  if (keyPrefixes(config.hooks ?? {}).length > 0) return named;
  throw new FieldError("sessionMode", '"persistent" needs hooks.allowedSessionKeyPrefixes');
}

function destinationOf(setup: Setup, { channel, to, accountId }: AgentPayload): Address | undefined {
  if ((channel ?? to ?? accountId) === undefined) return undefined;
  const name = channel?.trim().toLowerCase();
  if (name === undefined) throw new FieldError("channel", "a destination needs both channel and to");
  if (name === "last") throw new FieldError("channel", 'a webhook cannot use "last", so name a channel');
  if (to === undefined) throw new FieldError("to", "a destination needs both channel and to");
  return targetInFields(setup, { channel, to, accountId });
}

/** Where the agent's heartbeat alerts go. Settings that name no chat are not the caller's mistake. */
async function alertsPlace({ ports, setup, warn }: Planning, agentId: string, sessionKey: string): Promise<Place> {
  const fallback = "so the answer is only in the agent's session, where the console shows it";
  try {
    const place = await heartbeatPlace(ports, setup, { agentId, sessionKey });
    if (place) return place;
    warn(`No chat can be told, ${fallback}. Set commands.ownerAllowFrom or agents.defaults.heartbeat.target.`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(`The heartbeat's target cannot be used, ${fallback}. ${error.message}`);
  }
  return inNoChat(sessionKey);
}

/** What is left for the next heartbeat may wait for good. */
function warnUnlessHeartbeat({ setup: { config }, warn }: Planning, agentId: string, field: string): void {
  const key = heartbeatSession(config, agentId);
  if (!runsJobs(config) || !heartbeatsOf(config).some(({ sessionKey }) => sessionKey === key))
    warn(
      `${field}: no heartbeat runs in the agent's session, so the model reads this only when somebody writes there.`,
    );
}

async function placeOf(planning: Planning, agentId: string, sessionKey: string, payload: AgentPayload): Promise<Place> {
  const { ports, setup } = planning;
  if (!payload.deliver) return inNoChat(sessionKey);
  const destination = destinationOf(setup, payload);
  if (destination) return placeAt(ports, setup, sessionKey, destination);
  const place = payload.wakeMode === "now" ? await alertsPlace(planning, agentId, sessionKey) : undefined;
  if (place?.address) return place;
  if (!place) warnUnlessHeartbeat(planning, agentId, "wakeMode");
  // What is posted to a session's own WebChat is noted in its context.
  const main = inNoChat(heartbeatSession(setup.config, agentId));
  return { ...inNoChat(sessionKey), address: addressOf(main.conversation) };
}

export async function planAgent(planning: Planning, payload: AgentPayload): Promise<Planned> {
  const { setup } = planning;
  const { message: Body, name, thinking, timeoutSeconds, sessionMode } = payload;
  const agentId = allowedAgent(setup.config, payload.agentId);
  const sessionKey = sessionOf(planning, agentId, payload);
  const model = inField("model", () => payload.model && modelNamed(setup, agentId, payload.model));
  const timeoutMs = timeoutSeconds === undefined ? unattendedTimeoutMs(setup.config) : timeoutSeconds * 1000;
  const { conversation, address } = await placeOf(planning, agentId, sessionKey, payload);
  const trigger = {
    kind: "webhook",
    name,
    model,
    timeoutMs,
    isFresh: sessionMode === "isolated" || undefined,
  } as const;
  return { sessionKey, call: { origin: "webhook", message: { ...conversation, Body }, address, thinking, trigger } };
}

export async function planWake(planning: Planning, payload: WakePayload): Promise<Planned> {
  const { config } = planning.setup;
  const { text: Body, sessionKey: name } = payload;
  const isNote = payload.mode === "next-heartbeat";
  const agentId = allowedAgent(config, payload.agentId);
  if (isNote && name !== undefined) throw new FieldError("sessionKey", 'it needs the mode "now"');
  if (isNote) warnUnlessHeartbeat(planning, agentId, "mode");
  const sessionKey = name === undefined ? heartbeatSession(config, agentId) : callersSession(planning, agentId, name);
  const { conversation, address } = isNote ? inNoChat(sessionKey) : await alertsPlace(planning, agentId, sessionKey);
  const trigger = { kind: "wake", timeoutMs: unattendedTimeoutMs(config) } as const;
  return { sessionKey, call: { origin: "webhook", message: { ...conversation, Body }, address, trigger, isNote } };
}
