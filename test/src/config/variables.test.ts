import { expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { Account } from "../../../src/config/accounts.ts";
import { findProvider } from "../../../src/agent/models/providers.ts";
import { listenerProblem } from "../../../src/config/listener.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { parse, problemsOf, telegram } from "./support.ts";

const channels = new ChannelRegistry(BUILT_IN_CHANNELS);
const reference = (id, source = "env") => ({ source, provider: "default", id });

it.each([
  ["${H}/v1", "x/v1"],
  ["$${H}", "${H}"],
  ["${h}", "${h}"],
  ["${H}${H}", "xx"],
  ["${NESTED}", "${H} $&"],
])("reads %s as %s", (responsePrefix, expected) => {
  const { config, warnings } = parse({ messages: { responsePrefix } }, { H: "x", h: "y", NESTED: "${H} $&" });
  expect([config.messages.responsePrefix, warnings]).toEqual([expected, []]);
});

it.each([{}, { GONE: "" }])("keeps an unresolved reference in plain text, and warns (%j)", (env) => {
  const { config, warnings } = parse({ messages: { responsePrefix: "[${GONE}]" } }, env);
  expect(config.messages.responsePrefix).toBe("[${GONE}]");
  expect(warnings).toEqual(["messages.responsePrefix: the variable GONE is not set"]);
});

it.each(["${GONE}", "12:${GONE}", reference("GONE")])("empties the unresolved credential %j", (botToken) => {
  const { config, warnings } = parse(telegram({ botToken: "root-token", accounts: { default: { botToken } } }));
  expect(new Account(config, "telegram", "default").merged().botToken).toBe("");
  expect(warnings).toEqual([expect.stringMatching(/^channels.telegram.accounts.default.botToken: .*GONE/)]);
});

it("lets an unresolved endpoint stop its own channel only", () => {
  expect(parse(telegram({ apiRoot: "${ROOT}" })).warnings).toEqual([expect.stringContaining("ROOT is not set")]);
});

it("names the variable behind a value that is refused", () => {
  expect(problemsOf(telegram({ dmPolicy: "${POLICY}" }))).toEqual([expect.stringContaining("POLICY is not set")]);
  expect(problemsOf({ tools: { deny: ["${TOOL}"] } })).toEqual([expect.stringContaining("would deny nothing")]);
});

it("collects every credential, and nothing else", () => {
  const { config, secrets } = parse(
    {
      gateway: { auth: { token: reference("GATE") } },
      models: { providers: { p: { baseUrl: "${URL}", headers: { Authorization: "Key ${PART}" } } } },
      mcp: { servers: { s: { env: { PORT: 8080, PIN: "${PIN}" }, headers: { Authorization: "Bearer abc" } } } },
      ...telegram({ accounts: { a: { botToken: "1:bot" } } }),
    },
    { GATE: "gate", PART: "part", PIN: "pin", URL: "http://localhost", OPENAI_API_KEY: "sk-1" },
  );
  expect(config.mcp.servers.s.env).toEqual({ PORT: "8080", PIN: "pin" });
  expect(secrets.toSorted()).toEqual(["1:bot", "Bearer abc", "Key part", "abc", "gate", "part", "pin", "sk-1"]);
});

it("never prints a credential", () => {
  const problems = problemsOf({ gateway: { auth: { password: 31337, token: ["hunter2"] } } });
  const { warnings } = parse(telegram({ botTokn: "hunter2", botToken: reference("hunter2") }));
  expect([problems.length, warnings.length]).toEqual([2, 2]);
  expect([...problems, ...warnings].join()).not.toMatch(/hunter2|31337/);
});

it("leaves a variable of the config unset if it needs a missing one", () => {
  expect(parse({ env: { vars: { A: "${B}!", C: "${GONE}" } } }, { B: "b" }).env).toEqual({ A: "b!", B: "b" });
});

const MISWRITTEN = [
  "${env.MY_HOST}",
  "${env:MY_HOST}",
  "${my_host}",
  "{{MY_HOST}}",
  "${MY_HOST:-hunter2}",
  "%MY_HOST%",
];
const BLAME = "is not how a variable is written (write ${MY_HOST}";

it.each([...MISWRITTEN, "$MY_HOST", "${MY_HOST"])("blames the syntax of %s, and not the field's format", (written) => {
  const env = { MY_HOST: "http://localhost" };
  for (const raw of [telegram({ apiRoot: written }), { logging: { level: written } }, { gateway: { port: written } }])
    expect(problemsOf(raw, env)).toEqual([expect.stringContaining(BLAME)]);
  expect(problemsOf(telegram({ apiRoot: written }), env).join()).not.toContain("URL");

  const { config, warnings } = parse(
    { models: { providers: { p: { baseUrl: written } } }, tools: { deny: [written] } },
    env,
  );
  expect(findProvider(config, env, "p").message).toContain(BLAME);
  expect(warnings.filter((warning) => warning.includes(BLAME))).toHaveLength(2);
});

it.each(MISWRITTEN.map((form) => form.replace("HOST", "TOKEN").replace("host", "token")))(
  "never takes %s for a token",
  (token) => {
    const hooks = { enabled: true, token };
    const parsed = parse({ gateway: { auth: { token } }, hooks });
    expect(listenerProblem(parsed)).toContain(BLAME.replace("HOST", "TOKEN"));
    expect(parsed.config.hooks).toBeUndefined();
    expect(parsed.warnings.join()).not.toContain("hunter2");
    expect(listenerProblem(parse({}, { CHARTROOM_GATEWAY_TOKEN: token }))).toContain("cannot serve");
  },
);

it("reads $NAME as a credential's variable, as OpenClaw does", () => {
  const raw = { gateway: { auth: { token: "$MY_TOKEN" } } };
  expect(parse(raw, { MY_TOKEN: "t" }).config.gateway.auth.token).toBe("t");
  expect(listenerProblem(parse(raw))).toContain("MY_TOKEN is not set");
});

it("keeps passwords, templates and shell text that only look like references", () => {
  const server = { command: "sh", args: ["-c", "run ${DIR:-.} $HOME"], env: { FORMAT: "{{line}}" } };
  const hooks = { enabled: true, token: "$ECRET42" };
  const { config, warnings } = parse({
    gateway: { auth: { password: "a$BC_D{e" } },
    hooks,
    mcp: { servers: { server } },
  });
  expect(config).toMatchObject({ gateway: { auth: { password: "a$BC_D{e" } }, hooks, mcp: { servers: { server } } });
  expect(warnings).toEqual([
    expect.stringMatching(/FORMAT: .*plain text/),
    expect.stringMatching(/^hooks.token: .*plain text/),
  ]);
  expect(warnings.join()).not.toContain("ECRET42");
});

it.each(["$ECRET1", "$SECRET", "$UPER_SECRET", "$HOME", "a{{b}}", "{{my_dog}}", "x${my_token}", "${horse-staple}"])(
  "keeps the password %s, and warns without showing it",
  (password) => {
    const raw = {
      gateway: { auth: { password } },
      hooks: { enabled: true, token: password },
      channels: { irc: { password }, telegram: { webhookSecret: password } },
    };
    const { config, warnings, secrets } = parseConfig(raw, { channels, env: { HOME: "/home/a" } });
    expect(config).toMatchObject(raw);
    expect(secrets).toContain(password);
    const doubts = warnings.filter((warning) => warning.includes("plain text"));
    expect(doubts).toHaveLength(4);
    expect(doubts.join()).not.toMatch(/ECRET|HOME|\{b|dog|my_token|horse/);
    expect(listenerProblem(parse({}, { CHARTROOM_GATEWAY_PASSWORD: password }))).toBeUndefined();
  },
);

it.each(["${env.LOCAL_KEY}", "$LOCAL_KEY"])("still sends %s to a server that may want no key", (apiKey) => {
  const { config, warnings } = parse({ models: { providers: { local: { apiKey } } } });
  expect(config.models.providers.local.apiKey).toBe(apiKey);
  expect(warnings).toEqual([expect.stringMatching(/LOCAL_KEY.*plain text/)]);
});
