import { WebSocketShardEvents } from "@discordjs/ws";
import {
  type APIGatewayBotInfo,
  type APIUser,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  Routes,
} from "discord-api-types/v10";
import type { InboundEvent } from "../../machines/message.ts";
import { type AccountContext, ChannelError, type Link } from "../contract.ts";
import { encryptedUrl } from "../shared/http.ts";
import { targetOf } from "../shared/proxy/rules.ts";
import { unreadable } from "../shared/unreadable.ts";
import type { DiscordClient } from "./client.ts";
import { keepMenu } from "./commands.ts";
import type { Directory } from "./directory.ts";
import { toEvents } from "./events.ts";
import { prepareResponse } from "./interactions.ts";
import { Reader } from "./reader.ts";
import { relayTo } from "./relay.ts";
import { GatewaySocket, INTENTS, type Position, readPosition } from "./socket.ts";

const OLD_SESSION =
  "People's reactions do not arrive, since this Discord session was opened without asking for them. " +
  "The next one will ask. To end this one, stop the gateway for a few minutes";

const REACTIONS = new Set([GatewayDispatchEvents.MessageReactionAdd, GatewayDispatchEvents.MessageReactionRemove]);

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
  socket.on(WebSocketShardEvents.Resumed, () => {
    link.ready();
    if (position?.intents !== INTENTS) link.warn?.("reactions", OLD_SESSION);
  });
  socket.on(WebSocketShardEvents.Ready, ({ session_id: sessionId, resume_gateway_url: resumeURL }) => {
    position = { botId: me.id, sessionId, resumeURL, sequence: 0, intents: INTENTS };
    link.ready();
  });
  const reader = new Reader(bot.account, me.id, bot.directory, link);
  const responses = new WeakMap<GatewayDispatchPayload, () => void>();
  socket.on(WebSocketShardEvents.Dispatch, (event) => {
    if (event.t === GatewayDispatchEvents.InteractionCreate)
      responses.set(event, prepareResponse(event.d, bot.client, reader));
  });
  void keepMenu(bot.client, bot.account, link);
  // The rejection is ignored, since `ending` gives the reason.
  socket.connect().catch(() => {});

  const save = async (next: Position | undefined): Promise<void> => {
    signal.throwIfAborted();
    await link.saveCursor(next ? JSON.stringify(next) : "");
    position = next;
  };
  for (let events; (events = await socket.nextEvents()).length > 0;) {
    const converted = await convert(events, position?.sessionId ?? "", reader);
    if (converted.length > 0) await link.receive(converted);
    for (const event of events) responses.get(event)?.();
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

/**
 * A transient look-up failure ends the connection, so the resume redelivers. A reaction is not worth making every
 * message wait for that, and an unreadable event is not retried either.
 */
async function convert(events: GatewayDispatchPayload[], sessionId: string, reader: Reader): Promise<InboundEvent[]> {
  const converted: InboundEvent[] = [];
  for (const event of events) {
    try {
      converted.push(...(await toEvents(event, sessionId, reader)));
    } catch (error) {
      if (error instanceof ChannelError && !REACTIONS.has(event.t)) throw error;
      const { id, channel_id: chat }: Record<string, unknown> = { ...event.d };
      // Any other event has the ID of the message that it is about.
      const isOwnId = event.t === GatewayDispatchEvents.MessageCreate;
      converted.push(
        unreadable("discord", reader.account, error, { id: isOwnId ? id : `${sessionId}:${event.s}`, chat }),
      );
    }
  }
  return converted;
}
