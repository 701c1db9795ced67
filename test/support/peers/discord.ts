// Discord's REST API v10 and file host, beside its gateway, and what people do there.
import { sendJson, serve } from "../http.ts";
import {
  APPLICATION,
  application,
  BOT,
  CHANNELS,
  fetched,
  id,
  memberWith,
  messageWith,
  PEOPLE,
  published,
  roles,
  TOKEN,
} from "./discord-data.ts";
import { startDiscordGateway } from "./discord-gateway.ts";
import { refusal, routesOf } from "./discord-rest.ts";

export * from "./discord-data.ts";

const DAY_S = 86_400;
/** What the invitation in the docs grants. */
const PERMISSIONS = "274878024768";

async function readBody({ headers }, bytes) {
  if (!headers["content-type"]?.startsWith("multipart/")) return bytes.length > 0 ? JSON.parse(bytes) : undefined;
  const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();
  return { ...JSON.parse(form.get("payload_json")), file: form.get("files[0]") };
}

const expiryIn = (seconds) => Math.floor(Date.now() / 1000 + seconds).toString(16);

export async function startDiscord(options = {}) {
  const traffic = [];
  const record = (type, value) => void traffic.push({ type: published(type), value: structuredClone(value) });
  const gateway = await startDiscordGateway({ token: TOKEN, me: BOT, applicationId: APPLICATION, record, ...options });
  const channels = new Map(CHANNELS.map((channel) => [channel.id, { ...channel }]));
  const [messages, files, reactions] = [new Map(), new Map(), new Map()];
  const [sent, inbound, calls, faults, commands, interactions] = [[], [], [], [], [], []];
  let serial = 1000;
  let lastEditAt = 0;

  const guildOf = (channelId) => channels.get(channelId)?.guild_id;
  const located = ({ channel_id: channelId }) => ({ channel_id: channelId, guild_id: guildOf(channelId) });

  function directChat(userId) {
    const person = PEOPLE.find((known) => known.id === userId);
    const channel = { id: String(BigInt(userId) + 500n), type: 1, name: null, recipients: person && [person] };
    channels.set(channel.id, channel);
    return channel;
  }

  function create(channelId, author, content, fields) {
    const message = messageWith({
      id: id(++serial),
      ...located({ channel_id: channelId }),
      author,
      content,
      ...fields,
    });
    messages.set(message.id, message);
    gateway.dispatch("MESSAGE_CREATE", message);
    return message;
  }

  /** `roles` and `nick` are the author's in that server. Any other option becomes a field of the message. */
  function write(channelId, author, content, { roles, nick, ...fields } = {}) {
    const member = guildOf(channelId) && memberWith({ roles, nick });
    inbound.push(create(channelId, author, content, { member, ...fields }));
    return inbound.at(-1);
  }

  /** Changes a message as a link preview or a pin does. */
  function update({ id: messageId }, fields) {
    messages.set(messageId, { ...messages.get(messageId), ...fields });
    gateway.dispatch("MESSAGE_UPDATE", messages.get(messageId));
    return messages.get(messageId);
  }

  function edit(message, content, fields) {
    const { mentions, mention_roles } = messageWith({ content });
    lastEditAt = Math.max(Date.now(), lastEditAt + 1);
    const edited = { content, mentions, mention_roles, edited_timestamp: new Date(lastEditAt).toISOString() };
    return update(message, { ...edited, ...fields });
  }

  function remove(...gone) {
    const ids = gone.map((message) => message.id);
    for (const messageId of ids) messages.delete(messageId);
    if (ids.length > 1) gateway.dispatch("MESSAGE_DELETE_BULK", { ids, ...located(gone[0]) });
    else gateway.dispatch("MESSAGE_DELETE", { id: ids[0], ...located(gone[0]) });
  }

  function react(message, user, given, { removed, ...inGuild } = {}) {
    const emoji = typeof given === "string" ? { id: null, name: given } : given;
    const reaction = { user_id: user.id, message_id: message.id, ...located(message), emoji, burst: false, type: 0 };
    const member = reaction.guild_id && { ...memberWith(inGuild), user };
    if (removed) gateway.dispatch("MESSAGE_REACTION_REMOVE", reaction);
    else gateway.dispatch("MESSAGE_REACTION_ADD", { ...reaction, member, message_author_id: message.author.id });
  }

  /** Returns a record that gets the bot's `response`. */
  function interact(channelId, user, { roles, nick, ...fields }) {
    const guildId = guildOf(channelId);
    const interaction = {
      id: String((BigInt(Date.now() - Date.UTC(2015)) << 22n) + BigInt(++serial)),
      application_id: APPLICATION,
      token: `interaction-token-${serial}`,
      version: 1,
      ...located({ channel_id: channelId }),
      channel: channels.get(channelId),
      ...(guildId ? { member: { ...memberWith({ roles, nick }), user, permissions: PERMISSIONS } } : { user }),
      context: guildId ? 0 : 1,
      app_permissions: PERMISSIONS,
      authorizing_integration_owners: { 0: guildId ?? "0" },
      locale: "en-GB",
      entitlements: [],
      attachment_size_limit: 20 * 2 ** 20,
      ...fields,
    };
    interactions.push({ interaction, at: performance.now() });
    gateway.dispatch("INTERACTION_CREATE", interaction);
    return interactions.at(-1);
  }

  const api = {
    gateway,
    channels,
    messages,
    sent,
    inbound,
    calls,
    commands,
    interactions,
    application: application(),
    roles: roles(),
    traffic: () => traffic,
    directChat,
    create,
    write,
    update,
    edit,
    delete: remove,
    react,
    dm: (author, content, fields) => write(directChat(author.id).id, author, content, fields),
    ownReactions: ({ id: messageId }) => reactions.get(messageId) ?? reactions.set(messageId, new Set()).get(messageId),
    press(message, user, value, fields) {
      const data = { component_type: 2, custom_id: value };
      return interact(message.channel_id, user, { type: 3, data, message: fetched(message), ...fields });
    },
    /** `options` are by name. */
    command(channelId, user, name, { options = {}, ...fields } = {}) {
      const given = Object.entries(options).map(([option, value]) => ({ type: 3, name: option, value }));
      const data = { id: id(70), type: 1, name, ...(given.length > 0 && { options: given }) };
      return interact(channelId, user, { type: 2, data, ...fields });
    },
    addCommand(command) {
      const own = { id: id(++serial), application_id: APPLICATION, version: id(serial) };
      commands.push({ type: 1, default_member_permissions: null, ...own, ...command });
      return commands.at(-1);
    },
    /** Gives each file's address in a text another day. */
    signed: (text) => text.replace(/\?ex=\w+/g, `?ex=${expiryIn(DAY_S)}`),
    /** Spoils the next request whose `METHOD /path` matches: with `{ status, body, headers }`, or with `dropsAnswer`. */
    fail: (line, fault) => void faults.push({ line, ...fault }),
  };
  const routes = routesOf(api, options);

  function answer(method, line, body) {
    const route = routes.find(({ pattern }) => pattern.test(line));
    if (!route) return refusal(404, 0, "404: Not Found");
    const type = `REST${method[0]}${method.slice(1).toLowerCase()}API${route.name}`;
    if (body) record(`${type}JSONBody`, { ...body, file: undefined });
    const result = route.answer(body, ...route.pattern.exec(line).slice(1));
    if (result.body) record(result.status >= 400 ? "RESTError" : `${type}Result`, result.body);
    return result;
  }

  function serveFile({ pathname, searchParams }, response) {
    const isValid = files.has(pathname) && Number.parseInt(searchParams.get("ex"), 16) * 1000 > Date.now();
    response.writeHead(isValid ? 200 : 404).end(isValid ? files.get(pathname) : "This content is no longer available.");
  }

  const server = await serve(async (request, response, bytes) => {
    const { method, headers } = request;
    const line = `${method} ${request.url.replace(/^\/api\/v10/, "")}`;
    calls.push({ line, headers });
    if (line.startsWith("GET /attachments/")) return serveFile(new URL(request.url, server.url), response);
    const fault = faults.find((planned) => !planned.used && planned.line.test(line));
    if (fault) fault.used = true;
    const refused =
      headers.authorization === `Bot ${TOKEN}` ? fault?.status && fault : refusal(401, 0, "401: Unauthorized");
    const result = refused || answer(method, line, await readBody(request, bytes));
    if (fault?.dropsAnswer) response.destroy();
    else if (result.status === 204) response.writeHead(204).end();
    else sendJson(response, result.status ?? 200, result.body ?? {}, result.headers);
  });

  return Object.assign(api, {
    settings: { token: TOKEN, apiRoot: server.url },
    url: server.url,
    attachment(filename, type, data, { channelId = CHANNELS[0].id, lastsSeconds = DAY_S } = {}) {
      const path = `/attachments/${channelId}/${id(++serial)}/${filename}`;
      files.set(path, data);
      const url = `${server.url}${path}?ex=${expiryIn(lastsSeconds)}&hm=signature`;
      return { id: id(serial), filename, content_type: type, size: data.length, url, proxy_url: url };
    },
    close: () => Promise.all([server.close(), gateway.close()]),
  });
}
