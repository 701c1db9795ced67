import { DEFAULT_CONNECTION_CONFIG } from "baileys";
import { expect, onTestFinished, test, vi } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { BOT, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { scratchDir } from "../../support/scratch.ts";
import { failureOf, started } from "../account.ts";
import { online, refusal } from "../online.ts";

const BUNDLED = DEFAULT_CONNECTION_CONFIG.version[2];
const CURRENT = BUNDLED + 1000;
const announced = ({ logins }) => logins.map(({ userAgent }) => userAgent.appVersion.tertiary);
const startWith = async (fields) => Object.assign(await startWhatsApp(), fields);
const unavailable = (response) => response.writeHead(503).end();

function login({ settings: { socketUrl } }, showCode) {
  const account = { accountId: "default", stateDir: scratchDir(), env: {}, settings: { socketUrl } };
  return whatsapp.login({ ...account, log: { debug() {} } }, { force: false, showCode });
}

test("the current version is fetched once, and again when WhatsApp has retired it", async () => {
  const { peer, gateway, connect } = await online(whatsapp, startWith({ revision: CURRENT }));
  await failureOf(gateway.stop());
  peer.revision++;
  expect(await failureOf(connect())).toMatchObject(refusal("transient", `retired version 2.3000.${CURRENT}`));
  const { warnings } = await connect();
  expect([announced(peer), peer.versionRequests, warnings.size]).toEqual([[CURRENT, CURRENT, CURRENT + 1], 2, 0]);
});

test.each([
  ["it answered 503", unavailable],
  ["its script names none", (response) => response.end("<html>")],
  ["no usable answer", (response) => response.destroy()],
])("the bundled version stands in, with a warning, until the next connection: %s", async (words, fault) => {
  const { peer, gateway, connect } = await online(whatsapp, startWith({ versionFaults: [fault] }));
  expect(gateway.warnings.get("version")).toMatch(new RegExp(`${words}.*2.3000.${BUNDLED} is announced`));
  await failureOf(gateway.stop());
  await connect();
  expect(announced(peer)).toEqual([BUNDLED, peer.revision]);
});

test("a host that never answers holds the connection up for five seconds", async () => {
  const timeUp = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(timeUp.signal);
  onTestFinished(() => timeout.mockRestore());
  const { peer } = await online(whatsapp, startWith({ versionFaults: [() => timeUp.abort()] }));
  expect([timeout.mock.calls[0], announced(peer)]).toEqual([[5000], [BUNDLED]]);
});

test.each([
  [{}, "update Baileys, or set webVersion"],
  [{ webVersion: [2, 3000, 7] }, "remove webVersion"],
])("with %j and no newer version to be had, a rejection says: %s", async (settings, words) => {
  const peer = startWith({ revision: CURRENT, versionFaults: [unavailable, unavailable] });
  expect(await failureOf(online(whatsapp, peer, settings))).toMatchObject(refusal("auth", words));
});

test.each([
  [[], [CURRENT, CURRENT]],
  [[unavailable], [BUNDLED, CURRENT, CURRENT]],
])("a login links with the current version, also if it is had only at the second try", async (versionFaults, all) => {
  const peer = await started(startWith({ revision: CURRENT, versionFaults }));
  expect(await login(peer, peer.scan)).toBe(BOT.number);
  expect(announced(peer)).toEqual(all);
});

test("a login with the bundled version warns beside its code, and when it fails", async () => {
  const peer = await started(startWith({ versionFaults: [unavailable] }));
  const showCode = vi.fn(peer.disconnect);
  await expect(login(peer, showCode)).rejects.toThrow(/No phone was linked.*set webVersion/);
  expect(showCode).toHaveBeenCalledWith(expect.any(String), expect.stringContaining("set webVersion"));
});
