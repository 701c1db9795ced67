// The chats of one bot: what users write into them, and the methods with which the bot does.
import { ApiError, badRequest } from "./errors.ts";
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

const asReactions = (emoji) => emoji.map((one) => ({ type: "emoji", emoji: one }));
const keyOf = (chatId, messageId) => `${chatId}/${messageId}`;

/** Only a PNG's size is read. */
function checkPhoto(data) {
  if (data.length < 24 || data.toString("latin1", 1, 4) !== "PNG") return;
  const sides = [data.readUInt32BE(16), data.readUInt32BE(20)];
  if (sides[0] + sides[1] > 10_000 || Math.max(...sides) > 20 * Math.min(...sides))
    throw badRequest("PHOTO_INVALID_DIMENSIONS");
}

function buttonsIn(markup) {
  const buttons = markup?.inline_keyboard.flat() ?? [];
  if (buttons.some(({ callback_data: data }) => !data || Buffer.byteLength(data) > 64))
    throw badRequest("BUTTON_DATA_INVALID");
  return buttons;
}

export function createChats(me, updates, files) {
  const chats = new Map();
  const sent = []; // every accepted send: { at, chatId, threadId, text, file, buttons, params, message, edits, deleted }
  const inbound = []; // every injected message: { at, message, update }
  const upgrades = new Map();
  const botReactions = new Map();
  let presses = 0;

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
    const isNamed = ({ chat }) => `@${chat.username}` === String(params.chat_id).toLowerCase();
    const entry = chats.get(Number(params.chat_id)) ?? [...chats.values()].find(isNamed);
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

  /** A group that became a supergroup takes nothing new, but its messages can still be edited and deleted. */
  function checkLive(params) {
    const id = upgrades.get(Number(params.chat_id));
    const description = "Bad Request: group chat was upgraded to a supergroup chat";
    if (id) throw new ApiError(400, description, { migrate_to_chat_id: id });
    return true;
  }

  function post(params, text, file) {
    checkLive(params);
    const { chat, messages } = knownChat(params);
    const threadId = Number(params.message_thread_id) || undefined;
    if (threadId === 1) throw badRequest("message thread not found");
    const reply = structured(params.reply_parameters);
    const replyId = reply?.message_id ?? params.reply_to_message_id;
    const replyTo = messages[Number(replyId) - 1];
    const lenient = String(reply?.allow_sending_without_reply ?? params.allow_sending_without_reply) === "true";
    if (replyId && !replyTo && !lenient) throw badRequest("message to be replied not found");
    const markup = structured(params.reply_markup);
    const buttons = buttonsIn(markup);
    const fields = { ...(markup && { reply_markup: markup }), ...(file && files.media[file.field](file.data)) };
    const message = newMessage(chat, me, text, { threadId, replyTo, ...fields });
    const at = performance.now();
    sent.push({ at, chatId: chat.id, threadId, text, file, buttons, params, message, edits: [], deleted: false });
    return message;
  }

  const upload = (field) => (params) => {
    const file = params[String(params[field]).replace("attach://", "")];
    if (!file?.data) throw badRequest(`there is no ${field} in the request`);
    if (field === "photo") checkPhoto(file.data);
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
    editMessageReplyMarkup(params) {
      const { message } = ownMessage(params, "edit");
      const markup = buttonsIn(params.reply_markup).length > 0 ? params.reply_markup : undefined;
      if (JSON.stringify(markup) === JSON.stringify(message.reply_markup)) throw badRequest("message is not modified");
      return Object.assign(message, { reply_markup: markup, edit_date: unixTime() });
    },
    sendChatAction: checkLive,
    setMessageReaction(params) {
      if (!knownChat(params).messages[params.message_id - 1]) throw badRequest("message to react not found");
      const key = keyOf(params.chat_id, params.message_id);
      const emoji = (params.reaction ?? []).map((reaction) => reaction.emoji);
      if (emoji.length > 1) throw badRequest("REACTIONS_TOO_MANY");
      if (emoji.length === 0 && !botReactions.get(key)?.length) throw badRequest("REACTION_EMPTY");
      botReactions.set(key, emoji);
      return true;
    },
    deleteMessage: (params) => (ownMessage(params, "delete").deleted = true),
  };

  /** What people do besides writing. Each returns its update. */
  const acts = {
    edit(message, text, fields) {
      return updates.push({
        edited_message: { ...message, ...wording(text, message), edit_date: unixTime(), ...fields },
      });
    },
    /** `now` and `before` are all of that person's emoji on the message. */
    react(user, { chat, message_id }, now, before = []) {
      const change = { old_reaction: asReactions(before), new_reaction: asReactions(now) };
      return updates.push({ message_reaction: { chat, message_id, user, date: unixTime(), ...change } });
    },
    press(from, message, data) {
      const query = { id: String(9000 + ++presses), from, chat_instance: String(message.chat.id), data };
      return updates.push({ callback_query: { ...query, message: structuredClone(message) } });
    },
    /** Makes a group a supergroup. Returns the two updates that announce it. */
    upgrade(from, oldId, newId, fields) {
      const { chat } = chats.get(oldId);
      upgrades.set(oldId, newId);
      const supergroup = { ...chat, id: newId, type: "supergroup", ...fields };
      return [
        inject(supergroup, from, "", { migrate_from_chat_id: oldId }).update,
        inject(chat, from, "", { migrate_to_chat_id: newId }).update,
      ];
    },
    /** The bot's emoji on a message. */
    reactionsTo: ({ chat, message_id }) => botReactions.get(keyOf(chat.id, message_id)) ?? [],
  };

  return { sent, inbound, newMessage, inject, acts, methods };
}
