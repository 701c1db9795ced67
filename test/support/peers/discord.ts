// Discord's REST API v10 and file host, beside its gateway, with the people and servers that tests need.
import { sendJson, serve } from "../http.ts";
import { startDiscordGateway } from "./discord-gateway.ts";

const id = (n) => String(900_000_000_000_000_000n + BigInt(n));
const person = (n, name) => ({ id: id(n), username: name.toLowerCase(), global_name: name });

export const BOT = { id: id(1), username: "Mo", global_name: null, bot: true };
export const [ANA, RAJ] = [person(11, "Ana"), person(12, "Raj")];
export const [GUILD, OTHER_GUILD, BOT_ROLE, STAFF_ROLE] = [id(20), id(21), id(30), id(31)];
export const [GENERAL, RANDOM, THREAD, ELSEWHERE, GROUP_DM] = [id(40), id(41), id(42), id(43), id(44)];
export const TOKEN = "a-discord-token.for.loopback";

const CATEGORY = id(39);
const ROLES = [
  { id: BOT_ROLE, name: "Mo", tags: { bot_id: BOT.id } },
  { id: STAFF_ROLE, name: "staff" },
];

const refusal = (status, code, message) => ({ status, body: { code, message } });

async function readBody({ headers }, bytes) {
  if (!headers["content-type"]?.startsWith("multipart/")) return bytes.length > 0 ? JSON.parse(bytes) : {};
  const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();
  return { ...JSON.parse(form.get("payload_json")), file: form.get("files[0]") };
}

export async function startDiscord(options = {}) {
  const gateway = await startDiscordGateway({ token: TOKEN, me: BOT, ...options });
  const channels = new Map(
    [
      { id: GENERAL, type: 0, name: "general", guild_id: GUILD, parent_id: CATEGORY },
      { id: RANDOM, type: 0, name: "random", guild_id: GUILD, parent_id: null },
      { id: THREAD, type: 11, name: "plans", guild_id: GUILD, parent_id: GENERAL },
      { id: ELSEWHERE, type: 0, name: "lobby", guild_id: OTHER_GUILD },
      { id: GROUP_DM, type: 3, name: null },
    ].map((channel) => [channel.id, channel]),
  );
  const [sent, inbound, calls, faults, files] = [[], [], [], [], new Map()];
  let serial = 1000;

  function directChat(userId) {
    const channel = { id: String(BigInt(userId) + 500n), type: 1 };
    channels.set(channel.id, channel);
    return channel;
  }

  function create(channelId, author, content, fields) {
    const tagged = (pattern) => Array.from(content.matchAll(pattern), ([, found]) => found);
    const message = {
      id: id(++serial),
      type: 0,
      channel_id: channelId,
      guild_id: channels.get(channelId)?.guild_id,
      author,
      content,
      timestamp: new Date().toISOString(),
      mentions: [BOT, ANA, RAJ].filter((user) => tagged(/<@!?(\d+)>/g).includes(user.id)),
      mention_roles: tagged(/<@&(\d+)>/g),
      attachments: [],
      embeds: [],
      ...fields,
    };
    gateway.dispatch("MESSAGE_CREATE", message);
    return message;
  }

  function post(channelId, body) {
    const { content = "", nonce = "", file } = body;
    if (content.length > 2000 || nonce.length > 25) return refusal(400, 50_035, "Invalid Form Body");
    if (content.trim() === "" && !file) return refusal(400, 50_006, "Cannot send an empty message");
    const earlier = body.enforce_nonce && sent.find((entry) => entry.nonce === nonce);
    if (!earlier) sent.push({ ...body, channelId, message: create(channelId, BOT, content) });
    return { body: (earlier || sent.at(-1)).message };
  }

  function answer(method, path, body) {
    if (path === "/users/@me") return { body: BOT };
    if (path === "/users/@me/channels") return { body: directChat(body.recipient_id) };
    if (path === `/guilds/${GUILD}/roles`) return { body: ROLES };
    if (path === "/gateway/bot") {
      const limit = { total: 1000, remaining: options.startsLeft ?? 999, reset_after: 60_000, max_concurrency: 1 };
      return { body: { url: gateway.url, shards: 1, session_start_limit: limit } };
    }
    const [, channelId, part, messageId] = /^\/channels\/(\d+)(?:\/(typing|messages)(?:\/(\d+))?)?$/.exec(path) ?? [];
    if (!channels.has(channelId)) return refusal(404, 10_003, "Unknown Channel");
    if (part === undefined) return { body: channels.get(channelId) };
    if (part === "typing") return { status: 204 };
    if (messageId === undefined) return post(channelId, body);
    const entry = sent.find((own) => own.message.id === messageId && own.channelId === channelId && !own.deleted);
    if (!entry) return refusal(404, 10_008, "Unknown Message");
    Object.assign(entry, method === "DELETE" ? { deleted: true } : { edit: body });
    return method === "DELETE" ? { status: 204 } : { body: entry.message };
  }

  const server = await serve(async (request, response, bytes) => {
    const { method, headers } = request;
    const path = request.url.replace(/^\/api\/v10/, "");
    calls.push({ line: `${method} ${path}`, headers });
    if (files.has(path)) return response.end(files.get(path));
    const fault = faults.find(({ line, used }) => !used && line.test(`${method} ${path}`));
    if (fault) fault.used = true;
    const refused =
      headers.authorization === `Bot ${TOKEN}` ? fault?.status && fault : refusal(401, 0, "401: Unauthorized");
    const result = refused || answer(method, path, await readBody(request, bytes));
    if (fault?.dropsAnswer) response.destroy();
    else if (result.status === 204) response.writeHead(204).end();
    else sendJson(response, result.status ?? 200, result.body ?? {}, result.headers);
  });

  /** `roles` and `nick` are the author's in that server. Any other option becomes a field of the message. */
  function write(channelId, author, content, { roles = [], nick = null, ...fields } = {}) {
    const member = channels.get(channelId)?.guild_id && { roles, nick };
    inbound.push(create(channelId, author, content, { member, ...fields }));
    return inbound.at(-1);
  }

  /** Spoils the next request whose `METHOD /path` matches: with `{ status, body, headers }`, or with `dropsAnswer`. */
  const fail = (line, fault) => void faults.push({ line, ...fault });

  return {
    settings: { token: TOKEN, apiRoot: server.url },
    url: server.url,
    gateway,
    sent,
    inbound,
    calls,
    write,
    fail,
    directChat,
    dm: (author, content, fields) => write(directChat(author.id).id, author, content, fields),
    attachment(filename, type, data) {
      const path = `/attachments/${++serial}/${filename}?ex=0&hm=signature`;
      files.set(path, data);
      return { id: id(serial), filename, content_type: type, size: data.length, url: server.url + path };
    },
    close: () => Promise.all([server.close(), gateway.close()]),
  };
}
