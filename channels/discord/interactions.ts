import {
  type APIApplicationCommandInteractionDataOption,
  type APIChatInputApplicationCommandInteractionData,
  type APIInteraction,
  type APIInteractionResponse,
  type APIMessageComponentInteraction,
  ApplicationCommandType,
  ApplicationIntegrationType,
  ComponentType,
  InteractionContextType,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  PermissionFlagsBits,
  RESTJSONErrorCodes,
  Routes,
} from "discord-api-types/v10";
import type { InboundMessage, Press } from "../../machines/message.ts";
import { Refusal } from "../shared/http.ts";
import type { DiscordClient } from "./client.ts";
import { leavesOf } from "./content.ts";
import { isThread, placeOf } from "./directory.ts";
import { namesIn, readable } from "./names.ts";
import type { Reader } from "./reader.ts";

/** Discord waits 3 seconds for a response, and this leaves one of them for the request. */
const LATEST_MS = 2000;
const RESPONSE_TIMEOUT_MS = 10_000;
const DISCORD_EPOCH_MS = 1_420_070_400_000;

/** The command that was chosen, if it is one of the gateway's. */
function commandIn(
  { type, data }: APIInteraction,
  { account }: Reader,
): APIChatInputApplicationCommandInteractionData | undefined {
  if (type !== InteractionType.ApplicationCommand || data.type !== ApplicationCommandType.ChatInput) return undefined;
  return account.commands.some(({ name }) => name === data.name) ? data : undefined;
}

/** The button that was pressed, as Discord's copy of the bot's message has it. */
function buttonIn(
  { data, message }: APIMessageComponentInteraction,
  { botId }: Reader,
): { label?: string } | undefined {
  if (message.author.id !== botId) return undefined;
  const buttons = leavesOf(message.components).filter((leaf) => leaf.type === ComponentType.Button);
  return buttons.filter((button) => "custom_id" in button).find((button) => button.custom_id === data.custom_id);
}

/** Discord also offers a command where the bot is not present, or may not write. */
function mayAnswer(interaction: APIInteraction): boolean {
  const { guild_id: guildId, channel, authorizing_integration_owners: owners } = interaction;
  if (!guildId) return interaction.context !== InteractionContextType.PrivateChannel;
  if (owners[ApplicationIntegrationType.GuildInstall] === undefined) return false;
  const { Administrator, ViewChannel, SendMessages, SendMessagesInThreads } = PermissionFlagsBits;
  const needed = ViewChannel | (channel && isThread(channel.type) ? SendMessagesInThreads : SendMessages);
  const granted = BigInt(interaction.app_permissions);
  return (granted & Administrator) !== 0n || (granted & needed) === needed;
}

/** A command of that name that another program registered may have several options, or subcommands. */
function argumentsOf(options: readonly APIApplicationCommandInteractionDataOption[] = []): string[] {
  return options.flatMap((option) =>
    "value" in option ? String(option.value) : [option.name, ...argumentsOf(option.options)],
  );
}

/** A chosen command as a message, or a press. Undefined for anything else. */
export async function fromInteraction(
  interaction: APIInteraction,
  reader: Reader,
): Promise<InboundMessage | Press | undefined> {
  const { id, channel, guild_id: guildId, member } = interaction;
  const user = member?.user ?? interaction.user;
  if (!channel || !user) return undefined;
  const given = placeOf(channel);
  const place = isThread(channel.type) && !given.parentId ? await reader.directory.place(channel.id) : given;
  const base = {
    ...reader.whereIs({ guild_id: guildId, channel_id: channel.id }, place, user.id),
    id,
    sender: reader.senderOf(user, member),
    sentAt: Number(BigInt(id) >> 22n) + DISCORD_EPOCH_MS,
  };

  if (interaction.type === InteractionType.MessageComponent) {
    const { message, data } = interaction;
    const button = buttonIn(interaction, reader);
    const pressed = { messageId: message.id, value: data.custom_id, ReplyToBody: message.content };
    return button && { ...base, ...pressed, type: "button", label: button.label };
  }
  const command = commandIn(interaction, reader);
  if (!command) return undefined;
  const typed = [`/${command.name}`, ...argumentsOf(command.options)].join(" ");
  const names = await namesIn(typed, Object.values(command.resolved?.users ?? {}), guildId, reader);
  return {
    ...base,
    Body: readable(typed, names),
    isFromMenu: true,
    mentions: { bot: true },
    ...(!mayAnswer(interaction) && { refusal: "the bot may not view that channel or send messages in it" }),
  };
}

const privately = (content: string): APIInteractionResponse => ({
  type: InteractionResponseType.ChannelMessageWithSource,
  data: { content, flags: MessageFlags.Ephemeral },
});

const UNKNOWN = privately("This bot does not offer that any more.");

/**
 * A command gets a note at once rather than "thinking…", which would stay if the gateway refused it in silence. Its
 * answer is an ordinary message, and so outlives a restart and the interaction's token.
 */
function responseTo(interaction: APIInteraction, reader: Reader): APIInteractionResponse | undefined {
  if (interaction.type === InteractionType.MessageComponent)
    return buttonIn(interaction, reader) ? { type: InteractionResponseType.DeferredMessageUpdate } : UNKNOWN;
  if (interaction.type !== InteractionType.ApplicationCommand) return undefined;
  const command = commandIn(interaction, reader);
  if (!command) return UNKNOWN;
  if (!mayAnswer(interaction)) return privately("The bot may not write in this chat, so the command was not run.");
  return privately(`Got \`/${command.name}\`. If you may use it here, the answer follows in this chat.`);
}

/**
 * Starts the wait for an interaction that has just arrived, and returns what to call once it is stored. If that takes
 * too long, the response goes first. Nothing is lost by that: a resume replays what was not stored.
 */
export function prepareResponse(interaction: APIInteraction, client: DiscordClient, reader: Reader): () => void {
  let timer: NodeJS.Timeout | undefined = setTimeout(() => void respond(false), LATEST_MS).unref();

  async function respond(isEarly: boolean): Promise<void> {
    try {
      const body = responseTo(interaction, reader);
      // Another program with this bot's token may be about to respond.
      if (!timer || (isEarly && body === UNKNOWN)) return;
      clearTimeout(timer);
      timer = undefined;
      const route = Routes.interactionCallback(interaction.id, interaction.token);
      if (body) await client.call("Post", route, { body, signal: AbortSignal.timeout(RESPONSE_TIMEOUT_MS) });
    } catch (error) {
      if (error instanceof Refusal && error.code === RESTJSONErrorCodes.InteractionHasAlreadyBeenAcknowledged) return;
      reader.account.log.warn(`A command or a press shows as failed in Discord: ${String(error)}`);
    }
  }
  return () => void respond(true);
}
