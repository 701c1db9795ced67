import { chmodSync, lstatSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import JSON5 from "json5";
import { expect, it } from "vitest";
import { Draft } from "../../../src/config/draft.ts";
import { migrate } from "../../../src/config/migrations.ts";
import { planRepair } from "../../../src/doctor/repair/plan.ts";
import { directoryWith } from "../config/support.ts";
import { CONFIG, patient, telegram } from "./support.ts";

const OLDER = `// Our bot
{
  agents: {
    // Who answers
    list: [
      // The first is the default
      { id: 'home', name: "Zoë 😀" }, // since May
      {
        id: "work", // lower case
        tools: { deny: ['a',  'b'] },
      },
    ],
  },

  channels: {
    telegram: { // the old bot
      botToken: "\${TOKEN}",

      // --- replies ---

      // Show drafts
      streaming: true, // people like it
      blockStreaming: false,
      /* Who may write */
      dm: {
        policy: "allowlist", // never open
        allowFrom: [
          55, // me
        ],
      },
    },
  },
  gateway:   { port: 0x4965 }
}
`;

const NEWER = `// Our bot
{
  agents: {
    // Who answers
    entries: {
      // The first is the default
      home: { name: "Zoë 😀" }, // since May
      work: {
        // lower case
        tools: { deny: ['a',  'b'] },
      },
    },
  },

  channels: {
    telegram: { // the old bot
      botToken: "\${TOKEN}",

      // --- replies ---

      // Show drafts
      streaming: { mode: "partial", block: { enabled: false } }, // people like it
      /* Who may write */
      dmPolicy: "allowlist", // never open
      allowFrom: [
        55, // me
      ],
    },
  },
  gateway:   { port: 0x4965 }
}
`;

const asOnWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
const withTabs = (text) => text.replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2));
const backupsIn = (dir) => readdirSync(dir).filter((name) => name.endsWith(".bak"));

it.each([
  ["plain", String],
  ["with a byte order mark and CRLF", asOnWindows],
  ["with tabs", withTabs],
])("rewrites a file %s, once, with its comments and variables, after a backup", async (_, saved) => {
  const { stateDir, fix, text } = patient(saved(OLDER), { ".env": "TOKEN=123456:abc-def" });
  await fix();
  expect(text()).toBe(saved(NEWER));
  expect((await fix()).fixed).toEqual([]);
  expect(backupsIn(stateDir).map((name) => [text(name), statSync(join(stateDir, name)).mode & 0o777])).toEqual([
    [saved(OLDER), 0o600],
  ]);
});

it("keeps strict JSON strict, and lets the newer key win", async () => {
  const { fix, text } = patient(
    JSON.stringify(telegram({ dmPolicy: "disabled", dm: { policy: "open" }, chunkMode: "newline" }), null, 2),
  );
  const { fixed } = await fix();
  expect(JSON.parse(text())).toEqual(telegram({ dmPolicy: "disabled", streaming: { chunkMode: "newline" } }));
  expect(fixed).toContain("Removed channels.telegram.dm.policy, since channels.telegram.dmPolicy is set");
});

it("copies the global prefix to the channels that have none, and keeps it", async () => {
  const messages = { responsePrefix: "${NAME}:" };
  const others = { defaults: {}, irc: { responsePrefix: "" } };
  const { fix, text } = patient({ messages, channels: { ...others, telegram: {} } }, { ".env": "NAME=Mo" });
  await fix();
  expect(JSON.parse(text())).toEqual({ messages, channels: { ...others, telegram: messages } });
});

it("edits each included file in its place", async () => {
  const main =
    '{ messages: { responsePrefix: "P" }, agents: { $include: ["a.json5", "b.json5"] }, channels: { telegram: { $include: "tg.json5" } } }';
  const files = {
    "a.json5": '{ list: [{ id: "a" }] }',
    "b.json5": '{ list: [{ id: "b" }] }',
    "tg.json5": '{ streamMode: "off" }',
  };
  const { stateDir, fix, text } = patient(main, files);
  await fix();
  expect([CONFIG, ...Object.keys(files)].map((name) => text(name))).toEqual([
    main,
    "{ entries: { a: {} } }",
    "{ entries: { b: {} } }",
    '{ streaming: { mode: "off" }, responsePrefix: "P" }',
  ]);
  expect(backupsIn(stateDir)).toHaveLength(3);
});

it("leaves an edit to the user if it would overrule a key in another file, and makes the others", async () => {
  const { fix, text } = patient(telegram({ $include: "tg.json5", dm: { policy: "open" }, streamMode: "off" }), {
    "tg.json5": { dmPolicy: "disabled" },
  });
  const { findings } = await fix();
  expect(JSON.parse(text())).toEqual(
    telegram({ $include: "tg.json5", dm: { policy: "open" }, streaming: { mode: "off" } }),
  );
  expect(findings.filter(({ fix: advice }) => advice.includes("by hand")).map(({ problem }) => problem)).toEqual([
    "channels.telegram.dm.policy has no effect beside channels.telegram.dmPolicy.",
  ]);
});

