import { describe, expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { authorityOf } from "../../../src/rules/access/authority.ts";
import { checkAccess } from "../../../src/rules/access/check-access.ts";
import { contextFilter } from "../../../src/rules/access/visibility.ts";
import { configOf } from "../../support/config.ts";
import { dm, inRoom } from "../../support/messages.ts";

const configFor = ({ channel }, settings, rest = {}) =>
  configOf({ ...rest, channels: { ...rest.channels, [channel]: settings } });
const check = (settings, message, { paired = false, ...rest } = {}) =>
  checkAccess(configFor(message, settings, rest), traitsOf(message.channel), message, { paired });
const outcome = (...args) => check(...args).outcome;

describe("direct messages", () => {
  test.each([
    [{}, false, "pair", "dmPolicy"],
    [{}, true, "admit", "dmPolicy"],
    [{ allowFrom: ["1"] }, false, "admit", "allowFrom"],
    [{ dmPolicy: "disabled", allowFrom: ["*"] }, true, "refuse", "dmPolicy"],
    [{ dmPolicy: "allowlist", allowFrom: ["1"] }, false, "admit", "allowFrom"],
    [{ dmPolicy: "allowlist", allowFrom: ["2"] }, true, "refuse", "allowFrom"],
    [{ dmPolicy: "allowlist" }, false, "refuse", "allowFrom"],
    [{ dmPolicy: "open", allowFrom: ["*"] }, false, "admit", "allowFrom"],
    [{ dmPolicy: "open", allowFrom: ["2"] }, true, "refuse", "allowFrom"],
    [{ dmPolicy: "open" }, false, "refuse", "allowFrom"],
  ])("%j, paired %j: %s by %s", (settings, paired, expected, key) => {
    expect(check(settings, dm("1", "hi"), { paired })).toMatchObject({
      outcome: expected,
      key: `channels.telegram.${key}`,
    });
  });

  test("an account's list replaces the channel's", () => {
    const settings = { dmPolicy: "allowlist", allowFrom: ["1"], accounts: { work: { allowFrom: ["2"] } } };
    expect(check(settings, dm("1", "hi", { accountId: "work" }))).toMatchObject({
      outcome: "refuse",
      key: "channels.telegram.accounts.work.allowFrom",
    });
  });

  test("the visible-reply mode changes nothing", () => {
    expect(outcome({}, dm("1", "hi"), { messages: { visibleReplies: "message_tool" } })).toBe("pair");
  });

  test("WebChat needs no allowlist", () => {
    expect(outcome(undefined, dm("me", "hi", { channel: "webchat" }))).toBe("admit");
  });
});

describe("list entries", () => {
  const sender = { id: "55", name: "kim", aliases: ["uuid:a1"] };
  const accessGroups = {
    staff: { type: "message.senders", members: { telegram: ["tg:55"] } },
    elsewhere: { type: "message.senders", members: { slack: ["55"] } },
    other: { type: "discord.channelAudience", members: { telegram: ["55"] } },
  };
  const admits = (entry) => outcome({ allowFrom: [entry] }, dm("55", "hi", { sender }), { accessGroups }) === "admit";

  test.each(["55", "tg:55", "Telegram:55", "uuid:a1", "*", "accessGroup:staff"])("%j matches", (entry) => {
    expect(admits(entry)).toBe(true);
  });

  test.each([
    "5",
    "kim",
    "@kim",
    "slack:55",
    "tg:",
    "accessGroup:elsewhere",
    "accessGroup:other",
    "accessGroup:__proto__",
  ])("%j does not", (entry) => expect(admits(entry)).toBe(false));
});

describe("rooms", () => {
  test.each([
    [{}, "refuse", "groupAllowFrom"],
    [{ allowFrom: ["1"] }, "admit", "allowFrom"],
    [{ allowFrom: ["1"], groupAllowFrom: ["2"] }, "refuse", "groupAllowFrom"],
    [{ allowFrom: ["1"], groupAllowFrom: [] }, "refuse", "groupAllowFrom"],
    [{ groupAllowFrom: ["2"], groups: { g: { allowFrom: ["1"] } } }, "admit", "groups.g.allowFrom"],
    [{ groupAllowFrom: ["1"], groups: { g: { allowFrom: [] } } }, "refuse", "groups.g.allowFrom"],
    [{ groups: { "*": { allowFrom: ["1"] }, g: { requireMention: false } } }, "admit", "groups.*.allowFrom"],
    [{ groups: { g: {} } }, "refuse", "groupAllowFrom"],
    [{ groupPolicy: "disabled", allowFrom: ["*"] }, "refuse", "groupPolicy"],
    [{ groupPolicy: "open" }, "admit", "groupPolicy"],
    [{ groupPolicy: "open", groups: {} }, "admit", "groupPolicy"],
    [{ groupPolicy: "open", groups: { g: { allowFrom: ["2"] } } }, "admit", "groupPolicy"],
    [{ groupPolicy: "open", groups: { other: {} } }, "refuse", "groups"],
    [{ groupPolicy: "open", groups: { "*": {}, g: { enabled: false } } }, "refuse", "groups.g.enabled"],
    [{ groupPolicy: "open", groups: { "*": { enabled: false }, g: { enabled: true } } }, "admit", "groupPolicy"],
    [{ groups: { g: { groupPolicy: "open" } } }, "admit", "groups.g.groupPolicy"],
    [{ groupPolicy: "open", groups: { g: { groupPolicy: "disabled" } } }, "refuse", "groups.g.groupPolicy"],
  ])("%j: %s by %s", (settings, expected, key) => {
    expect(check(settings, inRoom("g", "1", "hi"))).toMatchObject({
      outcome: expected,
      key: `channels.telegram.${key}`,
    });
  });

  test("the policy falls back to the defaults of all channels", () => {
    const channels = { defaults: { groupPolicy: "open" } };
    expect(check({}, inRoom("g", "1", "hi"), { channels })).toMatchObject({
      outcome: "admit",
      key: "channels.defaults.groupPolicy",
    });
  });

  test("neither pairing nor a mention opens a room", () => {
    expect(outcome({}, inRoom("g", "1", "hi", { mentions: { bot: true } }), { paired: true })).toBe("refuse");
  });

  test("a topic can be blocked alone", () => {
    const settings = { groupPolicy: "open", groups: { g: { topics: { 3: { enabled: false } } } } };
    expect(["3", "4"].map((threadId) => outcome(settings, inRoom("g", "1", "hi", { threadId })))).toEqual([
      "refuse",
      "admit",
    ]);
  });

  test("on IRC the policy decides whether a room must be listed", () => {
    const message = inRoom("g", "1", "hi", { channel: "irc" });
    expect(outcome({ groupPolicy: "open", groups: { other: {} } }, message)).toBe("admit");
    expect(outcome({ groupAllowFrom: ["1"] }, message)).toBe("refuse");
    expect(outcome({ groupAllowFrom: ["1"], groups: { g: {} } }, message)).toBe("admit");
    expect(outcome({ groups: { g: { allowFrom: ["2"] } } }, message)).toBe("refuse");
  });

  test("on IRC, listing a room does not admit even those in allowFrom", () => {
    expect(outcome({ allowFrom: ["1"], groups: { g: {} } }, inRoom("g", "1", "hi", { channel: "irc" }))).toBe("refuse");
  });
});

describe("authority", () => {
  const authority = (settings, message, { paired = false, storedOwners = [], commands } = {}) =>
    authorityOf(configFor(message, settings, { commands }), traitsOf(message.channel), message, {
      paired,
      storedOwners,
    });
  const [direct, group] = [dm("1", "/status"), inRoom("g", "1", "/status")];

  test("those on the allowlist that applies are authorised", () => {
    expect(authority({ allowFrom: ["*", "1"] }, direct)).toBe("authorised");
    expect(authority({ allowFrom: ["1"] }, group)).toBe("authorised");
    expect(authority({ groupPolicy: "open" }, group)).toBe("none");
    expect(authority({ groupPolicy: "open", allowFrom: ["*"], groupAllowFrom: ["2"] }, group)).toBe("none");
  });

  test("a wildcard authorises less than a name, a role or a pairing", () => {
    expect(authority({ allowFrom: ["*"] }, direct)).toBe("wildcard");
    expect(authority({ allowFrom: ["*"] }, direct, { paired: true })).toBe("authorised");
    expect(authority({ groupAllowFrom: ["*"] }, group)).toBe("wildcard");
    expect(authority({ groupAllowFrom: ["*"], allowFrom: ["1"] }, group)).toBe("authorised");
    const commands = { allowFrom: { "*": ["*"] } };
    expect(authority({}, group, { commands })).toBe("wildcard");
    expect(authority({ groupAllowFrom: ["1"] }, group, { commands })).toBe("authorised");

    const member = inRoom("c", "1", "/status", {
      channel: "discord",
      guildId: "7",
      sender: { id: "1", roles: ["7", "8"] },
    });
    const guilds = [{ users: ["*"] }, { roles: ["7"] }, { users: ["1"] }, { users: ["*"], roles: ["8"] }];
    expect(guilds.map((guild) => authority({ guilds: { 7: guild } }, member))).toEqual([
      "wildcard",
      "wildcard",
      "authorised",
      "authorised",
    ]);
  });

  test("pairing authorises in direct messages only", () => {
    expect([direct, group].map((message) => authority({}, message, { paired: true }))).toEqual(["authorised", "none"]);
  });

  test.each([
    [{ telegram: ["tg:1"] }, "authorised"],
    [{ "*": ["1"] }, "authorised"],
    [{ telegram: ["2"], "*": ["1"] }, "none"],
    [{ slack: ["1"] }, "none"],
  ])("commands.allowFrom %j alone decides: %s", (allowFrom, expected) => {
    expect(authority({ allowFrom: ["1"] }, direct, { paired: true, commands: { allowFrom } })).toBe(expected);
    expect(authority({}, group, { commands: { allowFrom } })).toBe(expected);
  });

  test("an owner left out of commands.allowFrom gives no commands", () => {
    expect(authority({}, direct, { commands: { allowFrom: { "*": ["2"] }, ownerAllowFrom: ["telegram:1"] } })).toBe(
      "none",
    );
  });

  test.each([
    ["telegram:1", "owner"],
    ["tg:1", "owner"],
    ["slack:1", "none"],
    ["1", "none"],
    ["*", "none"],
  ])("the owner entry %j, configured or stored, gives %s", (entry, expected) => {
    expect(authority({}, group, { commands: { ownerAllowFrom: [entry] } })).toBe(expected);
    expect(authority({}, group, { storedOwners: [entry] })).toBe(expected);
  });

  test("WebChat users are owners", () => {
    expect(authority(undefined, dm("me", "hi", { channel: "webchat" }), { commands: { allowFrom: {} } })).toBe("owner");
  });
});

describe("context visibility", () => {
  const message = inRoom("g", "1", "hi");
  const filter = (settings, rest) => contextFilter(configFor(message, settings, rest), traitsOf("telegram"), message);

  test.each([
    [undefined, [true, true, true]],
    ["allowlist", [false, false, false]],
    ["allowlist_quote", [false, true, false]],
  ])("under %s a stranger's history, quote and forward are shown: %j", (contextVisibility, expected) => {
    const mayShow = filter({ groupAllowFrom: ["1", "2"] }, { channels: { defaults: { contextVisibility } } });
    expect([mayShow({ id: "9" }, "history"), mayShow({ id: "9" }, "quote"), mayShow(undefined, "forward")]).toEqual(
      expected,
    );
    expect([mayShow({ id: "2" }, "history"), mayShow({ id: "bot", isSelf: true }, "history")]).toEqual([true, true]);
  });

  test("everyone in an open room is allowed", () => {
    expect(filter({ groupPolicy: "open", contextVisibility: "allowlist" })({ id: "9" }, "history")).toBe(true);
  });

  test("a paired person's own messages are shown in their chat", () => {
    const direct = dm("1", "hi");
    const mayShow = contextFilter(configFor(direct, { contextVisibility: "allowlist" }), traitsOf("telegram"), direct);
    expect([mayShow({ id: "1" }, "history"), mayShow({ id: "9" }, "quote")]).toEqual([true, false]);
  });
});
