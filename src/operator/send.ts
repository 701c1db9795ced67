import { z } from "zod";
import { platformId } from "../../channels/fields.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { type Chunk, postedBy, type Reply } from "../../machines/chunk.ts";
import type { Address } from "../../machines/message.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import type { HookChain } from "../agent/hooks/chain.ts";
import { checkOperatorSend } from "../agent/hooks/operator-send.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { agentIds } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import { outboxScope } from "../decisions/scope-keys.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Deliveries, Outcome } from "../outbound/deliveries.ts";
import { type OutboxPorts, post } from "../outbound/outbox.ts";
import { chunksOfText } from "../outbound/reply-chunks.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { resolveTarget, type TargetRequest } from "../routing/targets.ts";
import { digestOf, idempotencyKey, KeyReusedError } from "../rules/idempotency.ts";
import { lastRouteOf } from "../schedules/place.ts";
import { chosenAgent } from "./sessions.ts";

const optionalId = platformId.optional();

export const sendInput = z.object({
  text: z.string(),
  channel: optionalId,
  to: optionalId,
  accountId: optionalId,
  threadId: optionalId,
  agentId: optionalId,
  idempotencyKey: idempotencyKey.optional(),
});

export interface SendPorts {
  config(): Config;
  channels: ChannelRegistry;
  stores: Stores;
  hooks: HookChain;
  reader: Reader;
  writer: Writer<OutboxPorts & SessionPorts>;
  deliveries: Pick<Deliveries, "outcome">;
}

export type SendResult = Outcome & {
  address: Address;
  /** The text was too long for messages, and went as a file or was cut. */
  overflow?: "file" | "cut";
};

/** A send that is in the outbox. */
export interface Posting extends Pick<SendResult, "address" | "overflow"> {
  ids: number[];
}

export function postingOf({ address, chunks }: Pick<Reply, "address" | "chunks">, ids: number[]): Posting {
  return { address, ids, overflow: chunks.find((chunk) => chunk.overflow)?.overflow };
}

/** Waits until a send has gone out, has failed or is held up. */
export async function resultOf(
  ports: SendPorts,
  scope: string,
  { address, ids, overflow }: Posting,
): Promise<SendResult> {
  return { ...(await ports.deliveries.outcome(scope, address, ids)), address, ...(overflow && { overflow }) };
}

export const forward = (address: Address, chunks: Chunk[]): Reply => ({
  kind: "forward",
  address,
  turn: null,
  callKey: null,
  chunks,
});

async function send(ports: SendPorts, agentId: string, reply: Reply): Promise<SendResult> {
  const scope = outboxScope(agentId);
  return resultOf(ports, scope, postingOf(reply, await ports.writer.request(scope, post, reply)));
}

/** Sends the gateway's own words, which no session is told of. */
export async function sendTo(ports: SendPorts, agentId: string, address: Address, text: string): Promise<SendResult> {
  const chunks = chunksOfText({ config: ports.config(), channels: ports.channels }, address, text);
  return send(ports, agentId, forward(address, chunks));
}

/** A send with an idempotency key. Its `callKey` is the digest of the key and then that of the request. */
interface KeyedSend extends Posting {
  scope: string;
  callKey: string | null;
}

/** As a decision, so that a send counts as made only once its host has stored it. */
export function findSend(scope: Scope, { key }: { key: string }): KeyedSend | undefined {
  const entries = scope.stored.outbox.keyed(key);
  if (!entries[0]) return undefined;
  const { address, callKey } = entries[0];
  const [chunks, ids] = [entries.map(({ chunk }) => chunk), entries.map(({ id }) => id)];
  return { ...postingOf({ address, chunks }, ids), scope: scope.key, callKey };
}

export function postOnce(scope: Scope, { key, reply }: { key: string; reply: Reply }): KeyedSend {
  const { callKey } = reply;
  return findSend(scope, { key }) ?? { ...postingOf(reply, post(scope, reply)), scope: scope.key, callKey };
}

/** The default agent may have changed since, so it may be in any agent's outbox. */
async function firstSend(ports: SendPorts, key: string): Promise<KeyedSend | undefined> {
  const { stores, reader, writer } = ports;
  const store = await reader.read(agentIds(ports.config()).map(outboxScope), () =>
    stores.agents().find(({ outbox }) => unlessDamaged(() => outbox.keyed(key).length > 0)),
  );
  return store && writer.request(outboxScope(store.agentId), findSend, { key });
}

type SendRequest = TargetRequest & { text: string; agentId?: string; idempotencyKey?: string };

/** What the request leaves out comes from the last route of the agent's main session. */
async function prepare(ports: SendPorts, request: SendRequest): Promise<{ agentId: string; reply: Reply }> {
  const config = ports.config();
  const agentId = chosenAgent(config, request.agentId);
  const { channels } = ports;
  const lastRoute = await lastRouteOf(ports, mainSessionKey(config, agentId));
  const address = resolveTarget(config, channels, request, lastRoute);
  const chunks = chunksOfText({ config, channels }, address, request.text);
  await checkOperatorSend(ports.hooks, { agentId, destination: address, text: request.text });
  return { agentId, reply: forward(address, postedBy({ name: "an operator" }, chunks)) };
}

/** A retry is not prepared again, since the last route or a hook's answer may have changed. */
async function sendOnce(ports: SendPorts, request: SendRequest): Promise<SendResult> {
  const { text, channel, to, accountId, threadId } = request;
  const key = digestOf(request.idempotencyKey);
  const callKey = `${key}/${digestOf(text, channel, to, accountId, threadId, request.agentId)}`;
  let first = await firstSend(ports, key);
  if (!first) {
    const { agentId, reply } = await prepare(ports, request);
    first = await ports.writer.request(outboxScope(agentId), postOnce, { key, reply: { ...reply, callKey } });
  }
  if (first.callKey !== callKey) throw new KeyReusedError();
  return resultOf(ports, first.scope, first);
}

export async function sendText(ports: SendPorts, request: SendRequest): Promise<SendResult> {
  if (request.idempotencyKey) return sendOnce(ports, request);
  const { agentId, reply } = await prepare(ports, request);
  return send(ports, agentId, reply);
}
