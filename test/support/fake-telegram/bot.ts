// One bot of the fake server: its API methods, and the controls that a test gets.
import { STATUS_CODES } from "node:http";
import { createChats } from "./chats.ts";
import { ApiError, badRequest } from "./errors.ts";
import { createFiles } from "./files.ts";
import { structured } from "./params.ts";
import { createUpdateQueue } from "./updates.ts";

const ACKNOWLEDGED = ["setChatMenuButton", "answerCallbackQuery"];
const ABILITIES = {
  can_join_groups: true,
  can_read_all_group_messages: true,
  supports_inline_queries: false,
  can_connect_to_business: false,
  has_main_web_app: false,
  has_topics_enabled: false,
  allows_users_to_create_topics: false,
  can_manage_bots: false,
  supports_join_request_queries: false,
};
const WEBHOOK_CONFLICT =
  "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first";

const privateChat = ({ id, first_name, username }) => ({ id, type: "private", first_name, username });
const supergroup = (id) => ({ id, type: "supergroup", title: `Room ${Math.abs(id) % 1000}` });

function faultError({ status, retryAfter = 1, description, parameters }) {
  if (status !== 429) return new ApiError(status, description ?? STATUS_CODES[status], parameters);
  return new ApiError(429, `Too Many Requests: retry after ${retryAfter}`, { retry_after: retryAfter });
}

export function createBot(me) {
  const updates = createUpdateQueue();
  const files = createFiles();
  const { sent, inbound, newMessage, inject, acts, methods: chatMethods } = createChats(me, updates, files);
  const faults = [];
  let webhook;
  let commands = [];
  let albums = 0;

  function changeWebhook(params) {
    if (String(params.drop_pending_updates) === "true") updates.clear();
    updates.allow(params.allowed_updates);
    webhook = params.url ? params : undefined;
    return true;
  }

  const methods = {
    ...Object.fromEntries(ACKNOWLEDGED.map((name) => [name, () => true])),
    ...chatMethods,
    getMe: () => ({ ...me, ...ABILITIES }),
    getFile: (params) => files.getFile(params),
    getWebhookInfo: () => ({
      url: webhook?.url ?? "",
      has_custom_certificate: false,
      pending_update_count: updates.size(),
    }),
    setWebhook: changeWebhook,
    deleteWebhook: changeWebhook,
    getUpdates(params, response) {
      if (webhook) throw new ApiError(409, WEBHOOK_CONFLICT);
      return updates.poll(params, response);
    },
    deleteMyCommands: () => ((commands = []), true),
    setMyCommands(params) {
      const menu = structured(params.commands);
      const isValid = ({ command, description }) =>
        /^[a-z0-9_]{1,32}$/.test(command) && /^.{1,256}$/su.test(description);
      if (!menu.every(isValid)) throw badRequest("BOT_COMMAND_INVALID");
      commands = menu;
      return true;
    },
  };

  /** Resolves to the call's result, or to undefined if it is never to be answered. */
  async function perform({ method, params }, response) {
    if (!Object.hasOwn(methods, method)) throw new ApiError(404, "Not Found");
    const fault = faults.find((f) => f.times > 0 && f.method === method && (f.when?.(params) ?? true));
    if (fault) fault.times--;
    if (fault?.status) throw faultError(fault);
    const result = fault?.hang === "before" ? undefined : await methods[method](params, response);
    return fault?.hang ? undefined : result;
  }

  /**
   * Fails the next `times` (default 1) calls of `method` that satisfy `when(params)`.
   * `{ status, description, retryAfter }` answers with an error; `{ hang: "before" | "after" }` never answers,
   * before or after the call takes effect. Returns a function that cancels the fault.
   */
  function fail(method, options) {
    const fault = { method, times: 1, ...options };
    faults.push(fault);
    return () => void (fault.times = 0);
  }

  const controls = {
    me,
    inbound,
    sent,
    sentTo: (chatId) => sent.filter((entry) => entry.chatId === chatId),
    unconfirmed: updates.size,
    isPolling: updates.isPolling,
    webhook: () => webhook,
    commands: () => commands,

    // Each returns { at, message, update }. "@name" and a leading "/command" become entities.
    // `options.replyTo` takes an earlier `message`; any other option becomes a field of the message.
    dm: (from, text, options) => inject(privateChat(from), from, text, options),
    group: (chatId, from, text, options) => inject(supergroup(chatId), from, text, options),
    topic: (chatId, threadId, from, text, options) =>
      inject({ ...supergroup(chatId), is_forum: true }, from, text, { ...options, threadId }),
    publicGroup: (chatId, username, from, text) => inject({ ...supergroup(chatId), username }, from, text),
    /** In a group that is no supergroup yet. */
    basicGroup: (chatId, from, text, options) => inject({ ...supergroup(chatId), type: "group" }, from, text, options),
    ...acts,
    /** A DM from before this server began, so that the bot may write there. */
    earlierDm: (from) => newMessage(privateChat(from), from, "earlier"),

    ...files.media,
    /** The options for each message of an album of photos. */
    album(photos) {
      const id = `album-${++albums}`;
      return photos.map((data) => ({ ...files.media.photo(data), media_group_id: id }));
    },

    /** Queues an update of any kind, such as `{ edited_message }`. */
    push: (payload) => updates.push(payload),
    /** Delivers an update again, confirmed or not: under its old update_id, or under a new one. */
    redeliver: (update, { newId = false } = {}) =>
      newId ? updates.push({ message: update.message }) : updates.replay(update),
    /** Numbers further updates from `id`, as Telegram may after a quiet week. */
    restartUpdateIds: updates.restartIds,
    expirePoll: updates.expirePoll,

    fail,
    /** Leaves the next poll unanswered with its connection open. */
    stallPoll() {
      fail("getUpdates", { hang: "before" });
      updates.expirePoll();
    },
  };

  const methodNamed = (name) =>
    Object.keys(methods).find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
  return { controls, methodNamed, perform, readFile: files.read };
}
