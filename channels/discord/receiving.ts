import { WebSocketShardEvents } from "@discordjs/ws";
import {
  type APIGatewayBotInfo,
  type APIUser,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  Routes,
} from "discord-api-types/v10";
import type { InboundMessage } from "../../machines/message.ts";
import { type AccountContext, ChannelError, type Link } from "../contract.ts";
import { encryptedUrl } from "../shared/http.ts";
import { targetOf } from "../shared/proxy/rules.ts";
import { unreadable } from "../shared/unreadable.ts";
import type { DiscordClient } from "./client.ts";
import type { Directory } from "./directory.ts";
import { type Reader, toInbound } from "./inbound.ts";
import { relayTo } from "./relay.ts";
import { GatewaySocket, type Position, readPosition } from "./socket.ts";

export interface Bot {
  account: AccountContext;
  token: string;
  client: DiscordClient;
  directory: Directory;
}

/** Receives over one connection. It resumes from the last event that is on disk, whichever process stored it. */
export async function receive(bot: Bot, link: Link): Promise<void> {
  const { signal } = link;
  const [me, gateway] = await Promise.all([
    bot.client.call<APIUser>("Get", Routes.user(), { signal }),
    bot.client.call<APIGatewayBotInfo>("Get", Routes.gatewayBot(), { signal }),
  ]);
  let position = readPosition(link.cursor(), me.id);
  const address = position?.resumeURL ?? gateway.url;
  const target = targetOf(encryptedUrl(address, "The address of Discord's gateway"));
  if (!position) checkStartsLeft(gateway);
  const { agent, proxyFor } = bot.client.route;
  const failed = (error: Error): void => socket.fail(error);
  const url = agent && proxyFor?.(target) ? await relayTo(address, { agent, signal, failed }) : address;
  signal.throwIfAborted();

  const socket = new GatewaySocket(bot.token, { ...gateway, url }, () => position && { ...position, resumeURL: url });
  signal.addEventListener("abort", () => void socket.destroy(), { once: true });
  socket.on(WebSocketShardEvents.HeartbeatComplete, () => link.alive());
  socket.on(WebSocketShardEvents.Resumed, () => link.ready());
  socket.on(WebSocketShardEvents.Ready, ({ session_id: sessionId, resume_gateway_url: resumeURL }) => {
    position = { botId: me.id, sessionId, resumeURL, sequence: 0 };
    link.ready();
  });
  // The rejection is ignored, since `ending` gives the reason.
  socket.connect().catch(() => {});

  const save = async (next: Position | undefined): Promise<void> => {
    signal.throwIfAborted();
    await link.saveCursor(next ? JSON.stringify(next) : "");
    position = next;
  };
  const reader = { account: bot.account, botId: me.id, directory: bot.directory };
  for (let events; (events = await socket.nextEvents()).length > 0;) {
    const messages = await convert(events, reader);
    if (messages.length > 0) await link.receive(messages);
    if (position)
      await save({ ...position, sequence: events.reduce((last, { s }) => Math.max(last, s), position.sequence) });
    link.alive();
  }

  if (position && socket.ending?.session === "lost") {
    await save(undefined);
    bot.account.log.warn(
      "Discord will not resume the session, so what was written since it broke off is not delivered",
    );
  } else if (position && socket.ending?.session === "unreached") {
    // The session's own server may be gone, and the general address can resume it too.
    await save({ ...position, resumeURL: gateway.url });
  }
  throw socket.ending?.error;
}

/** Discord resets the token of a bot that starts more sessions in a day than it may. */
function checkStartsLeft({ session_start_limit: { remaining, reset_after: waitMs } }: APIGatewayBotInfo): void {
  if (remaining < 1) throw new ChannelError("transient", "The bot has used up today's Discord sessions", waitMs);
}

/** A transient look-up failure ends the connection, so the resume redelivers. An unreadable message is not retried. */
async function convert(events: GatewayDispatchPayload[], reader: Reader): Promise<InboundMessage[]> {
  const messages: InboundMessage[] = [];
  for (const event of events) {
    if (event.t !== GatewayDispatchEvents.MessageCreate) continue;
    try {
      const message = await toInbound(event.d, reader);
      if (message) messages.push(message);
    } catch (error) {
      if (error instanceof ChannelError) throw error;
      messages.push(unreadable("discord", reader.account, error, { id: event.d?.id, chat: event.d?.channel_id }));
    }
  }
  return messages;
}
