import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { listenerSettings } from "../../../src/config/listener.ts";
import { UserError } from "../../../src/errors.ts";
import { directoryWith, load, parse } from "./support.ts";

const loaded = (gateway, env = {}) => ({ ...parse({ gateway }, env), stateDir: directoryWith() });
const none = { mode: "none" };

it("makes a private token on the first start, which later starts and clients find", () => {
  const dir = join(directoryWith(), "state");
  expect(() => listenerSettings(load(dir), undefined, { createToken: false })).toThrow("start the gateway");
  expect(existsSync(dir)).toBe(false);

  const first = listenerSettings(load(dir));
  expect(first).toEqual({
    host: "127.0.0.1",
    port: 18789,
    auth: { mode: "token", secret: expect.stringMatching(/^[\w-]{43}$/), generated: true },
  });
  expect(readdirSync(dir)).toEqual(["gateway.token"]);
  expect(statSync(join(dir, "gateway.token")).mode & 0o777).toBe(0o600);
  expect(listenerSettings(load(dir))).toEqual(first);
  expect(listenerSettings(load(dir), undefined, { createToken: false })).toEqual(first);
});

it("never takes an empty token file for a token", () => {
  expect(() => listenerSettings(load(directoryWith({ "gateway.token": "\n" })))).toThrow("is empty");
});

it("takes the port from the flag, then the variable, then the file", () => {
  const both = loaded({ port: 3 }, { CHARTROOM_GATEWAY_PORT: "2" });
  const settings = [listenerSettings(both, 0), listenerSettings(both), listenerSettings(loaded({ port: 3 }))];
  expect(settings.map(({ port }) => port)).toEqual([0, 2, 3]);
});

it.each([
  [{ bind: "lan" }, "0.0.0.0"],
  [{ bind: "auto", auth: none }, "127.0.0.1"],
  [{ bind: "tailnet", auth: none }, "127.0.0.1"],
  [{ bind: "custom", customBindHost: "::1", auth: none }, "::1"],
  [{ bind: "custom", customBindHost: "127.0.0.2", auth: none }, "127.0.0.2"],
])("binds %j to %s", (gateway, host) => {
  expect(listenerSettings(loaded(gateway)).host).toBe(host);
});

it.each([
  [{ token: "file" }, { CHARTROOM_GATEWAY_TOKEN: "env" }, "token", "file"],
  [{}, { CHARTROOM_GATEWAY_TOKEN: "env", CHARTROOM_GATEWAY_PASSWORD: "" }, "token", "env"],
  [{}, { CHARTROOM_GATEWAY_PASSWORD: "env" }, "password", "env"],
  [{ mode: "password", token: "t", password: "p" }, {}, "password", "p"],
])("authenticates with %j and %j", (auth, env, mode, secret) => {
  expect(listenerSettings(loaded({ auth }, env)).auth).toEqual({ mode, secret, generated: false });
});

it.each([
  [{ bind: "lan", auth: none }, {}, "only on loopback"],
  [{ bind: "custom", customBindHost: "127.0.0.1.example.org", auth: none }, {}, "only on loopback"],
  [{ bind: "custom" }, {}, "customBindHost must be set"],
  [{ auth: { token: "t" } }, { CHARTROOM_GATEWAY_PASSWORD: "p" }, "set gateway.auth.mode"],
  [{ auth: { mode: "password" } }, {}, "CHARTROOM_GATEWAY_PASSWORD must be set"],
  [
    { auth: { token: "${GONE}" } },
    { CHARTROOM_GATEWAY_TOKEN: "env" },
    "gateway.auth.token: the variable GONE is not set",
  ],
  [{ auth: { password: " " } }, {}, "gateway.auth.password is empty"],
  [{}, { CHARTROOM_GATEWAY_TOKEN: "${GONE}" }, "CHARTROOM_GATEWAY_TOKEN is empty or refers"],
  [{}, { CHARTROOM_GATEWAY_PORT: "80x" }, "CHARTROOM_GATEWAY_PORT must be"],
])("refuses %j with %j", (gateway, env, why) => {
  const attempt = () => listenerSettings(loaded(gateway, env));
  expect(attempt).toThrow(UserError);
  expect(attempt).toThrow(why);
});
