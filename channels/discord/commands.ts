import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIApplication,
  type APIApplicationCommand,
  type APIApplicationCommandStringOption,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  ApplicationIntegrationType,
  InteractionContextType,
  type RESTPostAPIChatInputApplicationCommandsJSONBody,
  Routes,
} from "discord-api-types/v10";
import { type AccountContext, ChannelError, type Link } from "../contract.ts";
import type { DiscordClient } from "./client.ts";

const SUBJECT = "slash commands";
const RETRY_MS = 60_000;
const DESCRIPTION_LENGTH = 100;

/** Discord does not record who registered a command, so this option also marks the gateway's own. Do not reword it. */
const ARGUMENT: APIApplicationCommandStringOption = {
  type: ApplicationCommandOptionType.String,
  name: "text",
  description: "What follows the command, if anything",
};

const isOwn = ({ options = [] }: APIApplicationCommand): boolean =>
  options.length === 1 && options[0]?.name === ARGUMENT.name && options[0].description === ARGUMENT.description;

/** Brings the application's slash commands in line with the account's. It never rejects, and holds up no message. */
export async function keepMenu(client: DiscordClient, account: AccountContext, link: Link): Promise<void> {
  const { signal } = link;
  while (!signal.aborted) {
    try {
      return await register(client, account, link);
    } catch (error) {
      if (signal.aborted) return;
      const known = error instanceof ChannelError ? error : undefined;
      const retryAfterMs = known?.retryAfterMs ?? RETRY_MS;
      // Discord takes only a few new commands at a time, so a short wait is no fault.
      if (retryAfterMs >= RETRY_MS)
        link.warn?.(SUBJECT, `The slash commands are not up to date, though typed ones work: ${String(error)}`);
      if (known?.failure !== "transient") return;
      await sleep(retryAfterMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }
}

/** One by one, since a bulk write would replace what other programs have registered. */
async function register(client: DiscordClient, { commands, log }: AccountContext, link: Link): Promise<void> {
  // The library never takes its listener off a signal, so each request gets one of its own.
  const call: DiscordClient["call"] = (method, route, data) =>
    client.call(method, route, { ...data, signal: AbortSignal.any([link.signal]) });
  const application = await call<APIApplication>("Get", Routes.oauth2CurrentApplication(), {});
  if (application.interactions_endpoint_url) {
    const advice = "Clear Interactions Endpoint URL under General Information in the Developer Portal";
    return link.warn?.(SUBJECT, `Discord sends slash commands and presses of buttons to another server. ${advice}`);
  }
  const route = Routes.applicationCommands(application.id);
  const all = await call<APIApplicationCommand[]>("Get", route, {});
  const registered = all.filter(({ type }) => type === ApplicationCommandType.ChatInput);

  for (const { id, name } of registered.filter(isOwn)) {
    if (commands.some((command) => command.name === name)) continue;
    await call("Delete", Routes.applicationCommand(application.id, id), {});
  }
  for (const { name, description: whole } of commands) {
    const description = whole.slice(0, DESCRIPTION_LENGTH);
    const existing = registered.find((command) => command.name === name);
    if (!existing) {
      const body: RESTPostAPIChatInputApplicationCommandsJSONBody = {
        type: ApplicationCommandType.ChatInput,
        name,
        description,
        options: [ARGUMENT],
        integration_types: [ApplicationIntegrationType.GuildInstall],
        contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
      };
      await call("Post", route, { body });
    } else if (!isOwn(existing)) {
      log.info(`Another program registered /${name} with Discord. It is left as it is, and the gateway answers it`);
    } else if (existing.description !== description) {
      await call("Patch", Routes.applicationCommand(application.id, existing.id), { body: { description } });
    }
  }
  link.clearWarning?.(SUBJECT);
}
