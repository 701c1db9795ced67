import type { ActionsBlock, KnownBlock, MessageAttachment } from "@slack/web-api";
import { z } from "zod";
import type { Button } from "../../machines/chunk.ts";
import type { Press } from "../../machines/message.ts";
import { unescapeEntities } from "../shared/markers.ts";
import { type Block, type BlockActions, isOwn, type SlackMessage, threadIdOf, timeOf } from "./events.ts";
import { placeOf, type Reader, readable } from "./inbound.ts";

const SECTION_LENGTH = 3000;

const button = z.object({ value: z.string(), text: z.object({ text: z.string() }) });
const buttonRow = z.object({ type: z.literal("actions"), elements: z.array(button) });
const section = z.object({ type: z.literal("section"), text: z.object({ text: z.string() }) });

/** A message of mrkdwn with buttons under it. With `blocks`, Slack shows `text` only in notifications. */
export function withButtons(
  text: string,
  buttons: Button[],
): { text: string } & ({ blocks: KnownBlock[] } | { attachments: MessageAttachment[] }) {
  const row: ActionsBlock = {
    type: "actions",
    elements: buttons.map(({ label, value }, index) => ({
      type: "button",
      action_id: `choice-${index}`,
      text: { type: "plain_text", text: label, emoji: false },
      value,
    })),
  };
  // Two sections could cut a code block in half, so a longer text stays as it is, and its buttons go in a card.
  if (text.length > SECTION_LENGTH) return { text, attachments: [{ blocks: [row] }] };
  // Without `verbatim`, a plain `@here` would become a mention.
  return { text, blocks: [{ type: "section", text: { type: "mrkdwn", text, verbatim: true }, expand: true }, row] };
}

/** The fields of an update that leaves only the text. Slack keeps whatever an update does not name. */
export function withoutButtons({ text, blocks }: SlackMessage): { text: string; blocks: Block[]; attachments: [] } {
  return { text, blocks: blocks.filter((block) => section.safeParse(block).success), attachments: [] };
}

function buttonsOf({ blocks, attachments }: SlackMessage): z.output<typeof button>[] {
  const all = [...blocks, ...attachments.flatMap((card) => card.blocks)];
  return all.flatMap((block) => buttonRow.safeParse(block).data?.elements ?? []);
}

/** Undefined unless it is one of the buttons on a message of the bot's, or they have just been taken off. */
export async function toPress(payload: BlockActions, reader: Reader): Promise<Press | undefined> {
  const { me, directory } = reader;
  const { team, user, channel, message } = payload;
  const [{ value, action_ts: pressedAt }] = payload.actions;
  const shown = buttonsOf(message);
  const pressed = shown.find((candidate) => candidate.value === value);
  if (!isOwn(message, me) || (shown.length > 0 && !pressed)) return undefined;
  const [place, name, question] = await Promise.all([
    placeOf({ channel: channel.id }, user.id, reader),
    directory.name(user.id),
    readable(section.safeParse(message.blocks[0]).data?.text.text ?? message.text, directory),
  ]);
  return {
    ...place,
    type: "button",
    id: [message.ts, "pressed", user.id, pressedAt].join(":"),
    messageId: message.ts,
    threadId: threadIdOf(message),
    teamId: team?.id,
    sender: { id: user.id, name },
    sentAt: timeOf(pressedAt),
    value,
    // Without any label, the gateway would take the value for one.
    label: unescapeEntities(pressed?.text.text ?? ""),
    ReplyToBody: question,
  };
}
