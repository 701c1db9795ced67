// The people, servers and channels of the Discord stand-in, with every field that discord-api-types requires.
export const id = (n) => String(900_000_000_000_000_000n + BigInt(n));
export const published = (name) => `import("discord-api-types/v10").${name}`;

const user = (n, username, name) => ({ id: id(n), username, global_name: name, discriminator: "0", avatar: null });

export const BOT = { ...user(1, "Mo", null), bot: true };
export const APPLICATION = id(2);
export const [ANA, RAJ] = [user(11, "ana", "Ana"), user(12, "raj", "Raj")];
export const PEOPLE = [BOT, ANA, RAJ];
export const [GUILD, OTHER_GUILD, BOT_ROLE, STAFF_ROLE] = [id(20), id(21), id(30), id(31)];
export const [GENERAL, RANDOM, THREAD, ELSEWHERE, GROUP_DM, FORUM, POST] = [40, 41, 42, 43, 44, 45, 46].map(id);
export const PARTY = { id: id(60), name: "party" };
export const TOKEN = "a-discord-token.for.loopback";

const CATEGORY = id(39);

export const CHANNELS = [
  { id: GENERAL, type: 0, name: "general", guild_id: GUILD, parent_id: CATEGORY, position: 0 },
  { id: RANDOM, type: 0, name: "random", guild_id: GUILD, parent_id: null, position: 1 },
  { id: THREAD, type: 11, name: "plans", guild_id: GUILD, parent_id: GENERAL },
  { id: ELSEWHERE, type: 0, name: "lobby", guild_id: OTHER_GUILD, position: 0 },
  { id: GROUP_DM, type: 3, name: null },
  {
    id: FORUM,
    type: 15,
    name: "help",
    guild_id: GUILD,
    position: 2,
    available_tags: [],
    default_reaction_emoji: null,
    default_sort_order: null,
    default_forum_layout: 0,
  },
  { id: POST, type: 11, name: "it broke", guild_id: GUILD, parent_id: FORUM },
];

const role = (fields) => ({
  color: 0,
  colors: { primary_color: 0, secondary_color: null, tertiary_color: null },
  hoist: false,
  position: 1,
  permissions: "0",
  managed: false,
  mentionable: true,
  flags: 0,
  ...fields,
});

export const roles = () => [
  role({ id: BOT_ROLE, name: "Mo", tags: { bot_id: BOT.id } }),
  role({ id: STAFF_ROLE, name: "staff" }),
];

export const memberWith = ({ roles = [], nick = null }) => ({
  roles,
  nick,
  deaf: false,
  mute: false,
  flags: 0,
  joined_at: "2024-01-01T00:00:00.000Z",
});

export const application = () => ({
  id: APPLICATION,
  name: "Mo",
  icon: null,
  description: "",
  summary: "",
  bot_public: false,
  bot_require_code_grant: false,
  verify_key: "00",
  team: null,
  flags: 524_288,
  flags_new: "524288",
});

export function messageWith({ content, ...fields }) {
  const tagged = (pattern) => Array.from(content.matchAll(pattern), ([, found]) => found);
  return {
    type: 0,
    content,
    timestamp: new Date().toISOString(),
    edited_timestamp: null,
    tts: false,
    pinned: false,
    mention_everyone: false,
    mentions: PEOPLE.filter((person) => tagged(/<@!?(\d+)>/g).includes(person.id)),
    mention_roles: tagged(/<@&(\d+)>/g),
    attachments: [],
    embeds: [],
    ...fields,
  };
}

/** The fields of a message that forwards one with this text. */
export function forwardOf(content, fields) {
  const { tts: _, pinned: __, mention_everyone: ___, ...message } = messageWith({ content, ...fields });
  return { message_reference: { type: 1, channel_id: RANDOM, message_id: id(99) }, message_snapshots: [{ message }] };
}

/** A message as the REST API gives it, and as another message or an interaction holds it. */
export const fetched = (message) => ({ ...message, guild_id: undefined, member: undefined });
