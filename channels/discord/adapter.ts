import { type APIUser, Routes } from "discord-api-types/v10";
import type { AccountContext, ChannelAdapter } from "../contract.ts";
import { readCredential } from "../shared/credentials.ts";
import { apiRootOf } from "../shared/http.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { parseSettings } from "../shared/settings.ts";
import { DiscordClient } from "./client.ts";
import { Directory } from "./directory.ts";
import { downloadFile } from "./files.ts";
import { outbound } from "./outbound.ts";
import { receive } from "./receiving.ts";
import { discordSettings } from "./settings.ts";

const TOKEN = { platform: "Discord", name: "bot token", key: "token", variable: "DISCORD_BOT_TOKEN" };

export async function openDiscord(account: AccountContext): Promise<ChannelAdapter> {
  // People copy the token from an Authorization header too.
  const token = (await readCredential(account, TOKEN)).replace(/^Bot\s+/i, "");
  const route = await routeOf(account);
  const { apiRoot } = parseSettings("Discord", discordSettings, account);
  const root = apiRootOf(apiRoot, account.env, "DISCORD_API_URL", "https://discord.com/api/v10");
  const client = new DiscordClient(token, root, route);
  const directory = new Directory(client);
  return {
    listen: (link) => receive({ account, token, client, directory }, link),
    sendsAnywhere: true,
    ...outbound(client, directory),
    identify: async (signal) => (await client.call<APIUser>("Get", Routes.user(), { signal })).username,
    download: ({ ref }, signal) => downloadFile(client, ref, signal),
  };
}
