import { expect, it } from "vitest";
import { ChannelError, UnansweredError } from "../../../channels/contract.ts";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { explainMessage } from "../../../src/operator/why.ts";
import { markRunning } from "../../../storage/running-mark.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createScriptedModel, failing } from "../../support/scripted-model.ts";

// Each case provokes a fate, does what the advice says, and has the same thing happen again.

const on = (settings, channel = "test") => ({ channels: { [channel]: settings } });
const queue = (settings) => ({ messages: { queue: settings } });
const OWNER = { commands: { ownerAllowFrom: ["test:1"] } };
const BOT = { sender: { id: "1", isBot: true } };

const dm = (h) => h.dm("it");
const mention = (h, fields) => h.inRoom("it", { mention: true, ...fields });
const inGuild = (h) => mention(h, { guildId: "g", sender: { id: "1", roles: h.roles ?? [] } });
const inGroupDm = (h) => mention(h, { peer: { kind: "group", id: "room" } });
const chatter = (h) => h.inRoom("it");
const reaction = (h) => h.inRoom("", { type: "reaction", messageId: "x", emoji: "👍" });

/** The message arrives during a run, and another behind it. */
const crowded =
  (next = "more") =>
  async (h) => {
    const hold = h.model.hold();
    await h.dm("first");
    const message = await h.dm("it");
    await h.dm(h.leavesOutQueue ? "more" : next);
    await h.advance(500);
    hold.release("done");
    return message;
  };
const twice = (fields) => async (h) => (await h.dm("first", fields), h.dm("it", fields));
const slowly = async (h) => {
  const hold = h.model.hold();
  const message = await h.dm("it");
  await h.advance(2000);
  hold.release("done");
  return message;
};
const withTool = (h) => (h.model.queue({ calls: [{ name: "none" }] }, { calls: [{ name: "none" }] }), h.dm("it"));

const operate = (h, name, input) => OPERATIONS[name].run(h.gateway.operator, { channel: "test", ...input });
const codeOf = (h, sender) =>
  h.gateway.stores.shared.pairing.requests("test", h.clock.now()).find(({ senderId }) => senderId === sender).code;
const approve = ({ h }) => operate(h, "pairing/approve", { code: codeOf(h, "1") });
const askAndApprove = async (tools) => (await tools.h.dm("again"), approve(tools));
const threeWait = (h) => Promise.all(["7", "8", "9"].map((from) => h.dm("hi", { from })));
const rejected = async (h) => (await h.dm("hi"), operate(h, "pairing/reject", { code: codeOf(h, "1") }));
const says = (text) => (h) => h.dm(text);

// What an operator does on reading a sentence. The key and the value come from the advice itself.
const KEY = String.raw`([\w*-]+(?:\.[\w*-]+)+)`;
const reading = (pattern, act) => (tools) => {
  const found = new RegExp(pattern, "i").exec(tools.advice);
  expect(found, `"${tools.advice}" should match ${pattern}`).not.toBeNull();
  return act(tools, ...found.slice(1));
};
const ADD = reading(`add "([^"]+)" to ${KEY}`, ({ change }, id, key) => change(key, (list = []) => [...list, id]));
const ADD_BESIDE = reading('add "([^"]+)" to allowFrom beside it', ({ change, key }, id) =>
  change(key.replace(/\w+$/, "allowFrom"), (list = []) => [...list, id]),
);
const ENTRY = reading(`add an entry for "([^"]+)" to ${KEY}`, ({ change }, id, key) =>
  change(key, (map) => ({ ...map, [id]: {} })),
);
const SET = reading(String.raw`set ${KEY} to ("\w+"|true|false)`, ({ change }, key, value) =>
  change(key, () => JSON.parse(value)),
);
const RAISE = reading(`raise ${KEY}`, ({ change }, key) => change(key, () => 50));
const SAY = reading("say `(/[^`]+)`", ({ h }, command) => h.dm(command));
const SAY_IN_ROOM = reading("say `(/[^`]+)`", ({ h }, command) => h.inRoom(command, { mention: true }));

