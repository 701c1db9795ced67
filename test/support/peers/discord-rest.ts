// The routes of Discord's REST API v10 that the stand-in serves.
import { APPLICATION, BOT, fetched, GUILD, memberWith, PARTY, PEOPLE } from "./discord-data.ts";

const UPLOAD_LIMIT = 20 * 2 ** 20;
const RESPONSE_DEADLINE_MS = 3000;
const EMOJI = new RegExp(`^(\\p{RGI_Emoji}|${PARTY.name}:${PARTY.id})$`, "v");

export const refusal = (status, code, message) => ({ status, body: { code, message } });

const DONE = { status: 204 };
const INVALID = refusal(400, 50_035, "Invalid Form Body");
const NO_MESSAGE = refusal(404, 10_008, "Unknown Message");

const fitsRow = ({ components }) =>
  components.length <= 5 &&
  components.every(({ label, custom_id: value }) => label.length <= 80 && value.length <= 100);

/** Each route is a pattern for `METHOD /path`, the name of its published types, and what answers it. */
export function routesOf(api, { startsLeft = 999, uploadLimit = UPLOAD_LIMIT }) {
  const { channels, messages, sent, commands, gateway } = api;

  const inChannel =
    (answer) =>
    (body, channelId, ...rest) =>
      channels.has(channelId) ? answer(body, channelId, ...rest) : refusal(404, 10_003, "Unknown Channel");
  const onMessage = (answer) =>
    inChannel((body, channelId, messageId, ...rest) => {
      const message = messages.get(messageId);
      return message?.channel_id === channelId ? answer(body, message, ...rest) : NO_MESSAGE;
    });
  const entryOf = ({ id }) => sent.find(({ message }) => message.id === id);
  const signedAfresh = (message) => JSON.parse(api.signed(JSON.stringify(fetched(message))));

  function post(body, channelId) {
    const { content = "", nonce = "", file, components = [] } = body;
    if (content.length > 2000 || nonce.length > 25 || components.length > 5 || !components.every(fitsRow))
      return INVALID;
    if (content.trim() === "" && !file) return refusal(400, 50_006, "Cannot send an empty message");
    if (file?.size > uploadLimit) return refusal(413, 40_005, "Request entity too large");
    const earlier = body.enforce_nonce && sent.find((entry) => entry.nonce === nonce);
    if (!earlier) sent.push({ ...body, channelId, message: api.create(channelId, BOT, content, { components }) });
    return { body: fetched((earlier || sent.at(-1)).message) };
  }

  function patch(body, message) {
    entryOf(message).edit = body;
    const { content = message.content, components = message.components } = body;
    return { body: fetched(api.edit(message, content, { components })) };
  }

  function remove(_, message) {
    entryOf(message).deleted = true;
    api.delete(message);
    return DONE;
  }

  const react = (removed) => (_, message, encoded) => {
    const name = decodeURIComponent(encoded);
    if (!EMOJI.test(name)) return refusal(400, 10_014, "Unknown Emoji");
    const own = api.ownReactions(message);
    if (removed) own.delete(name);
    else own.add(name);
    api.react(message, BOT, name.includes(":") ? PARTY : name, { removed });
    return DONE;
  };

  function respond(body, interactionId, token) {
    const entry = api.interactions.find(({ interaction }) => interaction.id === interactionId);
    if (entry?.response) return refusal(400, 40_060, "Interaction has already been acknowledged.");
    if (entry?.interaction.token !== token || performance.now() - entry.at > RESPONSE_DEADLINE_MS)
      return refusal(404, 10_062, "Unknown interaction");
    entry.response = body;
    return DONE;
  }

  function createCommand(body) {
    if (!/^[-_a-z\d]{1,32}$/.test(body.name) || body.description.length > 100) return INVALID;
    return { status: 201, body: api.addCommand(body) };
  }

  const commandAt = (commandId) => commands.findIndex(({ id }) => id === commandId);
  const limit = { total: 1000, remaining: startsLeft, reset_after: 60_000, max_concurrency: 1 };
  const [CHANNEL, COMMANDS] = ["/channels/(\\d+)", `/applications/${APPLICATION}/commands`];
  const MESSAGE = `${CHANNEL}/messages/(\\d+)`;
  return [
    ["GET /users/@me", "CurrentUser", () => ({ body: BOT })],
    ["GET /gateway/bot", "GatewayBot", () => ({ body: { url: gateway.url, shards: 1, session_start_limit: limit } })],
    ["GET /oauth2/applications/@me", "OAuth2CurrentApplication", () => ({ body: api.application })],
    ["POST /users/@me/channels", "CurrentUserCreateDMChannel", (body) => ({ body: api.directChat(body.recipient_id) })],
    [`GET /guilds/${GUILD}/roles`, "GuildRoles", () => ({ body: api.roles })],
    [`GET /guilds/${GUILD}/emojis`, "GuildEmojis", () => ({ body: [PARTY] })],
    [
      `GET /guilds/${GUILD}/members/(\\d+)`,
      "GuildMember",
      (_, userId) => ({ body: { ...memberWith({}), user: PEOPLE.find(({ id }) => id === userId) } }),
    ],
    [`GET ${CHANNEL}`, "Channel", inChannel((_, channelId) => ({ body: channels.get(channelId) }))],
    [`POST ${CHANNEL}/typing`, "ChannelTyping", inChannel(() => DONE)],
    [`POST ${CHANNEL}/messages`, "ChannelMessage", inChannel(post)],
    [
      `GET ${CHANNEL}/messages\\?around=\\d+`,
      "ChannelMessages",
      inChannel((_, channelId) => ({
        body: [...messages.values()].filter((message) => message.channel_id === channelId).map(signedAfresh),
      })),
    ],
    [`GET ${MESSAGE}`, "ChannelMessage", onMessage((_, message) => ({ body: signedAfresh(message) }))],
    [`PATCH ${MESSAGE}`, "ChannelMessage", onMessage(patch)],
    [`DELETE ${MESSAGE}`, "ChannelMessage", onMessage(remove)],
    [`PUT ${MESSAGE}/reactions/([^/]+)/@me`, "ChannelMessageReaction", onMessage(react(false))],
    [`DELETE ${MESSAGE}/reactions/([^/]+)/@me`, "ChannelMessageOwnReaction", onMessage(react(true))],
    ["POST /interactions/(\\d+)/([^/]+)/callback", "InteractionCallback", respond],
    [`GET ${COMMANDS}`, "ApplicationCommands", () => ({ body: commands })],
    [`POST ${COMMANDS}`, "ApplicationCommands", createCommand],
    [
      `PATCH ${COMMANDS}/(\\d+)`,
      "ApplicationCommand",
      (body, commandId) => ({ body: Object.assign(commands[commandAt(commandId)], body) }),
    ],
    [
      `DELETE ${COMMANDS}/(\\d+)`,
      "ApplicationCommand",
      (_, commandId) => (commands.splice(commandAt(commandId), 1), DONE),
    ],
  ].map(([line, name, answer]) => ({ pattern: new RegExp(`^${String(line)}$`), name: String(name), answer }));
}
