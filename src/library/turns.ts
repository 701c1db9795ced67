import { z } from "zod";
import { platformId } from "../../channels/fields.ts";
import type { Address, Incoming } from "../../machines/message.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { chatAt, conversationAt } from "../agent/chats.ts";
import { agentIds } from "../config/agents.ts";
import { isAnswer } from "../decisions/fates.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Gateway } from "../gateway.ts";
import type { Receipt } from "../inbound/placement.ts";
import { FateWaits } from "../operator/fate-waits.ts";
import { chosenAgent, messageRef } from "../operator/sessions.ts";
import { type Explanation, explainMessage } from "../operator/why.ts";
import { wordsOf } from "../outbound/reply-chunks.ts";
import { agentIdOfKey, canonicalKey, restOfKey } from "../routing/parse-key.ts";
import { routeTo } from "../routing/route.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { resolveTarget } from "../routing/targets.ts";
import { lastRouteOf } from "../schedules/place.ts";
import { fromOperator } from "../server/webchat/buttons.ts";
import { withSession } from "../server/webchat/choice.ts";
import { checked, type Running } from "./arguments.ts";

/** With neither `channel` nor `to`, the reply goes to no chat. */
export interface TurnOptions {
  /** What the model is asked. It is never a command. */
  text: string;
  /** Any `agent:<id>:<name>`, which is created if it is new. By default the chat's session, or else the main one. */
  sessionKey?: string;
  agentId?: string;
  /** The chat that gets the reply, as for `send`. */
  channel?: string;
  to?: string;
  accountId?: string;
  threadId?: string;
  /** With a key that this session and chat have had before, nothing starts, and that turn is returned. */
  idempotencyKey?: string;
}

export interface TurnResult extends Explanation {
  /** What was delivered in answer. Empty if nothing was. */
  reply: string;
}

/** A turn that is stored, and goes on after a crash. */
export interface StartedTurn {
  /** As `why` names it. */
  id: string;
  sessionKey: string;
  /** Its `idempotencyKey` had been used before. */
  isDuplicate: boolean;
  /** Waits for its final fate, good or bad. Rejects if `signal` aborts or the gateway stops first, which ends only the wait. */
  result(options?: { signal?: AbortSignal }): Promise<TurnResult>;
}

const words = z.string().refine((text) => text.trim() !== "", "expected some text");
const optionalId = platformId.optional();
const turnShape = z.strictObject({
  text: words,
  sessionKey: z.string().max(500).optional(),
  agentId: optionalId,
  channel: optionalId,
  to: optionalId,
  accountId: optionalId,
  threadId: optionalId,
  idempotencyKey: z.string().min(1).max(200).optional(),
} satisfies Record<keyof TurnOptions, z.ZodType>);
const commandShape = z.object({
  key: z.string(),
  text: z.string().regex(/^\/\w/, "expected a command such as /compact"),
});
const waitShape = z.object({ signal: z.instanceof(AbortSignal).optional() });

interface Place {
  sessionKey: string;
  /** The conversation whose settings apply. */
  conversation: Incoming;
  address?: Address;
}

function namedSession({ config }: Gateway, { sessionKey, agentId }: TurnOptions): string | undefined {
  if (sessionKey === undefined) return undefined;
  const key = canonicalKey(sessionKey.trim());
  const owner = agentIdOfKey(key);
  if (owner === undefined || !agentIds(config).includes(owner))
    throw new UserError(
      `startTurn: sessionKey: expected agent:<id>:<name>, where <id> is ${agentIds(config).join(" or ")}`,
    );
  if (agentId !== undefined && chosenAgent(config, agentId) !== owner)
    throw new UserError(`startTurn: agentId: the session ${key} belongs to the agent "${owner}"`);
  return `agent:${owner}:${restOfKey(key)}`;
}

async function placeOf(gateway: Gateway, options: TurnOptions): Promise<Place> {
  const { stores, host, setups, transmitter } = gateway;
  const { config, channels } = setups.current;
  const named = namedSession(gateway, options);
  const agentId = chosenAgent(config, options.agentId);
  const own = named ?? mainSessionKey(config, agentId);
  const { sender: _operator, ...noChat } = fromOperator(own);
  if ((options.channel ?? options.to) === undefined) {
    if ((options.accountId ?? options.threadId) === undefined) return { sessionKey: own, conversation: noChat };
    throw new UserError("startTurn: to: accountId and threadId need a chat");
  }
  const lastRoute = await lastRouteOf({ stores, reader: host.reader }, own);
  const address = resolveTarget(config, channels, options, lastRoute);
  const chat = await chatAt({ stores, reader: host.reader, transmitter }, setups.current, address);
  // A guess could put the turn in somebody else's session.
  if (chat.isUnknown && named === undefined)
    throw new UserError(`startTurn: to: ${address.channel} did not say which chat that is: ${messageOf(chat.problem)}`);
  const { subject, sessionKeys } = chat;
  const routed = sessionKeys.find((key) => options.agentId === undefined || agentOfScope(key) === agentId);
  const sessionKey = named ?? routed ?? routeTo(config, channels.traits(address.channel), subject, agentId).sessionKey;
  return { sessionKey, conversation: conversationAt(chat), address };
}

function resultOf(store: AgentStore, stored: StoredMessage, isCommand: boolean): TurnResult {
  const reply = store.outbox
    .ofTurn(stored.id)
    .filter((send) => send.status === "sent" && isAnswer(send) && (isCommand || send.kind !== "notice"))
    .map((send) => wordsOf(store.outbox.get(send.id).chunk));
  return { ...explainMessage(store, stored), reply: reply.join("\n\n") };
}

/** Starts turns, and waits for their fates. */
export class Turns {
  readonly #waits = new FateWaits();

  constructor(private readonly running: Running) {}

  async start(given: TurnOptions): Promise<StartedTurn> {
    const options = checked("startTurn", turnShape, given);
    const { text: Body, idempotencyKey } = options;
    const { sessionKey, conversation, address } = await placeOf(this.running(), options);
    // A chat's own messages have IDs too, and several sessions may write to one chat.
    const id = idempotencyKey && JSON.stringify([sessionKey, idempotencyKey]);
    const message = { ...conversation, id, Body };
    const receipt = await this.running().intake.startTurn(sessionKey, { origin: "operator", message, address });
    return {
      id: messageRef(agentOfScope(sessionKey), receipt.id),
      sessionKey,
      isDuplicate: receipt.duplicate,
      result: async (wait) => this.#wait(sessionKey, receipt, false, checked("result", waitShape, wait).signal),
    };
  }

  /** As if the operator had typed it in the console. */
  async command(given: { key: string; text: string }): Promise<TurnResult> {
    const { key: sessionKey, text: Body } = checked("sessions.command", commandShape, given);
    const gateway = this.running();
    const key = await withSession(gateway, { sessionKey }, (_, found) => found);
    return this.#wait(key, await gateway.intake.receiveInto(key, { ...fromOperator(key), Body }), true);
  }

  /** For a gateway that has stopped. */
  close(): void {
    this.#waits.close();
  }

  #wait(sessionKey: string, { id }: Receipt, isCommand: boolean, signal?: AbortSignal): Promise<TurnResult> {
    const read = (store: AgentStore, stored: StoredMessage): TurnResult => resultOf(store, stored, isCommand);
    return this.#waits.wait(this.running(), { sessionKey, id, signal, read });
  }
}
