import type { Address } from "../../machines/message.ts";
import type { Services } from "../agent/services.ts";
import { UserError } from "../errors.ts";
import { outboxScope } from "../host/scopes.ts";
import type { Outcome } from "../outbound/courier.ts";
import { chunkOptions, lettersFor } from "../outbound/letters.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { resolveTarget, type TargetRequest } from "../routing/targets.ts";
import { chosenAgent } from "./sessions.ts";

export type SendResult = Outcome & { address: Address };

/** Sends an operator's text through the outbox, and waits until it has gone out, has failed or is held up. */
export async function sendTo(
  services: Services,
  agentId: string,
  address: Address,
  markdown: string,
): Promise<SendResult> {
  const { channels, writer, courier } = services;
  const letters = lettersFor({ markdown }, chunkOptions(services.config(), channels, address));
  if (letters.length === 0) throw new UserError("There is no text to send.");
  const envelope = { sessionKey: null, turn: null, kind: "forward", callKey: null, address } as const;
  const ids = await writer.request(outboxScope(agentId), "post", { envelope, letters });
  return { ...(await courier.outcome(agentId, address, ids)), address };
}

/** What the request leaves out comes from the last route of the agent's main session. */
export async function sendText(
  services: Services,
  request: TargetRequest & { text: string; agentId?: string },
): Promise<SendResult> {
  const config = services.config();
  const agentId = chosenAgent(config, request.agentId);
  const lastRoute = services.stores.agent(agentId).store.sessions.get(mainSessionKey(config, agentId))?.lastRoute;
  return sendTo(services, agentId, resolveTarget(config, services.channels, request, lastRoute), request.text);
}
