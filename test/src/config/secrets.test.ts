import { execSync } from "node:child_process";
import { chmodSync, linkSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { listenerProblem, listenerSettings } from "../../../src/config/listener.ts";
import { loadConfig } from "../../../src/config/load.ts";
import { refuseLostFiles } from "../../../src/config/watch.ts";
import { directoryWith, parse } from "./support.ts";

const channels = new ChannelRegistry(BUILT_IN_CHANNELS);
const inFile = (id) => ({ source: "file", id });
const asToken = (token) => ({ gateway: { auth: { token } } });

function home(content, raw, provider = {}) {
  const secrets = { providers: { mine: { source: "file", path: "~/s", ...provider } }, defaults: { file: "mine" } };
  const dir = directoryWith({ s: content, "openclaw.json": { secrets, ...raw } });
  const file = join(dir, "s");
  chmodSync(file, 0o600);
  return { dir, file, load: (only) => loadConfig({ stateDirFlag: dir, env: { HOME: dir }, channels, only }) };
}

describe("a reference to a file", () => {
  it("resolves wherever a secret can stand, and the file is watched", () => {
    const account = { client_email: "a@b", private_key: "private" };
    const { dir, file, load } = home(
      { "a/b": { "~": ["gate"] }, hook: "hook", bot: "1:bot", key: "key", account },
      {
        ...asToken(inFile("/a~1b/~0/0")),
        hooks: { enabled: true, token: inFile("/hook") },
        models: { providers: { p: { apiKey: { ...inFile("/key"), provider: "mine" } } } },
        mcp: { servers: { s: { command: "x", env: { KEY: inFile("/key") } } } },
        channels: {
          telegram: { accounts: { a: { botToken: inFile("/bot") }, b: { tokenFile: "~/t" } } },
          googlechat: { serviceAccount: inFile("/account") },
        },
      },
    );
    const { config, gatewayFiles, secrets, watched, warnings } = load();
    expect(config).toMatchObject({
      hooks: { token: "hook" },
      models: { providers: { p: { apiKey: "key" } } },
      mcp: { servers: { s: { env: { KEY: "key" } } } },
      channels: {
        telegram: { accounts: { a: { botToken: "1:bot" } } },
        googlechat: { serviceAccount: JSON.stringify(account) },
      },
    });
    expect(warnings).toEqual([]);
    expect(secrets).toEqual(expect.arrayContaining(["gate", "hook", "1:bot", "key", "private"]));
    expect(listenerSettings(load("gateway")).auth.secret).toBe("gate");
    expect(watched).toContain(file);
    const guarded = ["openclaw.json", "chartroom.json5", ".env", "chartroom.env", "s", "t"];
    expect(gatewayFiles.secrets).toEqual(guarded.map((name) => join(dir, name)));
  });

  it.each(["tok", "\uFEFFtok\r\n", Buffer.from("\uFEFFtok\r\n", "utf16le")])("reads the single value %j", (content) => {
    expect(home(content, asToken(inFile("value")), { mode: "singleValue" }).load().config.gateway.auth.token).toBe(
      "tok",
    );
  });

  it("refuses a reload while the file is rewritten, but not one that takes a secret out of it", () => {
    const { file, load } = home({ a: "hunter2" }, asToken(inFile("/a")));
    const before = load();
    const reloadWith = (text) => () => (writeFileSync(file, text), refuseLostFiles(before, load()));
    expect(reloadWith("")).toThrow("is empty");
    expect(reloadWith('{"a": "hun')).toThrow("not a JSON object");
    expect(reloadWith("{}")).not.toThrow();
  });

  const replaced = (make) => (file) => (rmSync(file), make(file));
  it.each([
    ["does not exist", { spoil: rmSync }],
    ["chmod 600", { spoil: (file) => chmodSync(file, 0o640) }],
    ["hard link", { spoil: (file) => linkSync(file, `${String(file)}2`) }],
    ["symbolic link", { spoil: replaced((file) => symlinkSync("openclaw.json", file)) }],
    ["not a regular file", { spoil: replaced(mkdirSync) }],
    ["not a JSON object", { spoil: (file) => writeFileSync(file, "hunter2") }],
    ["maxBytes", { provider: { maxBytes: 3 } }],
    ['is "value"', { provider: { mode: "singleValue" } }],
    ["has no path", { provider: { path: 7 } }],
    ['source is not "file"', { provider: { source: "exec" } }],
    ["no secrets.providers.other", { token: { ...inFile("/a"), provider: "other" } }],
    ["not a JSON pointer", { token: inFile("hunter2") }],
    ['nothing at "/constructor"', { token: inFile("/constructor") }],
    ["is empty", { token: inFile("/blank") }],
    ["not text", { token: inFile("/block") }],
  ])("keeps the gateway from starting, and says: %s", (cause, { spoil, provider, token = inFile("/a") }) => {
    const { file, load } = home({ a: "hunter2", blank: " ", block: { a: "hunter2" } }, asToken(token), provider);
    spoil?.(file);
    const loaded = load();
    expect(listenerProblem(loaded)).toContain(cause);
    expect(loaded.warnings.join()).not.toContain("hunter2");
  });
});

it.each([7, { providers: [] }, { providers: { a: 1 }, defaults: { file: 2 } }])("loads with secrets: %j", (secrets) => {
  expect(parse({ secrets }).warnings[0]).toMatch(/^secrets.* is ignored/);
});

describe("a secret that only OpenClaw can reach", () => {
  const stored = { source: "store", provider: "default", id: "GATE" };

  it.each([{ token: stored }, { password: stored }, { mode: "password", password: stored, token: "unused" }])(
    "leaves the gateway behind a token of its own: %j",
    (auth) => {
      const loaded = { ...parse({ gateway: { bind: "lan", auth } }), stateDir: directoryWith() };
      expect(listenerSettings(loaded).auth).toEqual({
        mode: "token",
        secret: expect.stringMatching(/^.{43}$/),
        generated: true,
      });
      expect(loaded.warnings).toEqual([expect.stringMatching(/chartroom migrate.*generated token/)]);
      expect(listenerSettings(parse({ gateway: { auth } }, { GATE: "set" })).auth.secret).toBe("set");
    },
  );

  it("shows no command that holds a secret", () => {
    const vault = { source: "exec", command: "/bin/bw", args: ["get", "--session", "hunter2"] };
    const { warnings } = parse({
      secrets: { providers: { vault } },
      ...asToken({ source: "exec", provider: "vault", id: "a" }),
    });
    expect(warnings).toEqual([expect.stringContaining("look it up where secrets.providers.vault points")]);
  });

  it("comes with a command that works, and a variable for its result", () => {
    const vault = { source: "exec", command: "/bin/sh", args: ["-c", 'cat; echo " $0"', "it's ${PIN}"] };
    const raw = { secrets: { providers: { vault } }, ...asToken({ source: "exec", provider: "vault", id: "a/B#c" }) };
    const [warning] = parse(raw, { PIN: "hunter2" }).warnings;
    const [, command, variable] = /`(.*)`.* as (\w+)=/.exec(warning);
    expect(warning).not.toContain("hunter2");
    expect(execSync(command, { env: { PATH: process.env.PATH, PIN: "1 2" }, encoding: "utf8" })).toBe(
      `{"protocolVersion":1,"provider":"vault","ids":["a/B#c"]} it's 1 2\n`,
    );
    expect(parse(raw, { [variable]: "result" }).config.gateway.auth.token).toBe("result");
  });
});
