import type { AuthTestResponse } from "@slack/web-api";
import type { AccountContext, ChannelAdapter, Link } from "../contract.ts";
import { readCredential } from "../shared/credentials.ts";
import { apiRootOf } from "../shared/http.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { parseSettings } from "../shared/settings.ts";
import { SlackClient } from "./client.ts";
import { menuOf } from "./commands.ts";
import { Directory } from "./directory.ts";
import { Extras } from "./extras.ts";
import { downloadFile } from "./files.ts";
import { peerAt } from "./locate.ts";
import { outbound } from "./outbound.ts";
import { type Receiver, receiverFor } from "./receiver.ts";
import { warnOfScopes } from "./scopes.ts";
import { slackSettings, WEBHOOK_PATH } from "./settings.ts";
import { receiveOverHttp } from "./webhook.ts";

const platform = "Slack";
const BOT_TOKEN = { platform, name: "bot token", key: "botToken", variable: "SLACK_BOT_TOKEN" };
const APP_TOKEN = { platform, name: "token for Socket Mode", key: "appToken", variable: "SLACK_APP_TOKEN" };
const SIGNING_SECRET = { platform, name: "signing secret", key: "signingSecret" };
const THREAD_HISTORY_LIMIT = 20;

interface Transport {
  listen(link: Link, receive: Receiver): Promise<void>;
  /** Has Slack check the transport's own credential. */
  check?(signal: AbortSignal): Promise<void>;
}

export async function openSlack(account: AccountContext): Promise<ChannelAdapter> {
  const settings = parseSettings(platform, slackSettings, account);
  const { mode, webhookPath = WEBHOOK_PATH, apiRoot, thread, slashCommand, typingReaction } = settings;
  const token = await readCredential(account, BOT_TOKEN);
  const root = apiRootOf(apiRoot, account.env, "SLACK_API_URL", "https://slack.com/api");
  const client = new SlackClient(token, root, await routeOf(account));
  const directory = new Directory(client, thread?.initialHistoryLimit ?? THREAD_HISTORY_LIMIT, account.log);
  const transport = await (mode === "http" ? overHttp(account, webhookPath) : overSocket(account, client));
  const menu = menuOf(account, slashCommand);
  const extras = new Extras(account.log);
  const whoAmI = (signal: AbortSignal): Promise<AuthTestResponse> =>
    client.call("auth.test", signal, (api) => api.auth.test());
  let teamId: string | undefined;
  return {
    listensAnywhere: mode === "http",
    sendsAnywhere: true,
    async listen(link) {
      const { user_id: userId = "", bot_id: botId, response_metadata: metadata } = await whoAmI(link.signal);
      warnOfScopes(link, metadata?.scopes, account, menu);
      const reader = { accountId: account.accountId, me: { userId, botId }, directory };
      extras.reportTo(link);
      await transport.listen(link, receiverFor(link, account, reader, menu));
    },
    async identify(signal) {
      const me = await whoAmI(signal);
      await transport.check?.(signal);
      return `${me.user ?? me.user_id} in ${me.team ?? me.team_id}`;
    },
    ...outbound(client, directory, { typingReaction, extras }),
    async locate({ to, threadId, signal }) {
      teamId ??= (await whoAmI(signal)).team_id;
      return { peer: await peerAt(to, directory), threadId, teamId };
    },
    download: (attachment, signal) => downloadFile(client, attachment, signal),
  };
}

async function overHttp(account: AccountContext, path: string): Promise<Transport> {
  const signingSecret = await readCredential(account, SIGNING_SECRET);
  return { listen: (link, receive) => receiveOverHttp(path, signingSecret, link, receive) };
}

async function overSocket(account: AccountContext, client: SlackClient): Promise<Transport> {
  const appToken = await readCredential(account, APP_TOKEN);
  const { checkAppToken, receiveOverSocket } = await import("./socket.ts");
  return {
    listen: (link, receive) => receiveOverSocket(appToken, client, account.log, link, receive),
    check: (signal) => checkAppToken(appToken, client, signal),
  };
}
