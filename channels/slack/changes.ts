import type { Deletion, Edit } from "../../machines/message.ts";
import { PLATFORM } from "../contract.ts";
import { wordsOf } from "./blocks.ts";
import { type ChangeCallback, isOwn, isWritten, type SlackMessage, threadIdOf, timeOf } from "./events.ts";
import { authorOf, placeOf, type Reader, readMessage } from "./inbound.ts";

/** What only its writer can change. Link previews, pins and new replies are announced as changes too. */
const contentOf = (message: SlackMessage): string =>
  JSON.stringify([wordsOf(message), message.files.flatMap(({ id, mode }) => (mode === "tombstone" ? [] : id))]);

/** A `message_changed` or `message_deleted` in the gateway's terms, or undefined if it is neither edit nor deletion. */
export async function toChange(
  { event, team_id: teamId }: ChangeCallback,
  reader: Reader,
): Promise<Edit | Deletion | undefined> {
  const { me, directory } = reader;
  const { channel, message, previous_message: before } = event;
  // A deleted message that has replies stays behind as a tombstone.
  if (!message || message.subtype === "tombstone") {
    if (!before || !isWritten(before)) return undefined;
    directory.noteChange(channel, before, undefined);
    if (isOwn(before, me)) return undefined;
    return {
      ...(await placeOf(event, authorOf(before), reader)),
      type: "deletion",
      id: `${before.ts}:deleted`,
      messageId: before.ts,
      threadId: threadIdOf(before),
      teamId,
      // Slack lets only the author or an admin delete, and does not say which did.
      sender: PLATFORM,
      sentAt: timeOf(event.ts),
    };
  }

  if (!isWritten(message)) return undefined;
  directory.noteChange(channel, message, message);
  const isByPerson = message.edited !== undefined && message.bot_id === undefined && !isOwn(message, me);
  if (!isByPerson || (before && contentOf(before) === contentOf(message))) return undefined;
  const current = await readMessage(message, { ...reader, teamId, where: event, now: event.ts });
  return {
    ...current,
    type: "edit",
    id: `${message.ts}:edited:${event.ts}`,
    messageId: message.ts,
    firstSentAt: timeOf(message.ts),
  };
}