const CASES = {
  "a stranger is approved": { config: on({}), follow: [reading("approve them", approve)] },
  "a stranger is listed": { config: on({}), follow: [ADD_BESIDE] },
  "a stranger of one account is listed": {
    config: on({ accounts: { default: { dmPolicy: "pairing", allowFrom: ["2"] } } }),
    follow: [ADD_BESIDE],
  },
  "a stranger who wrote too early": {
    config: on({}),
    happen: (h) => h.dm("it", { predatesConnection: true }),
    follow: [reading("write again, and approve", askAndApprove)],
  },
  "a fourth stranger": {
    config: on({}),
    before: threeWait,
    follow: [
      reading("reject one of the requests", ({ h }) => operate(h, "pairing/reject", { code: codeOf(h, "7") })),
      reading("write again, and approve", askAndApprove),
    ],
  },
  "a fourth stranger is listed": { config: on({}), before: threeWait, follow: [ADD] },
  "a rejected stranger": {
    config: on({}),
    before: rejected,
    follow: [reading("approve the code .*--rejected", approve)],
  },
  "disabled direct messages, by a list": { config: on({ dmPolicy: "disabled" }), follow: [SET, ADD] },
  "disabled direct messages, by pairing": {
    config: on({ dmPolicy: "disabled" }),
    follow: [
      reading('set it to "pairing"', ({ change }) => change("channels.test.dmPolicy", () => "pairing")),
      askAndApprove,
    ],
  },
  allowFrom: { config: on({ dmPolicy: "allowlist", allowFrom: ["2"] }), follow: [ADD] },
  "open without a wildcard": { config: on({ dmPolicy: "open" }), follow: [ADD] },
  groupAllowFrom: { config: on({}), happen: mention, follow: [ADD] },
  "a room's allowFrom": { config: on({ groups: { room: { allowFrom: ["2"] } } }), happen: mention, follow: [ADD] },
  groupPolicy: { config: on({ groupPolicy: "disabled" }), happen: mention, follow: [SET] },
  groups: { config: on({ ...OPEN, groups: { other: {} } }), happen: mention, follow: [ENTRY] },
  "a room that is off": {
    config: on({ ...OPEN, groups: { room: { enabled: false } } }),
    happen: mention,
    follow: [SET],
  },
  guilds: { config: on({}, "discord"), happen: inGuild, follow: [ENTRY] },
  channels: { config: on({ guilds: { g: { channels: { other: {} } } } }, "discord"), happen: inGuild, follow: [ENTRY] },
  users: { config: on({ guilds: { g: { users: ["2"] } } }, "discord"), happen: inGuild, follow: [ADD] },
  roles: {
    config: on({ guilds: { g: { roles: ["5"] } } }, "discord"),
    happen: inGuild,
    follow: [reading("one of the roles in channels.discord.guilds.g.roles", ({ h }) => (h.roles = ["5"]))],
  },
  groupEnabled: { config: on(OPEN, "discord"), happen: inGroupDm, follow: [SET] },
  groupChannels: {
    config: on({ dm: { groupEnabled: true, groupChannels: ["other"] } }, "discord"),
    happen: inGroupDm,
    follow: [ADD],
  },
  requireMention: { fate: "history", happen: chatter, follow: [SET] },
  "/activation": {
    fate: "history",
    config: OWNER,
    before: (h) => h.inRoom("/activation mention", { mention: true }),
    happen: chatter,
    follow: [SAY_IN_ROOM],
  },
  unmentionedInbound: {
    fate: "silent",
    config: {
      ...on({ ...OPEN, groups: { room: { requireMention: false } } }, "telegram"),
      messages: { groupChat: { unmentionedInbound: "room_event" } },
    },
    happen: chatter,
    follow: [SET],
  },
  "an agent's unmentionedInbound": {
    fate: "silent",
    config: {
      ...on({ ...OPEN, groups: { room: { requireMention: false } } }, "telegram"),
      agents: { entries: { main: { groupChat: { unmentionedInbound: "room_event" } } } },
    },
    happen: chatter,
    follow: [SET],
  },
  reactionNotifications: { happen: reaction, follow: [SET], ends: "history" },
  reactionAllowlist: {
    config: on({ ...OPEN, reactionNotifications: "allowlist" }),
    happen: reaction,
    follow: [ADD],
    ends: "history",
  },
  historyLimit: {
    config: on({ ...OPEN, reactionNotifications: "all", historyLimit: 0 }),
    happen: reaction,
    follow: [RAISE],
    ends: "history",
  },
  "commands.allowFrom": {
    config: { commands: { allowFrom: { test: ["2"] } } },
    happen: says("/status"),
    follow: [ADD],
  },
  "a command from a sender on no list": {
    config: on({ groupPolicy: "open" }),
    happen: (h) => h.inRoom("/status", { mention: true }),
    follow: [ADD],
  },
  allowBots: { happen: (h) => h.dm("it", BOT), follow: [SET] },
  botLoopProtection: {
    config: on({ ...OPEN, allowBots: true, botLoopProtection: { maxEventsPerWindow: 2 } }),
    happen: twice(BOT),
    follow: [RAISE, reading("lasts its cooldownSeconds", ({ h }) => h.advance(60_000))],
  },
  maxPerMinute: { config: { messages: { inbound: { maxPerMinute: 1 } } }, happen: twice(), follow: [RAISE] },
  "the cap": { fate: "dropped", config: queue({ mode: "followup", cap: 1 }), happen: crowded(), follow: [RAISE] },
  "the cap in collect mode": {
    fate: "dropped",
    config: queue({ mode: "collect", cap: 1 }),
    happen: crowded(),
    follow: [RAISE],
    never: "collect",
  },
  "a session's cap": {
    fate: "dropped",
    before: says("/queue cap:1"),
    happen: crowded(),
    follow: [SAY],
    never: "messages.queue",
  },
  "a message's cap": {
    fate: "dropped",
    happen: crowded("more /queue cap:1"),
    follow: [reading("leave /queue out", ({ h }) => (h.leavesOutQueue = true))],
  },
  interrupt: { fate: "stopped", config: queue({ mode: "interrupt" }), happen: crowded(), follow: [SET] },
  "a channel's interrupt": {
    fate: "stopped",
    config: queue({ byChannel: { test: "interrupt" } }),
    happen: crowded(),
    follow: [SET],
  },
  "a session's interrupt": { fate: "stopped", before: says("/queue interrupt"), happen: crowded(), follow: [SAY] },
  "the send policy's default": {
    fate: "withheld",
    config: { session: { sendPolicy: { default: "deny" } } },
    follow: [reading('set default to "allow"', ({ change, key }) => change(`${key}.default`, () => "allow"))],
  },
  "a rule of the send policy": {
    fate: "withheld",
    config: { session: { sendPolicy: { rules: [{ action: "deny", match: { channel: "test" } }] } } },
    follow: [reading("remove any rule that denies", ({ change, key }) => change(`${key}.rules`, () => []))],
  },
  "/send off": { fate: "withheld", config: OWNER, before: says("/send off"), follow: [SAY] },
  "a command after /send off": {
    fate: "withheld",
    config: OWNER,
    before: says("/send off"),
    happen: says("/status"),
    follow: [SAY],
  },
  visibleReplies: { fate: "withheld", config: { messages: { visibleReplies: "message_tool" } }, follow: [SET] },
  "visibleReplies in a room": {
    fate: "withheld",
    config: { messages: { visibleReplies: "message_tool" } },
    happen: mention,
    follow: [SET],
  },
  timeoutSeconds: {
    fate: "failed",
    config: { agents: { defaults: { timeoutSeconds: 1 } } },
    happen: slowly,
    follow: [RAISE],
  },
  maxSteps: { fate: "failed", config: { agents: { defaults: { maxSteps: 1 } } }, happen: withTool, follow: [RAISE] },
  "a session's model": {
    fate: "failed",
    config: OWNER,
    before: (h) => ((h.other.script = failing("model_not_found")), h.dm("/model test/other")),
    follow: [SAY],
  },
  "a prompt that does not fit": {
    fate: "failed",
    async before(h) {
      await h.dm("a long story");
      const { script } = h.model;
      h.model.script = h.other.script = (request) =>
        JSON.stringify(request.messages).includes("a long story") ? failing("context_overflow")() : script(request);
    },
    follow: [SAY],
  },
  onUncertain: {
    fate: "failed",
    config: { delivery: { onUncertain: "skip" } },
    happen(h) {
      const faults = [new UnansweredError("reset")];
      h.channel.intercept = (call) => call === "send" && faults.length > 0 && Promise.reject(faults.pop());
      return h.dm("it");
    },
    follow: [SET],
  },
};

