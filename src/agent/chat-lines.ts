import type { Peer } from "../../machines/message.ts";
import type { ChatLine, MarkerEntry } from "../../machines/transcript.ts";
import { type MessageContent, withSender } from "../../storage/agent/messages.ts";
import { historyEntry } from "./framing/attachments.ts";
import { labelledLine, quotedLines, token } from "./framing/escape.ts";
import { handledMarker, overheardMarker, postedMarker } from "./framing/markers.ts";

// What was said in a chat without the model. Each line is a marker on the user's side, since it may land in the middle
// of another chat's run, where an entry of the assistant's would be taken for the start of its reply.

export const placeOf = (channel: string, peerId: string): string => token(`${channel}:${peerId}`);

/** A message that a person has dealt with, or that was overheard before they did. `text` stands for its own words. */
export function heardLine(
  stored: MessageContent,
  how: Partial<Pick<ChatLine, "text" | "isOverheard">> = {},
): MarkerEntry {
  const message = withSender(stored);
  const { channel, peer, sender } = message;
  const { text = historyEntry(message).text, isOverheard } = how;
  const line = { messageId: stored.id, channel, peerId: peer.id, sender: sender.name ?? sender.id, text, isOverheard };
  const marker = (isOverheard ? overheardMarker : handledMarker)(placeOf(channel, peer.id));
  return { role: "marker", side: "user", text: `${marker}\n${labelledLine(sender, text)}`, line };
}

/** What went to a chat in the bot's name. `sender` is who wrote it. */
export function postedLine(peer: Peer, said: Omit<ChatLine, "peerId" | "messageId">): MarkerEntry {
  const framed = `${postedMarker(placeOf(said.channel, peer.id), token(said.sender))}\n${quotedLines(said.text)}`;
  return { role: "marker", side: "user", text: framed, line: { ...said, peerId: peer.id } };
}
