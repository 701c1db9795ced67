import { textOf } from "../../../src/testing/scripted-model.ts";
import { explain } from "../../../src/operator/why.ts";

export const DEBOUNCED = { messages: { inbound: { debounceMs: 1000 } } };

let serial = 0;

/** An event about a message, from its sender and in its conversation. */
export function about(message, type, fields) {
  const { channel, accountId, peer, threadId, sender } = message;
  return { channel, accountId, peer, threadId, sender, type, id: `e${++serial}`, messageId: message.id, ...fields };
}

export const edit = (h, message, Body, fields) =>
  h.receive(about(message, "edit", { Body, mentions: message.mentions, ...fields }));
export const remove = (h, message, fields) => h.receive(about(message, "deletion", fields));

/** What the model was shown in its last request, a text for each message. */
export const context = (h) => h.model.requests.at(-1).messages.map(textOf);

/** What `why` says of a platform's message and of the events about it. */
export const story = (h, { id }, agentId) =>
  explain([h.store(agentId)], { about: id, limit: 100 }).map(({ fate, reason }) => `${fate}: ${reason}`);

export const FOLLOWUP = { messages: { queue: { mode: "followup" } } };
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
export const PHOTO = { attachments: [{ kind: "image", ref: "photo", mimeType: "image/png" }] };
export const hasPhoto = (h) => JSON.stringify(h.model.requests.at(-1).messages).includes(PNG);