it.each(Object.entries(CASES))("advice works for %s", async (_name, scene) => {
  const { fate = "refused", before, happen = dm, follow, never = "Change ", ends } = scene;
  const config = structuredClone({ ...on(OPEN), ...scene.config });
  const other = createScriptedModel({ id: "other" });
  const h = Object.assign(await startGateway(config, { models: [createScriptedModel(), other] }), { other });
  async function play() {
    const message = await happen(h);
    await h.advance(5000);
    const stored = message.type ? h.store().messages.newest({}, 1)[0] : h.stored(message);
    return explainMessage(h.store(), stored);
  }
  function change(key, update) {
    const path = key.split(".");
    const holder = path.slice(0, -1).reduce((parent, name) => (parent[name] ??= {}), config);
    holder[path.at(-1)] = update(holder[path.at(-1)]);
    return h.reload(config);
  }

  await before?.(h);
  const first = await play();
  expect(first.fate).toBe(fate);
  expect(`${first.key} ${first.advice}`).not.toContain(never);
  for (const step of follow) await step({ h, change, ...first });
  const second = await play();
  expect((second.joined ?? second).fate).toBe(ends ?? "answered");
});

it.each([
  ["auth", {}, "apiKey, baseUrl and credit under models.providers"],
  ["model_not_found", {}, "Check agents.defaults.model"],
  ["model_not_found", { agents: { entries: { main: { model: "test/scripted" } } } }, "Check agents.entries.main.model"],
])(
  "advice on %s names where the model is set, and a retry that works once it answers",
  async (failure, config, words) => {
    const h = await startGateway(config);
    h.model.queue(failing(failure));
    const { advice } = explainMessage(h.store(), h.stored(await h.dm("it")));
    expect(advice).toContain(words);
    await operate(h, "failed/retry", { id: /failed retry (\S+)`/.exec(advice)[1] });
    await h.settle();
    expect(h.fates()).toEqual(["failed", "answered"]);
  },
);

it("advice on a reply that the platform refused names a retry that sends it", async () => {
  const h = await startGateway();
  h.channel.intercept = () => Promise.reject(new ChannelError("permanent", "the bot was blocked"));
  const { advice } = explainMessage(h.store(), h.stored(await h.dm("it")));
  h.channel.intercept = () => {};
  await operate(h, "failed/retry", { id: /failed retry (\S+)`/.exec(advice)[1] });
  await h.settle();
  expect(h.channel.texts()).toEqual(["re: it"]);
});

it("advice on repeated deaths names a retry that works once their cause is gone", async () => {
  const h = await startGateway();
  const { script } = h.model;
  h.model.script = () => new Promise(() => {});
  const message = await h.dm("it");
  while (h.fate(message) === "running") {
    await h.restart({ meanwhile: () => markRunning(h.stateDir) });
    await h.advance(2000);
  }
  const { advice } = explainMessage(h.store(), h.stored(message));
  expect(advice).toMatch(/^Find out what ends the process/);
  h.model.script = script;
  await operate(h, "failed/retry", { id: /failed retry (\S+)`/.exec(advice)[1] });
  await h.settle();
  expect([h.fates(), h.channel.texts().at(-1)]).toEqual([["set_aside", "answered"], "re: it"]);
});
