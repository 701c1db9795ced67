// The chats of one bot: what users write into them, and the methods with which the bot does.
import { badRequest } from "./errors.ts";
import { structured } from "./params.ts";
import { entitiesOf, visibleCaption, visibleText } from "./text.ts";

const UPLOADS = {
  sendPhoto: "photo",
  sendDocument: "document",
  sendVoice: "voice",
  sendAudio: "audio",
  sendVideo: "video",
};
const unixTime = () => Math.floor(Date.now() / 1000);

/** Beside a file, the text is a caption. */
function wording(text, fields) {
  if (!text) return {};
  const found = entitiesOf(text);
  const entities = found.length > 0 ? found : undefined;
  const isCaption = Object.values(UPLOADS).some((field) => field in fields);
  return isCaption ? { caption: text, caption_entities: entities } : { text, entities };
}

export function createChats(me, updates) {
  const chats = new Map();
  const sent = []; // every accepted send: { at, chatId, threadId, text, file, params, message, edits, deleted }
  const inbound = []; // every injected message: { at, message, update }

  function newMessage(chat, from, text, { threadId, replyTo, ...fields } = {}) {
    if (!chats.has(chat.id)) chats.set(chat.id, { chat, messages: [] });
    const { messages } = chats.get(chat.id);
    const message = { message_id: messages.length + 1, from, chat, date: unixTime(), ...wording(text, fields) };
    if (threadId) Object.assign(message, { message_thread_id: threadId, is_topic_message: true });
    if (replyTo) message.reply_to_message = { ...replyTo, reply_to_message: undefined };
    messages.push(Object.assign(message, fields));
    return message;
  }

  function inject(chat, from, text, options) {
    const message = newMessage(chat, from, text, options);
    inbound.push({ at: performance.now(), message, update: updates.push({ message }) });
    return inbound.at(-1);
  }

  function knownChat(params) {
    const entry = chats.get(Number(params.chat_id));
    if (!entry) throw badRequest("chat not found");
    return entry;
  }

  function ownMessage(params, verb) {
    const entry = sent.find(
      ({ chatId, message }) => chatId === Number(params.chat_id) && message.message_id === Number(params.message_id),
    );
    if (!entry || entry.deleted) throw badRequest(`message to ${verb} not found`);
    return entry;
  }

  function post(params, text, file) {
    const { chat, messages } = knownChat(params);
    const threadId = Number(params.message_thread_id) || undefined;
    if (threadId === 1) throw badRequest("message thread not found");
    const reply = structured(params.reply_parameters);
    const replyId = reply?.message_id ?? params.reply_to_message_id;
    const replyTo = messages[Number(replyId) - 1];
    const lenient = String(reply?.allow_sending_without_reply ?? params.allow_sending_without_reply) === "true";
    if (replyId && !replyTo && !lenient) throw badRequest("message to be replied not found");
    const message = newMessage(chat, me, text, { threadId, replyTo });
    const at = performance.now();
    sent.push({ at, chatId: chat.id, threadId, text, file, params, message, edits: [], deleted: false });
    return message;
  }

  const upload = (field) => (params) => {
    const file = params[String(params[field]).replace("attach://", "")];
    if (!file?.data) throw badRequest(`there is no ${field} in the request`);
    return post(params, visibleCaption(params), { field, ...file });
  };

  const methods = {
    ...Object.fromEntries(Object.entries(UPLOADS).map(([method, field]) => [method, upload(field)])),
    getChat: (params) => knownChat(params).chat,
    sendMessage: (params) => post(params, visibleText(params)),
    editMessageText(params) {
      const entry = ownMessage(params, "edit");
      const text = visibleText(params);
      if (params.text === (entry.edits.at(-1) ?? entry).params.text) throw badRequest("message is not modified");
      entry.edits.push({ at: performance.now(), text, params });
      return Object.assign(entry.message, { text, edit_date: unixTime() });
    },
    deleteMessage: (params) => (ownMessage(params, "delete").deleted = true),
  };

  return { sent, inbound, newMessage, inject, methods };
}
