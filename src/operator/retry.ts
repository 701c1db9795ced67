import type { ChannelRegistry } from "../../channels/registry.ts";
import { reasonInWords, type Verdict } from "../../machines/fate.ts";
import { isUndelivered, type StoredMessage, withSender } from "../../storage/agent/messages.ts";
import { storedAgentIds } from "../../storage/agent/store.ts";
import type { Config } from "../config/schema.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import { scopeOfRow } from "../decisions/scope-keys.ts";
import type { Stores } from "../decisions/stores.ts";
import { UserError } from "../errors.ts";
import type { Intake } from "../inbound/intake.ts";
import { resend } from "../outbound/outbox.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage } from "../routing/route.ts";
import { banOn, type Bans } from "../rules/access/bans.ts";
import { NoSuchFailureError, parseRef } from "./refs.ts";
import { isUnanswered, retryCaveat, retryObstacle } from "./retry-rules.ts";
import { messageRef } from "./sessions.ts";

export interface RetryPorts {
  config(): Config;
  channels: ChannelRegistry;
  bans(this: void): Bans;
  stores: Stores;
  reader: Reader;
  writer: Writer;
  intake: Pick<Intake, "retry">;
}

export interface Retried {
  /** Of the copy, or of what is sent again. */
  id: string;
  /** Where the copy has got to. */
  verdict?: Verdict;
  /** How the copy differs from what was sent. */
  caveat?: string;
}

/** A message is admitted afresh, as a copy. If its reply was written and only the sending failed, that is repeated. */
export async function retryFailure(ports: RetryPorts, ref: string): Promise<Retried> {
  return ports.reader.read("all", () => retry(ports, ref));
}

async function retry(ports: RetryPorts, ref: string): Promise<Retried> {
  const { stores, writer } = ports;
  const { agentId, kind, id } = parseRef(ref);
  if (!storedAgentIds(stores.stateDir).includes(agentId)) throw new NoSuchFailureError(ref);
  const { messages, outbox } = stores.agent(agentId);
  const stored = kind === "message" ? messages.find(id) : undefined;
  const ban = stored && isUnanswered(stored) ? banOn(ports.bans(), stored) : undefined;
  if (ban) throw new UserError(`It cannot be retried, since ${reasonInWords(ban)}.`);
  if (stored && isUnanswered(stored) && !isUndelivered(stored)) return retryMessage(ports, agentId, stored);

  const row = kind === "send" ? outbox.stateOf(id) : stored;
  const ids = kind === "send" ? [id] : outbox.ofTurn(id).map((send) => send.id);
  if (!row || (await writer.request(scopeOfRow(agentId, row), resend, { ids })) === 0)
    throw new NoSuchFailureError(ref);
  return { id: ref.trim() };
}

/** A copy stays in its message's session, and that must not hand a stranger to an agent that is not meant for them. */
function routingObstacle(ports: RetryPorts, agentId: string, stored: StoredMessage): string | undefined {
  const config = ports.config();
  const message = withSender(stored);
  const { sessionKey } = routeMessage(config, ports.channels.traits(message.channel), message);
  const team = broadcastGroupFor(config, message);
  if (sessionKey === stored.sessionKey && (team?.agents.includes(agentId) ?? true)) return undefined;
  return "It cannot be retried, since its chat now goes to another session. Ask the sender to write again.";
}

async function retryMessage(ports: RetryPorts, agentId: string, stored: StoredMessage): Promise<Retried> {
  const isRefused = stored.fate === "refused";
  const obstacle = retryObstacle(stored) ?? (isRefused ? routingObstacle(ports, agentId, stored) : undefined);
  if (obstacle) throw new UserError(obstacle);
  // Without its prompt it faces every check again.
  const { id } = await ports.intake.retry(isRefused ? { ...stored, prompt: undefined } : stored);
  const { messages } = ports.stores.agent(agentId);
  const verdict = await ports.reader.read([stored.sessionKey], () => messages.stateOf(id)?.timeline.at(-1));
  return { id: messageRef(agentId, id), verdict, caveat: retryCaveat(stored) };
}
