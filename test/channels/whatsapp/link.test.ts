import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { ANA, BOT, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { scratchDir } from "../../support/scratch.ts";
import { failureOf, open, started } from "../account.ts";
import { online, refusal } from "../online.ts";

const log = { debug() {}, info() {}, warn() {} };
const login = (context, request) =>
  whatsapp.login({ accountId: "default", stateDir: scratchDir(), env: {}, log, ...context }, request);
const credentials = ({ authDir }) => readFileSync(join(authDir, "creds.json"), "utf8");

test("a scanned code links the account, in a private folder from which it can then connect", async () => {
  const peer = await started(startWhatsApp());
  const settings = { socketUrl: peer.settings.socketUrl };
  const context = { accountId: "biz", stateDir: scratchDir() };
  expect(await login({ ...context, settings }, { force: false, showCode: peer.scan })).toBe(BOT.number);

  const folder = join(context.stateDir, "credentials/whatsapp/biz");
  expect([folder, join(folder, "creds.json")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  const { connect, send } = await open(whatsapp, settings, {}, context);
  await connect();
  await send(ANA.number, "linked");
  expect(peer.texts()).toEqual(["linked"]);
});

test("a link is replaced only with force, and only once the new one stands", async () => {
  const peer = await started(startWhatsApp());
  const { settings, authDir } = peer;
  for (const name of ["notes.txt", "session-old.json"]) writeFileSync(join(authDir, name), "{}");
  const before = credentials(peer);
  await expect(login({ settings }, { force: false })).rejects.toThrow("Add --force");
  await expect(login({ settings }, { force: true, showCode: peer.disconnect })).rejects.toThrow("No phone was linked");
  expect(credentials(peer)).toBe(before);

  await login({ settings }, { force: true, showCode: peer.scan });
  expect(credentials(peer)).not.toBe(before);
  expect(readdirSync(authDir).filter((name) => /notes|old/.test(name))).toEqual(["notes.txt"]);
});

test("an account that is not linked names its login command, and connects to nothing", async () => {
  const peer = await started(startWhatsApp());
  const context = { accountId: "biz", stateDir: scratchDir() };
  const { connect } = await open(whatsapp, { socketUrl: peer.settings.socketUrl }, {}, context);
  expect(await failureOf(connect())).toMatchObject(
    refusal("auth", '"chartroom channels login whatsapp --account biz"'),
  );
  expect(peer.logins).toEqual([]);
});

test("damaged credentials are reported without being quoted or overwritten", async () => {
  const peer = await startWhatsApp();
  writeFileSync(join(peer.authDir, "creds.json"), '{"noiseKey": private');
  const error = await failureOf(online(whatsapp, peer));
  expect(error).toMatchObject(refusal("auth", "(it is not valid JSON). Log in again with --force"));
  expect(credentials(peer)).toBe('{"noiseKey": private');
});

test.each([
  [401, refusal("auth", "login whatsapp --force")],
  [403, refusal("auth", "banned")],
  [405, refusal("auth", "set webVersion")],
  [440, refusal("auth", "Another program")],
  [515, refusal("transient", "515")],
])("a stream that ends with %i is explained", async (code, expected) => {
  const { peer, gateway } = await online(whatsapp, startWhatsApp());
  peer.endStream(code);
  expect(await failureOf(gateway.ended)).toMatchObject(expected);
});

test("a frame that cannot be decrypted ends the connection and not the process", async () => {
  const { peer, gateway } = await online(whatsapp, startWhatsApp());
  peer.sendBytes(Buffer.concat([Buffer.from([0, 0, 32]), Buffer.alloc(32)]));
  await expect(gateway.ended).rejects.toThrow("authenticate");
});

test("it announces the configured version, and does not show as online for a send", async () => {
  const { peer, send } = await online(whatsapp, startWhatsApp(), { webVersion: [2, 3001, 2_000_000_007] });
  await send(ANA.number, "hello");
  expect(peer.logins[0].userAgent.appVersion).toMatchObject({ primary: 2, secondary: 3001, tertiary: 2_000_000_007 });
  expect(peer.versionRequests).toBe(0);
  expect(peer.nodes.filter(({ tag, attrs }) => tag === "presence" && attrs.type === "available")).toEqual([]);
});
