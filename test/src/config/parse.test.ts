import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Account, defaultAccountId } from "../../../src/config/accounts.ts";
import { agentIds, defaultAgentId } from "../../../src/config/agents.ts";
import { parse, problemsOf, telegram } from "./support.ts";

describe("checking", () => {
  it("gives defaults for an empty config", () => {
    expect(parse({ $schema: "x" })).toEqual({
      config: { $schema: "x", channels: {}, channelDefaults: {}, broadcast: {}, broadcastStrategy: "parallel" },
      env: {},
      losses: [],
      referredFiles: { read: new Set(), unread: new Map() },
      settled: new Set(),
      warnings: [],
      secrets: [],
      storeNames: [],
      unresolved: {},
    });
  });

  it("reports every problem at once, with its key and what was expected", () => {
    expect(
      problemsOf({
        gateway: { port: "80" },
        messages: { queue: { mode: "fast", cap: 1.5 } },
        agents: { defaults: { model: { fallbacks: "a/b" } }, entries: { a: {} } },
        bindings: [{ agentId: "b", match: { channel: "slack" } }],
        ...telegram({ webhookPort: "x", accounts: { Work: { groups: { "*": { enabled: 1 } } } } }),
      }),
    ).toEqual([
      "gateway.port: expected number, received string",
      'messages.queue.mode: expected one of "steer"|"followup"|"collect"|"interrupt"',
      "messages.queue.cap: expected a whole number, received number",
      "agents.defaults.model.fallbacks: expected array, received string",
      "channels.telegram.webhookPort: expected number, received string",
      'channels.telegram.accounts.Work.groups."*".enabled: expected boolean, received number',
      'bindings[0].agentId: the agent "b" is not declared: expected one of a',
    ]);
  });

  it.each([
    [[], "expected an object, in { and }"],
    [{ channels: [] }, "channels: expected object, received array"],
    [telegram(true), "channels.telegram: expected object, received boolean"],
    [telegram({ accounts: [] }), "channels.telegram.accounts: expected object, received array"],
    [{ bindings: [{ agentId: "a", match: {} }] }, "bindings[0].match.channel: expected string, but it is missing"],
    [{ channels: { discord: { allowFrom: [2 ** 60] } } }, expect.stringMatching(/allowFrom\[0\]: .*put it in quotes/)],
    [{ broadcast: { g: { agents: [2 ** 60] } } }, expect.stringMatching(/agents\[0\]: .*put it in quotes/)],
    [{ broadcast: { g: [2 ** 60] } }, expect.stringMatching(/g\[0\]: .*put it in quotes/)],
  ])("refuses %j", (raw, problem) => {
    expect(problemsOf(raw)).toEqual([problem]);
  });

  it("keeps the shared keys of a channel with no adapter, and warns", () => {
    const { config, warnings } = parse({ channels: { discord: { token: "t", allowFrom: [7], guilds: { G: {} } } } });
    expect(config.channels.discord).toEqual({ allowFrom: ["7"], guilds: { G: {} } });
    expect(warnings).toEqual(["channels.discord: there is no adapter for this channel, so it will not connect"]);
  });

  it("does not let a platform's default hide the channel's value from an account", () => {
    const { config } = parse(telegram({ webhookPort: 9000, accounts: { a: {} } }));
    expect(new Account(config, "telegram", "a").merged().webhookPort).toBe(9000);
  });

  it.each([
    [{ dmPolicy: "allowlist" }, /channels.telegram.allowFrom is empty/],
    [{ dmPolicy: "open", allowFrom: [5] }, /lacks "\*"/],
    [{ dmPolicy: "open", allowFrom: ["*"], accounts: { a: { allowFrom: [5] } } }, /accounts.a.allowFrom lacks/],
    [{ defaultAccount: "gone" }, /defaultAccount: names no configured account/],
  ])("warns of %j", (block, warning) => {
    expect(parse(telegram(block)).warnings).toEqual([expect.stringMatching(warning)]);
  });

  it("answers any input with a config or a ConfigError, and leaves it unchanged", () => {
    const key = fc.constantFrom(
      ..."channels telegram accounts agents list entries id dm enabled streaming groups topics tools deny sandbox mode bindings match broadcast env vars session reset idleMinutes requireMention plugins * __proto__ constructor".split(
        " ",
      ),
    );
    const values = [null, true, false, 7, "x", "${X}"];
    fc.assert(
      fc.property(
        fc.dictionary(key, fc.anything({ key, values: [fc.constantFrom(...values)], maxDepth: 5 })),
        (raw) => {
          const before = JSON.stringify(raw);
          problemsOf(raw);
          expect(JSON.stringify(raw)).toBe(before);
          expect(Object.keys(Object.prototype)).toEqual([]);
        },
      ),
      { seed: 1, numRuns: 400 },
    );
  });
});

