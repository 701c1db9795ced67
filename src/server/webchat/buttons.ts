import type { Button } from "../../../machines/chunk.ts";
import { type InboundMessage, type Press, sourceKey } from "../../../machines/message.ts";
import type { Said } from "../../../machines/transcript.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import type { ChatButtons, ChatEvents } from "../../../visualizations/chat/protocol.ts";
import { TAGS } from "../../agent/framing/wording.ts";
import { isJsonObject } from "../../agent/tools/results.ts";
import { DEFAULT_ACCOUNT } from "../../config/ids.ts";
import { UserError } from "../../errors.ts";
import { readEvent } from "../../inbound/read-event.ts";
import { positionOf, pressId } from "../../outbound/buttons.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { sendsOf } from "./sends.ts";

/** Where all that the operator writes in a session comes from. */
export function fromOperator(key: string): Pick<InboundMessage, "channel" | "accountId" | "peer" | "sender"> {
  const sender = { id: "operator", name: "Operator" };
  return { channel: WEBCHAT, accountId: DEFAULT_ACCOUNT, peer: { kind: "direct", id: key }, sender };
}

/** What a call of the message tool offered in this chat. The entry is the call's result, and the outbox has the rest. */
function offerOf(store: AgentStore, key: string, stored: StoredEntry): { text: string; buttons: Button[] } | undefined {
  const { entry } = stored;
  if (entry.role !== "toolResult" || !isJsonObject(entry.details)) return undefined;
  if (entry.details.channel !== WEBCHAT || entry.details.to !== key) return undefined;
  // WebChat's text is never cut, so it is the first chunk, and any other holds a file.
  const [first] = sendsOf(store, stored);
  const chunk = first && store.outbox.get(first.id).chunk;
  return chunk?.buttons && { text: chunk.content.text, buttons: chunk.buttons };
}

/** The press that used up an entry's buttons. */
export function firstPress(
  { messages }: AgentStore,
  key: string,
  about: { messageId: string; value?: string },
): { runId: number; index: number } | undefined {
  const runId = messages.original(sourceKey(fromOperator(key)), pressId(about), 0);
  return runId === undefined ? undefined : { runId, index: positionOf(messages.contentOf(runId).message.about?.value) };
}

export function buttonsIn(store: AgentStore, key: string, stored: StoredEntry): ChatButtons | undefined {
  const offer = offerOf(store, key, stored);
  if (!offer) return undefined;
  const press = firstPress(store, key, { messageId: String(stored.id), value: offer.buttons[0]?.value });
  return { text: offer.text, labels: offer.buttons.map(({ label }) => label), pressed: press?.index };
}

/** A click as the message that any channel's press becomes. Its label and value are those that were sent. */
export function pressOf(store: AgentStore, key: string, entryId: number, index: number): InboundMessage {
  const stored = store.transcript.get(entryId);
  const offer = stored && offerOf(store, key, stored);
  const button = offer?.buttons[index];
  if (!button) throw new UserError("That button is not on offer in this session. Write your choice as a message.");
  const source = fromOperator(key);
  const press: Press = { ...source, ...button, type: "button", messageId: String(entryId), ReplyToBody: offer.text };
  return readEvent(press, source).message;
}

/** Which button a message that has been admitted is a press of, if it is one. */
export function pressedBy({ messages }: AgentStore, messageId: number): ChatEvents["chat.pressed"] | undefined {
  const { channel, about } = messages.contentOf(messageId).message;
  if (channel !== WEBCHAT || about?.type !== "button") return undefined;
  return { entryId: Number(about.messageId), index: positionOf(about.value) };
}

/** The operator's own press reads as its label. Once its message has been pruned, only the tag tells that it was one. */
export function withoutPressTag(store: AgentStore, said: Said): Said {
  const { channel, messageId, text } = said;
  const tag = `${TAGS.button} `;
  if (channel !== WEBCHAT || !text.startsWith(tag)) return said;
  const wasTyped = store.messages.stateOf(messageId) && !pressedBy(store, messageId);
  return wasTyped ? said : { ...said, text: text.slice(tag.length) };
}
