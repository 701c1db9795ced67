// Slack's Web API and file host, beside its events, with the people and channels that tests need.
import { sendJson, serve } from "../http.ts";
import { startSlackEvents } from "./slack-events.ts";
import { samplesOf } from "./slack-types.ts";

export const [BOT, ANA, RAJ] = ["U0BOT", "U0ANA", "U0RAJ"];
export const [GENERAL, RANDOM, GROUP_DM] = ["C0GENERAL", "C0RANDOM", "C0GROUP"];
export const SECRETS = {
  botToken: "xoxb-for-loopback",
  appToken: "xapp-for-loopback",
  signingSecret: "signing-secret",
};

/** Rooms that the app is not in. */
export const [OUTSIDE, PRIVATE] = ["C0OUTSIDE", "C0PRIVATE"];

const NAMES = { [BOT]: "Mo", [ANA]: "Ana", [RAJ]: "Raj" };
const ROOMS = {
  [GENERAL]: { name: "general", is_member: true },
  [RANDOM]: { name: "random", is_member: true },
  [GROUP_DM]: { name: "mpdm-1", is_mpim: true, is_member: true },
  [OUTSIDE]: { name: "outside", is_member: false },
};
const EMOJI = /^(?:[+-]1|eyes|heart|hourglass|shipit)(?:::skin-tone-[2-6])?$/;
const APP = { token: "verification-token", api_app_id: "A1" };
const JSON_FIELDS = new Set(["blocks", "attachments", "files"]);

const directChat = (user) => `D${user.slice(1)}`;
const typeOf = (channel) => (channel.startsWith("D") ? "im" : ROOMS[channel]?.is_mpim ? "mpim" : "channel");

/** A message as it is within another event or an answer. */
function stored({ channel: _channel, channel_type: _type, event_ts: _ts, subtype, ...message }) {
  return structuredClone(subtype === "file_share" ? message : { ...message, subtype });
}

const blocksOf = ({ blocks = [], attachments = [] }) => [...blocks, ...attachments.flatMap((card) => card.blocks)];
export const buttonsOf = (message) => blocksOf(message).flatMap(({ elements }) => elements ?? []);

function breaksBlockLimits(message) {
  const buttons = buttonsOf(message);
  return (
    blocksOf(message).some(({ text }) => text?.text.length > 3000) ||
    buttons.some(({ text }) => text.text.length > 75) ||
    buttons.length > 25 ||
    new Set(buttons.map(({ action_id: id }) => id)).size < buttons.length
  );
}