it("keeps the default agent when a later one has a number for its ID", async () => {
  const { fix, text } = patient({ agents: { list: [{ id: "home" }, { id: 7 }] } });
  await fix();
  expect(JSON.parse(text()).agents).toEqual({ entries: { 7: {}, home: { default: true } } });
});

it("writes through a link, and keeps the mode", async () => {
  const { stateDir, fix, text } = patient({ session: { idleMinutes: 5 } });
  const [link, real] = [join(stateDir, CONFIG), join(stateDir, "real.json5")];
  renameSync(link, real);
  symlinkSync(real, link);
  chmodSync(real, 0o640);
  await fix();
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  expect(JSON.parse(text()).session).toEqual({ reset: { mode: "idle", idleMinutes: 5 } });
});

it("changes nothing in a config that is invalid", async () => {
  const written = '{ session: { idleMinutes: "soon" } }';
  const { stateDir, fix, text } = patient(written);
  expect([(await fix()).fixed, text(), backupsIn(stateDir)]).toEqual([[], written, []]);
});

const EVERY_SPELLING = {
  env: { KEY: "k" },
  routing: { allowFrom: ["+1"], groupChat: { historyLimit: 3, mentionPatterns: ["mo"] } },
  messages: { queue: { mode: "queue", byChannel: { irc: "steer+backlog" } } },
  session: { idleMinutes: 9, resetByType: { dm: { mode: "daily" } } },
  agents: { defaults: { silentReplyRewrite: { group: true } }, list: [{ id: "b", name: "B" }, { id: "a" }] },
  bindings: [{ agentId: "a", match: { provider: "slack" } }],
  mcp: { servers: { s: { type: "http", disabled: true } } },
  channels: {
    imessage: { coalesceSameSenderDms: true },
    telegram: {
      requireMention: false,
      apiRoot: "http://localhost/bot1:a",
      streaming: false,
      streamMode: "block",
      groups: { "-1": { allow: true, toolsBySender: { 5: {} } }, "-2": {} },
      accounts: {
        a: { dm: { policy: "open", allowFrom: ["*"] }, draftChunk: { minChars: 1 }, blockStreamingCoalesce: {} },
      },
    },
  },
};

it("makes every migration and loses no comment, wherever comments and line breaks are", () => {
  const tokens = JSON.stringify(EVERY_SPELLING).match(/"[^"]*"|\w+|./g);
  const gap = fc.constantFrom("", "", "", " ", "\n", "\n\n  ", "\r\n", " // #\n", "/* # */", "\n/* #\n }, */\n");
  const goal = new Draft(EVERY_SPELLING);
  migrate(goal);
  const numbered = (text) => (text.match(/#\d+/g) ?? []).sort();
  fc.assert(
    fc.property(fc.array(gap, { minLength: tokens.length, maxLength: tokens.length }), (gaps) => {
      const written = tokens.map((token, index) => token + gaps[index].replace("#", `#${index}`)).join("");
      const file = join(directoryWith({ [CONFIG]: written }), CONFIG);
      const { texts, byHand } = planRepair(file, [], () => true);
      expect([byHand, JSON5.parse(texts.get(file)), numbered(texts.get(file))]).toEqual([
        [],
        goal.root,
        numbered(written),
      ]);
    }),
    { seed: 1, numRuns: 15, endOnFailure: true },
  );
});

it("leaves nothing to do in a long-running OpenClaw install's file", async () => {
  const { examine, fix } = patient(readFileSync("test/src/config/fixtures/openclaw.json5", "utf8"));
  const older = ({ findings }) => findings.filter(({ fix: advice }) => advice.includes("--fix"));
  expect(older(await examine()).length).toBeGreaterThan(3);
  await fix();
  expect(older(await examine())).toEqual([]);
});

it("leaves a file that it cannot take apart to the user", async () => {
  const written = "{ null: 1, session: { idleMinutes: 5 } }";
  const { fix, text } = patient(written);
  expect([(await fix()).findings.at(-1).fix, text()]).toEqual([expect.stringContaining("by hand"), written]);
});

it("migrates the value that counts of a key that is written twice, and keeps a string that spans lines", async () => {
  const { fix, text } = patient('{\n  env: {\n    A: "old",\n    A: "a\\\n    b",\n  },\n}');
  await fix();
  expect(JSON5.parse(text())).toEqual({ env: { vars: { A: "a    b" } } });
});
