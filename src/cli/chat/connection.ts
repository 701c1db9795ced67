import { WebSocket } from "ws";
import { ChatClient, type ChatListener } from "../../../visualizations/chat/client.ts";
import type { LinkOptions } from "../../../visualizations/chat/link.ts";
import { UserError } from "../../errors.ts";
import { authorization, type GatewayAddress, gatewayAbsent, secretRefused } from "../client.ts";

export interface ChatOptions {
  agent?: string;
  session?: string;
}

export interface Attachment {
  client: ChatClient;
  /** The session's history has been shown. Until then any failure is final; after it the client reconnects. */
  attached: Promise<void>;
  /** Rejects when trying again cannot help, as when the gateway is back with another secret. */
  refused: Promise<never>;
}

export function attach(
  gateway: GatewayAddress,
  options: ChatOptions,
  listener: Omit<ChatListener, "failed">,
  linkOptions?: LinkOptions,
): Attachment {
  let caughtUp = (): void => {};
  let giveUp = (_error: UserError): void => {};
  const refused = new Promise<never>((_, reject) => (giveUp = reject));
  const attached = Promise.race([refused, new Promise<void>((resolve) => (caughtUp = resolve))]);
  let wasAttached = false;

  const connect = (): WebSocket =>
    new WebSocket(`${gateway.url}/ws`, { headers: authorization(gateway) }).on("error", ({ message }) => {
      if (message.endsWith("401")) giveUp(secretRefused(gateway));
    });
  const session = { agentId: options.agent, sessionKey: options.session };
  const client = new ChatClient(
    connect,
    session,
    {
      event: (frame) => listener.event(frame),
      attached(sessionKey) {
        listener.attached(sessionKey);
        wasAttached = true;
        caughtUp();
      },
      disconnected: () => (wasAttached ? listener.disconnected() : giveUp(gatewayAbsent(gateway))),
      failed: ({ message }) => giveUp(new UserError(message)),
    },
    linkOptions,
  );
  return { client, attached, refused };
}
