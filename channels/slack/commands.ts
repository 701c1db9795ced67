import type { InboundMessage } from "../../machines/message.ts";
import type { AccountContext } from "../contract.ts";
import { escapeEntities } from "../shared/markers.ts";
import type { SlashCommand } from "./events.ts";
import { directPlace, type Place, placeOf, type Reader, readable } from "./inbound.ts";

/** Which slash commands an account takes. */
export interface Menu {
  /** The names of the command whose text is the message. */
  carriers: string[];
  isCarrierOn: boolean;
  /** The chat commands, each of which may be a slash command of its own. Empty if they may not. */
  names: string[];
}

/** The second is what an app made for OpenClaw has. */
const USUAL_CARRIERS = ["chartroom", "openclaw"];

const nameOf = (command: string): string => command.trim().replace(/^\//, "").toLowerCase();

export function menuOf({ commands }: AccountContext, carrier: { enabled?: boolean; name?: string } = {}): Menu {
  return {
    carriers: carrier.name ? [nameOf(carrier.name)] : USUAL_CARRIERS,
    isCarrierOn: carrier.enabled !== false,
    names: commands.map(({ name }) => name),
  };
}

/** What the person would have typed as a message, or why the command is not taken. */
function meaningOf(name: string, text: string, menu: Menu): { Body: string; refusal?: string } {
  const typed = `/${name} ${text}`.trim();
  if (menu.carriers.includes(name)) {
    if (!menu.isCarrierOn) return { Body: typed, refusal: "slashCommand.enabled is false" };
    // Only a word on its own is taken for a command: "new ideas, please" must not reset the session.
    if (menu.names.includes(text.toLowerCase())) return { Body: `/${text.toLowerCase()}` };
    return { Body: text || "/help" };
  }
  if (menu.names.length === 0) return { Body: typed, refusal: "commands.native is false" };
  // Slack keeps some names for itself, so `/agentstatus` stands for `/status`.
  const meant = menu.names.find((command) => name === `agent${command}`) ?? name;
  return { Body: `/${meant} ${text}`.trim() };
}

/**
 * A slash command works anywhere, but the app can post only where it is a member. Elsewhere the command counts as a
 * direct message, whose answer needs nothing that expires or that a restart loses.
 */
async function destinationOf(
  { channel_id: channel, user_id: user }: SlashCommand,
  reader: Reader,
): Promise<{ place: Place; isElsewhere?: boolean; refusal?: string }> {
  const { directory } = reader;
  const direct = directPlace(user, reader);
  if (channel.startsWith("D")) return { place: direct, isElsewhere: !(await directory.isDirectChat(user, channel)) };
  const isMember = await directory.isMember(channel);
  if (isMember) return { place: await placeOf({ channel }, user, reader) };
  if (isMember === false) return { place: direct, isElsewhere: true };
  // A guess could reset the wrong session.
  return { place: direct, refusal: "Slack did not say whether the app is in this conversation" };
}

/** The message that a slash command stands for, and a line that only its sender sees, since Slack shows nothing of it. */
export async function toCommand(
  payload: SlashCommand,
  menu: Menu,
  reader: Reader,
): Promise<{ message: InboundMessage; receipt: string }> {
  const { user_id: user, command } = payload;
  const [destination, name, text] = await Promise.all([
    destinationOf(payload, reader),
    reader.directory.name(user),
    readable(payload.text.trim(), reader.directory),
  ]);
  const { Body, refusal = destination.refusal } = meaningOf(nameOf(command), text, menu);
  const message: InboundMessage = {
    ...destination.place,
    id: payload.trigger_id,
    teamId: payload.team_id,
    sender: { id: user, name },
    Body,
    isFromMenu: true,
    mentions: { bot: true },
    refusal,
  };
  const typed = escapeEntities(`${command} ${text}`.trim());
  if (refusal !== undefined) return { message, receipt: `${typed}\nThis was not taken, because ${refusal}.` };
  const hint = "\nThe app is not in this conversation, so look for the answer in your direct chat with it.";
  return { message, receipt: destination.isElsewhere ? typed + hint : typed };
}