describe("agents and accounts", () => {
  it.each([
    [{}, "main"],
    [{ entries: { b: {}, a: {} } }, "b"],
    [{ entries: { b: {}, " Night Shift! ": { default: true } } }, "night-shift"],
    [{ entries: { b: {}, "#7": {} } }, "b"],
    [{ list: [{ id: "b" }, { id: 7 }] }, "b"],
    [{ list: [{ id: 9 }, { id: 7 }] }, "9"],
    [{ list: [{ id: "a" }, { id: "b", default: true }, { id: 7, default: true }] }, "b"],
    [{ entries: {}, list: [{ id: "b" }] }, "main"],
  ])("finds the default agent of %j", (agents, expected) => {
    expect(defaultAgentId(parse({ agents }).config)).toBe(expected);
  });

  it("normalises every key that names an agent, an account or a channel", () => {
    const { config } = parse({
      agents: { entries: { "Night Shift": {}, 7: {} } },
      bindings: [
        { agentId: "NIGHT SHIFT", match: { channel: " Telegram ", accountId: "Work Bot" } },
        { agentId: 7, match: { channel: "slack", accountId: "*", peer: { kind: "dm", id: 5 } } },
      ],
      broadcast: { strategy: "sequential", a: ["Night Shift", "night-shift", 7], b: { agents: ["Night Shift"] } },
      ...telegram({
        defaultAccount: "Work Bot",
        accounts: { Alpha: {}, "Work Bot": { groups: { "-1": { topics: { 3: { agentId: "Night Shift" } } } } } },
      }),
    });
    expect(agentIds(config).sort()).toEqual(["7", "night-shift"]);
    expect(config.bindings).toEqual([
      { agentId: "night-shift", match: { channel: "telegram", accountId: "work-bot" } },
      { agentId: "7", match: { channel: "slack", accountId: "*", peer: { kind: "direct", id: "5" } } },
    ]);
    expect(config.broadcast).toEqual({ a: ["night-shift", "7"], b: { agents: ["night-shift"] } });
    expect(config.broadcastStrategy).toBe("sequential");
    expect(defaultAccountId(config, "telegram")).toBe("work-bot");
    expect(config.channels.telegram.accounts["work-bot"].groups["-1"].topics[3].agentId).toBe("night-shift");
  });

  it.each([
    [{ agents: { entries: { Ops: {}, ops: {} } } }, 'agents.entries.ops: has the same ID, "ops", as "Ops"'],
    [{ agents: { list: [{ id: "Ops" }, { id: "ops" }] } }, 'agents.list[1]: has the same ID, "ops"'],
    [{ agents: { list: [{ id: "a" }, { id: "a" }] } }, 'agents.list[1].id: the agent "a" is declared twice'],
    [{ agents: { list: [{ name: "A" }] } }, "agents.list[0].id: expected an ID"],
    [telegram({ accounts: { default: {}, constructor: {} } }), 'accounts.constructor: has the same ID, "default"'],
    [{ broadcast: { g: ["ghost"] } }, 'broadcast.g[0]: the agent "ghost" is not declared'],
    [
      { agents: { entries: { a: {} } }, ...telegram({ groups: { 1: { topics: { 2: { agentId: "b" } } } } }) },
      'topics.2.agentId: the agent "b" is not declared',
    ],
  ])("refuses %j", (raw, problem) => {
    expect(problemsOf(raw)).toEqual([expect.stringContaining(problem)]);
  });

  it("allows a binding to main, and to any agent when none is declared", () => {
    const to = (agentId) => [{ agentId, match: { channel: "slack" } }];
    expect(problemsOf({ agents: { entries: { a: {} } }, bindings: to("main") })).toEqual([]);
    expect(problemsOf({ bindings: to("anyone") })).toEqual([]);
  });

  it("loads a broadcast group with several rounds, and warns", () => {
    const { warnings } = parse({ broadcast: { g: { agents: ["main"], maxRounds: 3, maxTurns: 4 } } });
    expect(warnings).toEqual([expect.stringMatching(/^broadcast.g.maxRounds, broadcast.g.maxTurns: .* answer once/)]);
  });
});
