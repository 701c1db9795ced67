// Slack's Web API and file host, beside its events, with the people and channels that tests need.
import { sendJson, serve } from "../http.ts";
import { startSlackEvents } from "./slack-events.ts";

export const [BOT, ANA, RAJ] = ["U0BOT", "U0ANA", "U0RAJ"];
export const [GENERAL, RANDOM, GROUP_DM] = ["C0GENERAL", "C0RANDOM", "C0GROUP"];
export const SECRETS = {
  botToken: "xoxb-for-loopback",
  appToken: "xapp-for-loopback",
  signingSecret: "signing-secret",
};

const NAMES = { [BOT]: "Mo", [ANA]: "Ana", [RAJ]: "Raj" };
const ROOMS = {
  [GENERAL]: { name: "general" },
  [RANDOM]: { name: "random" },
  [GROUP_DM]: { name: "mpdm-1", is_mpim: true },
};

const directChat = (user) => `D${user.slice(1)}`;
const typeOf = (channel) => (channel.startsWith("D") ? "im" : ROOMS[channel]?.is_mpim ? "mpim" : "channel");

export async function startSlack({ requestUrl } = {}) {
  const events = await startSlackEvents({ signingSecret: SECRETS.signingSecret, requestUrl });
  const [history, sent, inbound, calls, faults, files] = [[], [], [], [], [], new Map()];
  let serial = 0;

  /** Adds to a channel's history without telling the app. */
  function record(channel, user, text, fields = {}) {
    const ts = `${Math.floor(Date.now() / 1000)}.${String(++serial).padStart(6, "0")}`;
    const parent = history.find((message) => message.ts === fields.thread_ts);
    const place = { channel, channel_type: typeOf(channel), parent_user_id: parent?.user };
    history.push({ type: "message", ...place, user, text, ts, ...fields });
    return history.at(-1);
  }

  function post(params) {
    const { channel, text = "", thread_ts } = params;
    if (!channel.startsWith("D") && !ROOMS[channel]) return { error: "channel_not_found" };
    const message = record(channel, BOT, text, { bot_id: "B0BOT", thread_ts });
    sent.push({ ...params, ts: message.ts });
    events.deliver(message);
    return { channel, ts: message.ts };
  }

  function change({ channel, ts }, fields) {
    const entry = sent.find((own) => own.channel === channel && own.ts === ts && !own.deleted);
    return entry ? (Object.assign(entry, fields), { channel, ts }) : { error: "message_not_found" };
  }

  const methods = {
    "auth.test": () => ({ user_id: BOT, bot_id: "B0BOT", team_id: "T1" }),
    "apps.connections.open": () => ({ url: events.url }),
    "users.info": ({ user }) =>
      NAMES[user] ? { user: { profile: { display_name: NAMES[user] } } } : { error: "user_not_found" },
    "conversations.info": ({ channel }) =>
      ROOMS[channel] ? { channel: ROOMS[channel] } : { error: "channel_not_found" },
    "conversations.open": ({ users }) => ({ channel: { id: directChat(users) } }),
    "conversations.replies": ({ ts, latest }) => ({
      messages: history.filter((message) => (message.ts === ts || message.thread_ts === ts) && message.ts < latest),
    }),
    "chat.postMessage": post,
    "chat.update": (params) =>
      params.text.length > 4000 ? { error: "msg_too_long" } : change(params, { edit: params }),
    "chat.delete": (params) => change(params, { deleted: true }),
    "files.getUploadURLExternal": ({ filename }) => ({
      file_id: filename,
      upload_url: `${server.url}/upload/${filename}`,
    }),
    "files.completeUploadExternal": ({ channel_id: channel, thread_ts, initial_comment: text, files: list }) =>
      post({
        channel,
        thread_ts,
        text,
        file: files.get(`/upload/${JSON.parse(list)[0].id}`),
        name: JSON.parse(list)[0].id,
      }),
  };

  const server = await serve(async ({ url, headers }, response, bytes) => {
    const method = url.replace("/api/", "");
    const isAllowed =
      headers.authorization === `Bearer ${SECRETS[method === "apps.connections.open" ? "appToken" : "botToken"]}`;
    if (url.startsWith("/files-pri/"))
      return response.end(isAllowed ? files.get(url) : "<!DOCTYPE html><title>Sign in</title>");
    if (url.startsWith("/upload/")) return response.end(`OK - ${files.set(url, String(bytes)).size}`);
    const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();

    const params = Object.fromEntries(form);
    calls.push({ method, params });
    const fault = faults.find((candidate) => !candidate.used && candidate.method === method);
    if (fault) fault.used = true;
    await fault?.until;
    if (fault?.status) return sendJson(response, fault.status, { ok: false, error: "ratelimited" }, fault.headers);
    const result = isAllowed ? (fault?.answer ?? methods[method](params)) : { error: "invalid_auth" };
    sendJson(response, 200, { ok: result.error === undefined, ...result });
  });

  function write(channel, user, text, fields) {
    inbound.push(record(channel, user, text, fields));
    events.deliver(inbound.at(-1));
    return inbound.at(-1);
  }

  return {
    settings: { ...SECRETS, apiRoot: server.url, ...(requestUrl && { mode: "http" }) },
    url: server.url,
    events,
    sent,
    inbound,
    record,
    write,
    dm: (user, text, fields) => write(directChat(user), user, text, fields),
    callsOf: (method) => calls.filter((call) => call.method === method),
    /** Spoils the next call of a method: with `{ status, headers }`, with an `answer`, or by waiting `until` a promise. */
    fail: (method, fault) => void faults.push({ method, ...fault }),
    file(name, mimetype, data) {
      files.set(`/files-pri/${name}`, data);
      return { name, mimetype, size: data.length, url_private_download: `${server.url}/files-pri/${name}` };
    },
    close: () => Promise.all([server.close(), events.close()]),
  };
}

/** The second event that Slack sends for a message which mentions the app. */
export const asAppMention = (message) => ({ ...message, type: "app_mention", channel_type: undefined });

/** What a person sees of a text without styles. */
export const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
export const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
