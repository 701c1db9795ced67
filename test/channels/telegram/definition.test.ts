import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { telegram } from "../../../channels/telegram/definition.ts";
import { startTelegram } from "../../support/fake-telegram.ts";
import { failureOf, openAccount, plain, signal } from "./harness.ts";

function fileWith(content) {
  const folder = mkdtempSync(join(tmpdir(), "chartroom-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "token"), content);
  return join(folder, "token");
}

async function tokenUsed(settings, env = {}) {
  const api = await startTelegram();
  onTestFinished(api.close);
  const { adapter, warnings } = await openAccount({ apiRoot: `${api.url}/`, ...settings }, { env });
  await failureOf(adapter.typing({ to: "11", signal }));
  return [api.calls[0].token, ...warnings];
}

test("the token comes from tokenFile, else botToken, else the environment", async () => {
  const env = { TELEGRAM_BOT_TOKEN: "3:env" };
  const both = { tokenFile: fileWith("1:file"), botToken: "2:config" };
  expect(await tokenUsed(both, env)).toEqual(["1:file", expect.stringContaining("tokenFile is used")]);
  expect(await tokenUsed({ botToken: "2:config" }, env)).toEqual(["2:config"]);
  expect(await tokenUsed({}, env)).toEqual(["3:env"]);
});

test("a token file may have a byte order mark and a Windows line ending", async () => {
  expect(await tokenUsed({ tokenFile: fileWith("\uFEFF1:file\r\n") })).toEqual(["1:file"]);
});

test.each([
  ["no token", () => ({}), /botToken or tokenFile/],
  ["a missing file", () => ({ tokenFile: `${fileWith("")}-missing` }), /token-missing.*ENOENT/],
  ["an empty file", () => ({ tokenFile: fileWith("\n") }), /tokenFile .* does not hold/],
  ["more than the token", () => ({ botToken: "TOKEN=1:private" }), /^botToken does not hold(?!.*private)/],
])("%s is an auth error that names the cause", async (_, settings, cause) => {
  expect(await failureOf(openAccount(settings()))).toMatchObject({
    failure: "auth",
    message: expect.stringMatching(cause),
  });
});

test("a botToken whose variable is unset does not fall back to another bot's token", async () => {
  const error = await failureOf(openAccount({ botToken: "" }, { env: { TELEGRAM_BOT_TOKEN: "3:env" } }));
  expect(error).toMatchObject({ failure: "auth", message: expect.stringContaining("environment variable") });
});

test("the environment alone can configure the channel", () => {
  const tokens = ["1:a", " ", undefined];
  expect(tokens.map((token) => telegram.configuredBy({ TELEGRAM_BOT_TOKEN: token }))).toEqual([true, false, false]);
});

test.each([
  ["apiRoot", "api.telegram.org"],
  ["webhookUrl", "ftp://bot.example"],
  ["webhookPath", "hook"],
  ["webhookPort", 70_000],
])("%s cannot be %j", (key, value) => {
  expect(telegram.settings.safeParse({ [key]: value }).error.issues).toMatchObject([{ path: [key] }]);
});

test.each([
  ["55", { to: "55" }],
  [" user:55 ", { to: "55" }],
  ["channel:@news", { to: "@news" }],
  ["-10077:topic:3", { to: "-10077", threadId: "3" }],
  ["group:-10077:topic:1", { to: "-10077", threadId: "1" }],
])("the target %j", (target, destination) => {
  expect(telegram.parseTarget(target)).toEqual(destination);
});

test.each(["", "ana", "@", "55:topic:", "55:topic:x", "55 66", "+15550001"])("%j is no target", (target) => {
  expect(() => telegram.parseTarget(target)).toThrow("<chatId>:topic:<id>");
});

test("a chunk is measured as it is sent", () => {
  expect(telegram.measure(plain("a<😀"))).toBe(4);
  expect(telegram.measure({ text: "a<", spans: [{ type: "bold", start: 0, end: 2 }] })).toBe("<b>a&lt;</b>".length);
});
