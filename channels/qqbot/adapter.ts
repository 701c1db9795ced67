import { z } from "zod";
import { type AccountContext, type ChannelAdapter, ChannelError } from "../contract.ts";
import { readCredential } from "../shared/credentials.ts";
import { download, platformUrl } from "../shared/download.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { Quotes } from "../shared/quotes.ts";
import { parseSettings } from "../shared/settings.ts";
import { QqClient } from "./client.ts";
import { Invitations } from "./invitations.ts";
import { send, showTyping } from "./outbound.ts";
import { react } from "./reactions.ts";
import { CLIENT_SECRET, qqSettings } from "./settings.ts";
import { type Bot, QqSocket } from "./socket.ts";

const FILE_DOMAINS = ["qq.com", "qq.com.cn", "qpic.cn"];
/** The time for a heartbeat to be answered, and for the events ahead of the answer to be stored. */
const HEARTBEAT_GRACE_MS = 15_000;

export async function openQq(account: AccountContext): Promise<ChannelAdapter> {
  const settings = parseSettings("QQ", qqSettings, account);
  const { appId, markdownSupport = true, reactionNotifications = "off" } = settings;
  if (!appId) throw new ChannelError("auth", "QQ needs an appId: set it to the bot's AppID");
  const route = await routeOf(account);
  const client = new QqClient(appId, await readCredential(account, CLIENT_SECRET), settings, route);
  const bot: Bot = {
    account,
    appId,
    client,
    invitations: new Invitations(),
    quotes: new Quotes(),
    heartbeatMs: 0,
    reactions: reactionNotifications === "off" ? undefined : "asked",
  };

  return {
    async listen(link) {
      try {
        await new QqSocket(bot, link).run();
      } catch (error) {
        if (!link.signal.aborted) throw error;
      }
    },
    async identify(signal) {
      const me = await client.call("the bot's details", "/users/@me", "GET", signal);
      return z.object({ username: z.string() }).safeParse(me).data?.username ?? appId;
    },
    send: (request) => send(bot, request, markdownSupport),
    react: (request) => react(client, request),
    typing: (request) => showTyping(bot, request),
    download: async ({ ref }, signal) =>
      download("QQ", platformUrl(ref, FILE_DOMAINS, client.apiRoot), { signal, dispatcher: route.dispatcher }),
    get stallMs() {
      return bot.heartbeatMs + HEARTBEAT_GRACE_MS;
    },
  };
}
