import { expect, it } from "vitest";
import { Account } from "../../../src/config/accounts.ts";
import { parse, problemsOf, telegram } from "./support.ts";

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

it("leaves a credential unavailable if its source is not the environment", () => {
  const { config, warnings } = parse({ models: { providers: { p: { apiKey: reference("/key", "file") } } } });
  expect(config.models.providers.p.apiKey).toBe("");
  expect(warnings).toEqual([expect.stringContaining('only references with source "env"')]);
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