export async function startSlack({ requestUrl, scopes } = {}) {
  const events = await startSlackEvents({ signingSecret: SECRETS.signingSecret, requestUrl });
  const [history, sent, inbound, calls, faults] = [[], [], [], [], []];
  const [files, fileInfo, reactions, statuses] = [new Map(), new Map(), new Map(), new Map()];
  let serial = 0;

  const stamp = () => `${Math.floor(Date.now() / 1000)}.${String(++serial).padStart(6, "0")}`;
  const find = (channel, ts) => history.find((message) => message.channel === channel && message.ts === ts);

  /** Adds to a channel's history without telling the app. */
  function record(channel, user, text, fields = {}) {
    const ts = stamp();
    const parent = history.find((message) => message.ts === fields.thread_ts);
    const place = { channel, channel_type: typeOf(channel), parent_user_id: parent?.user };
    history.push({ type: "message", ...place, user, text, ts, event_ts: ts, ...fields });
    return history.at(-1);
  }

  function announce({ channel, channel_type }, fields) {
    const ts = stamp();
    events.deliver({ type: "message", hidden: true, channel, channel_type, ts, event_ts: ts, ...fields });
  }

  /** Changes a message in any way, as a link's preview does. */
  function alter(message, fields) {
    const previous_message = stored(message);
    Object.assign(message, fields);
    announce(message, { subtype: "message_changed", message: stored(message), previous_message });
  }

  /** `edited` tells the time only to the second. */
  function edit(message, text, fields) {
    alter(message, { text, edited: { user: message.user, ts: stamp().replace(/\d+$/, "000000") }, ...fields });
  }

  function remove(message) {
    if (history.some(({ thread_ts }) => thread_ts === message.ts))
      return alter(message, { subtype: "tombstone", user: "USLACKBOT", text: "This message was deleted." });
    history.splice(history.indexOf(message), 1);
    announce(message, { subtype: "message_deleted", deleted_ts: message.ts, previous_message: stored(message) });
  }

  function react({ channel, ts, user: item_user }, user, reaction, type = "reaction_added") {
    events.deliver({ type, user, reaction, item_user, item: { type: "message", channel, ts }, event_ts: stamp() });
  }

  function post(params) {
    const { channel, text = "", thread_ts, blocks, attachments } = params;
    if (!channel.startsWith("D") && !ROOMS[channel]) return { error: "channel_not_found" };
    if (ROOMS[channel]?.is_member === false) return { error: "not_in_channel" };
    if (breaksBlockLimits(params)) return { error: "invalid_blocks" };
    const message = record(channel, BOT, text, { bot_id: "B0BOT", thread_ts, blocks, attachments });
    sent.push({ ...params, ts: message.ts });
    statuses.delete(thread_ts);
    events.deliver(message);
    return { channel, ts: message.ts };
  }

  function change({ channel, ts }, fields, apply) {
    const entry = sent.find((own) => own.channel === channel && own.ts === ts && !own.deleted);
    if (!entry) return { error: "message_not_found" };
    Object.assign(entry, fields);
    apply(find(channel, ts));
    return { channel, ts };
  }

  function setReaction({ channel, timestamp, name }, isAdded) {
    const message = find(channel, timestamp);
    if (!message) return { error: "message_not_found" };
    if (!EMOJI.test(name)) return { error: "invalid_name" };
    const names = reactions.get(timestamp) ?? [];
    if (names.includes(name) === isAdded) return { error: isAdded ? "already_reacted" : "no_reaction" };
    reactions.set(timestamp, isAdded ? [...names, name] : names.filter((other) => other !== name));
    react(message, BOT, name, isAdded ? "reaction_added" : "reaction_removed");
    return {};
  }

  const methods = {
    "auth.test": () => ({ user_id: BOT, bot_id: "B0BOT", team_id: "T1" }),
    "apps.connections.open": () => ({ url: events.url }),
    "users.info": ({ user }) =>
      NAMES[user] ? { user: { profile: { display_name: NAMES[user] } } } : { error: "user_not_found" },
    "conversations.info"({ channel }) {
      if (typeOf(channel) === "im") return { channel: { is_im: true, user: `U${channel.slice(1)}` } };
      return ROOMS[channel] ? { channel: ROOMS[channel] } : { error: "channel_not_found" };
    },
    "conversations.open": ({ users }) => ({ channel: { id: directChat(users) } }),
    "conversations.replies": ({ ts, oldest = "", latest }) => ({
      messages: history
        .filter(
          (message) => message.ts === ts || (message.thread_ts === ts && message.ts > oldest && message.ts < latest),
        )
        .map(stored),
    }),
    "chat.postMessage": post,
    "chat.update"({ channel, ts, parse, link_names, text, ...rest }) {
      if (Buffer.byteLength(text) > 4000) return { error: "msg_too_long" };
      return change({ channel, ts }, { edit: { text, parse, link_names, ...rest } }, (own) => edit(own, text, rest));
    },
    "chat.delete": (params) => change(params, { deleted: true }, remove),
    "reactions.add": (params) => setReaction(params, true),
    "reactions.remove": (params) => setReaction(params, false),
    "assistant.threads.setStatus"({ channel_id: channel, thread_ts: ts, status }) {
      if (!find(channel, ts)) return { error: "invalid_thread_ts" };
      if (status) statuses.set(ts, status);
      else statuses.delete(ts);
      return {};
    },
    "files.info": ({ file }) => (fileInfo.has(file) ? { file: fileInfo.get(file) } : { error: "file_not_found" }),
    "files.getUploadURLExternal": ({ filename }) => ({
      file_id: filename,
      upload_url: `${server.url}/upload/${filename}`,
    }),
    "files.completeUploadExternal"({ channel_id: channel, thread_ts, initial_comment: text, files: [{ id }] }) {
      const { error } = post({ channel, thread_ts, text, file: files.get(`/upload/${id}`), name: id });
      return error ? { error } : { files: [{ id }] };
    },
  };

  const server = await serve(async ({ url, headers }, response, bytes) => {
    const method = url.replace("/api/", "");
    const isAllowed =
      headers.authorization === `Bearer ${SECRETS[method === "apps.connections.open" ? "appToken" : "botToken"]}`;
    if (url.startsWith("/files-pri/"))
      return response.end(isAllowed ? files.get(url) : "<!DOCTYPE html><title>Sign in</title>");
    if (url.startsWith("/upload/")) return response.end(`OK - ${files.set(url, bytes).size}`);
    const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();

    const fields = [...form].map(([name, value]) => [name, JSON_FIELDS.has(name) ? JSON.parse(value) : value]);
    const call = { method, params: Object.fromEntries(fields) };
    calls.push(call);
    const fault = faults.find((candidate) => !candidate.used && candidate.method === method);
    if (fault) fault.used = true;
    await fault?.until;
    if (fault?.status) return sendJson(response, fault.status, { ok: false, error: "ratelimited" }, fault.headers);
    const result = isAllowed ? (fault?.answer ?? methods[method](call.params)) : { error: "invalid_auth" };
    call.answer = { ok: result.error === undefined, ...result };
    sendJson(response, 200, call.answer, scopes && { "x-oauth-scopes": scopes.join(",") });
  });

  function write(channel, user, text, fields) {
    inbound.push(record(channel, user, text, fields));
    events.deliver(inbound.at(-1));
    return inbound.at(-1);
  }

  const interaction = () => ({ ...APP, trigger_id: `trigger-${++serial}`, response_url: `${server.url}/respond` });

  return {
    settings: { ...SECRETS, apiRoot: server.url, ...(requestUrl && { mode: "http" }) },
    url: server.url,
    events,
    sent,
    inbound,
    record,
    write,
    alter,
    edit,
    remove,
    react,
    /** By the `ts` of their thread. */
    statuses,
    dm: (user, text, fields) => write(directChat(user), user, text, fields),
    /** One of `sent` as it is now. */
    shown: ({ channel, ts }) => find(channel, ts),
    /** The names of the bot's reactions. */
    reactionsTo: ({ ts }) => reactions.get(ts) ?? [],
    press({ channel, ts }, user, { action_id, text, value }) {
      return events.interact({
        ...interaction(),
        type: "block_actions",
        team: { id: "T1", domain: "team" },
        user: { id: user, username: NAMES[user] },
        channel: { id: channel, name: ROOMS[channel]?.name ?? "directmessage" },
        container: { type: "message", channel_id: channel, message_ts: ts },
        message: stored(find(channel, ts)),
        actions: [{ type: "button", block_id: "row", action_id, text, value, action_ts: stamp() }],
      });
    },
    command(channel, user, command, text = "") {
      const place = { channel_id: channel, channel_name: ROOMS[channel]?.name ?? "directmessage" };
      const sender = { user_id: user, user_name: NAMES[user], team_id: "T1", team_domain: "team" };
      return events.interact({ ...interaction(), ...place, ...sender, command, text });
    },
    callsOf: (method) => calls.filter((call) => call.method === method),
    traffic: () => samplesOf(calls, events.delivered),
    /** Spoils the next call of a method: with `{ status, headers }`, with an `answer`, or by waiting `until` a promise. */
    fail: (method, fault) => void faults.push({ method, ...fault }),
    file(name, mimetype, data) {
      const [id, address] = [`F${++serial}`, `${server.url}/files-pri/${name}`];
      files.set(`/files-pri/${name}`, data);
      fileInfo.set(id, {
        ...HOSTED,
        id,
        name,
        title: name,
        mimetype,
        size: data.length,
        url_private_download: address,
      });
      return fileInfo.get(id);
    },
    close: () => Promise.all([server.close(), events.close()]),
  };
}

/** What Slack says of every file, and the adapter has no use for. */
const HOSTED = {
  mode: "hosted",
  created: 1,
  filetype: "binary",
  pretty_type: "Binary",
  username: "",
  external_type: "",
  editable: false,
  is_external: false,
  is_public: false,
  public_url_shared: false,
  display_as_bot: false,
  permalink: "https://team.slack.example/files/1",
  channels: [],
  groups: [],
};

/** The second event that Slack sends for a message which mentions the app. */
export const asAppMention = (message) => ({ ...message, type: "app_mention", channel_type: undefined });

/** What a person sees of a text without styles. */
export const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
export const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
