import { expect, it } from "vitest";
import { routeMessage } from "../../../src/routing/route.ts";
import { T0 } from "../../support/openclaw.ts";
import { imported, MAIN, registry, STORE, withProviders } from "./support.ts";

const withRow = (row, key = MAIN, raw = {}) => imported({ [STORE]: { [key]: { sessionId: "s1", ...row } } }, raw);

it("carries over times, labels, the last route, overrides and counters", async () => {
  const state = await withRow({
    updatedAt: T0 + 9,
    sessionStartedAt: T0,
    lastInteractionAt: T0 + 5,
    chatType: "direct",
    displayName: "Zoë",
    origin: { provider: "telegram", from: "telegram:55", accountId: "default" },
    deliveryContext: { channel: "telegram", to: "telegram:55", accountId: "default" },
    verboseLevel: "on",
    reasoningLevel: "stream",
    sendPolicy: "deny",
    groupActivation: "always",
    queueMode: "steer-backlog",
    queueDebounceMs: 250,
    queueCap: 4,
    queueDrop: "old",
    inputTokens: 900,
    outputTokens: 80,
    totalTokens: 700,
    contextTokens: 200_000,
    compactionCount: 2,
  });
  expect(state.session()).toMatchObject({
    state: "idle",
    startedAt: T0,
    lastInteractionAt: T0 + 5,
    origin: { channel: "telegram", accountId: "default", peer: { kind: "direct", id: "55" }, label: "Zoë" },
    lastRoute: { channel: "telegram", accountId: "default", to: "55" },
    overrides: {
      verbose: "on",
      reasoning: "stream",
      sendPolicy: "deny",
      activation: "always",
      queue: { mode: "followup", debounceMs: 250, cap: 4, drop: "old" },
    },
    inputTokens: 900,
    outputTokens: 80,
    contextTokens: 700,
    compactionCount: 2,
  });
  expect(state.report.warnings).toEqual([]);
});

it("prefers deliveryContext, and takes no thread from the older fields of another chat", async () => {
  const older = { lastChannel: "telegram", lastTo: -100, lastThreadId: 3 };
  expect((await withRow(older)).session().lastRoute).toMatchObject({ to: "-100", threadId: "3" });
  const { lastRoute } = (await withRow({ ...older, deliveryContext: { channel: "telegram", to: "55" } })).session();
  expect(lastRoute).toEqual({ channel: "telegram", accountId: "default", to: "55" });
});

it.each([
  ["main", {}, { channel: "telegram", peer: { kind: "direct", id: "55" } }, {}],
  ["global", {}, { channel: "telegram", peer: { kind: "direct", id: "55" } }, {}],
  ["agent:main:main", {}, { channel: "telegram", peer: { kind: "direct", id: "55" } }, { mainKey: "home" }],
  [
    "agent:main:telegram:dm:55",
    {},
    { channel: "telegram", peer: { kind: "direct", id: "55" } },
    { dmScope: "per-channel-peer" },
  ],
  ["group:-100", { lastChannel: "telegram" }, { channel: "telegram", peer: { kind: "group", id: "-100" } }, {}],
  [
    "agent:main:slack:channel:c1:thread:17.5",
    {},
    { channel: "slack", peer: { kind: "channel", id: "C1" }, threadId: "17.5" },
    {},
  ],
  ["agent:main:signal:group:abc=", { groupId: "AbC=" }, { channel: "signal", peer: { kind: "group", id: "AbC=" } }, {}],
  [
    "agent:main:discord:channel:91",
    { parentSessionKey: "agent:main:discord:channel:40" },
    { channel: "discord", peer: { kind: "channel", id: "40" }, threadId: "91" },
    {},
  ],
])("puts %s where the conversation's next message is routed", async (written, row, subject, session) => {
  const state = await withRow(row, written, { session });
  const route = routeMessage(state.config, registry.traits(subject.channel), { accountId: "default", ...subject });
  expect(state.keys()).toEqual([route.sessionKey]);
});

it("takes the later of two rows that spell one session", async () => {
  const rows = {
    main: { sessionId: "a", updatedAt: 2, inputTokens: 2 },
    [MAIN]: { sessionId: "b", updatedAt: 1, inputTokens: 1 },
  };
  const { session, report } = await imported({ [STORE]: rows });
  expect([session().inputTokens, report.warnings]).toEqual([2, [expect.stringContaining("the older is left out")]]);
});

it.each([
  ["agent:main:telegram:work:direct:55", {}, /goes to agent:main:main, .*"per-account-channel-peer"/],
  ["agent:main:main:thread:55:7", {}, /goes to agent:main:main, .*A thread in a direct chat/],
  ["agent:main:telegram:work:direct:55", { dmScope: "per-account-channel-peer" }, /^$/],
])("says if the next message does not go to %s, under %j", async (key, session, warning) => {
  const origin = { provider: "telegram", from: "telegram:55", accountId: "work" };
  const { report } = await withRow({ origin }, key, { session });
  expect(report.warnings.join()).toMatch(warning);
});

it("leaves out a fallback that has no source, and says of a chosen model that it cannot be used", async () => {
  const row = { providerOverride: "acme", modelOverride: "m1" };
  expect((await withRow({ ...row, modelOverrideFallbackOriginModel: "m0" })).session().overrides).toEqual({});
  expect((await withRow(row)).report.warnings).toEqual([expect.stringContaining("answers in place of acme/m1")]);
});

it.each([
  [
    { providerOverride: "hub", modelOverride: "acme/m1", thinkingLevel: "x-high" },
    { model: "hub/acme/m1", thinking: "xhigh" },
  ],
  [{ providerOverride: "acme", modelOverride: "m1", modelOverrideSource: "user" }, { model: "acme/m1" }],
  [
    { modelOverride: "acme/m1", thinkingLevel: "off" },
    { model: "acme/m1", thinking: "off" },
  ],
  [{ providerOverride: "acme", modelOverride: "spare", modelOverrideSource: "auto" }, {}],
])("takes a person's choice of model and thinking from %j", async (row, overrides) => {
  const state = await withRow(row, MAIN, withProviders("hub", "acme"));
  expect(state.session().overrides).toEqual(overrides);
  expect(state.report.warnings).toEqual([]);
});

it("names what it leaves out, and keeps the rest", async () => {
  const rows = {
    [MAIN]: { sessionId: "s1", queueCap: "many", inputTokens: 3, modelOverride: "big" },
    bare: { label: "x" },
    odd: 7,
  };
  const { report, session } = await imported({ [STORE]: rows });
  expect(session().inputTokens).toBe(3);
  expect(report.warnings).toEqual(
    [
      /"bare" has no sessionId/,
      /"odd" has no sessionId/,
      /queueCap is not understood/,
      /modelOverride: not applied/,
    ].map((text) => expect.stringMatching(text)),
  );
});

it("never rounds an ID that is too large for a number", async () => {
  const text = `{"${MAIN}": {"sessionId": "s1", "lastChannel": "discord", "lastTo": 123456789012345678901}}`;
  const { report, session } = await imported({ [STORE]: text });
  expect([session().lastRoute, report.warnings]).toEqual([undefined, [expect.stringContaining("lastTo")]]);
});

it("reads a store as an editor saves it", async () => {
  const text = `\uFEFF{\r\n  // mine\r\n  "${MAIN}": { "sessionId": "s1", "inputTokens": 3, "label": null, },\r\n}\r\n`;
  const { report, session } = await imported({ [STORE]: text });
  expect([session().inputTokens, report.warnings, report.errors]).toEqual([3, [], []]);
});

it("imports the whole rows of a store that breaks off, and reports it", async () => {
  const { report, keys } = await imported({ [STORE]: `{"${MAIN}": {"sessionId": "s1"}, "agent:main:cron:1": {"sessi` });
  expect([keys(), report.errors]).toEqual([[MAIN], [expect.stringContaining("cannot be read to its end")]]);
});

it("reads a keyword in another case, and a time in seconds", async () => {
  const { session } = await withRow({
    chatType: " Direct",
    lastChannel: "telegram",
    lastTo: "55",
    updatedAt: T0 / 1000,
  });
  expect(session()).toMatchObject({ lastInteractionAt: T0, origin: { peer: { kind: "direct", id: "55" } } });
});

it.each([
  ["", /it is empty$/],
  ["[]", /should be an object/],
  [`{"a": {"sessionId": "1"}, "b": {"inputTokens": `, /after the row "a"$/],
])("says what is wrong with the store %j, and where", async (text, error) => {
  expect((await imported({ [STORE]: text })).report.errors).toEqual([expect.stringMatching(error)]);
});
