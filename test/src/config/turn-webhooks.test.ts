import { describe, expect, it } from "vitest";
import { loadManuals } from "../../../channels/built-in.ts";
import { ChannelRegistry, PLATFORMS } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { configWarnings } from "../../../src/warnings.ts";
import { scratchDir } from "../../support/scratch.ts";
import { createTestChannel } from "../../support/test-channel.ts";

const ON = { enabled: true, token: "a-token-for-webhooks" };
const channels = new ChannelRegistry([createTestChannel("line").definition]);
const parse = (hooks, more = {}, env = {}) =>
  parseConfig({ hooks, channels: { line: {} }, ...more }, { channels, env });

describe("the block hooks", () => {
  it.each([
    ["hooks", "yes"],
    ["hooks.enabled", { ...ON, enabled: "true" }],
    ["hooks.token", { enabled: true }],
    ["hooks.token", { ...ON, token: " " }],
    ["hooks.token", { ...ON, token: 12_345 }],
    ["hooks.token", { ...ON, token: "${UNSET}" }],
    ["hooks.token", { ...ON, token: { source: "env", id: "UNSET" } }],
    ...["/", "", "/api", "/api/hooks", "/ws", "/main.js", "/a/../b", "/a?b", "/line", "/${UNSET}"].map((path) => [
      "hooks.path",
      { ...ON, path },
    ]),
    ["hooks.allowedAgentIds", { ...ON, allowedAgentIds: "main" }],
    ["hooks.allowedAgentIds[0]", { ...ON, allowedAgentIds: ["${UNSET}"] }],
    ["hooks.allowedAgentIDs", { ...ON, allowedAgentIDs: ["main"] }],
    ["hooks.agents", { ...ON, agents: ["main"] }],
    ["hooks.allowedSessionKeyPrefixes", { ...ON, allowedSessionKeyPrefixes: "hook:" }],
    ["hooks.defaultSessionKey", { ...ON, defaultSessionKey: "main", allowedSessionKeyPrefixes: ["hook:"] }],
  ])("with a mistake in %s loads, and leaves the endpoints off: %j", (key, hooks) => {
    const { config, warnings } = parse(hooks);
    expect(config.hooks).toBeUndefined();
    expect(warnings.map((warning) => warning.split(": ")[0])).toEqual([key]);
    expect(warnings[0]).toContain("are off");
  });

  it("has its token masked, whether it is in force or not", () => {
    expect(parse({ ...ON, path: "/" }).secrets).toEqual([ON.token]);
    const parsed = parse({ ...ON, token: "${HOOKS}" }, {}, { HOOKS: "from-a-variable" });
    expect(parsed).toMatchObject({ config: { hooks: { token: "from-a-variable" } }, secrets: ["from-a-variable"] });
  });

  it("says what is lost with each key that it does not honour, and stays on", () => {
    const lost = {
      mappings: [{}],
      presets: ["gmail"],
      gmail: { account: "a" },
      transformsDir: "x",
      internal: { enabled: true },
    };
    const { config, warnings } = parse({ ...ON, ...lost, note: "mine", allowedAgentIds: ["*", "gone"] });
    expect(config.hooks.enabled).toBe(true);
    expect(warnings).toEqual([
      "hooks.allowedAgentIds[1]: names no agent, so it allows nothing",
      expect.stringMatching(/^hooks.mappings, hooks.transformsDir: .* 404/),
      expect.stringMatching(/^hooks.presets, hooks.gmail: no mailbox/),
      expect.stringMatching(/^hooks.internal: no HOOK.md/),
      "These keys are ignored: hooks.note",
    ]);
    expect(parse({ internal: lost.internal }).warnings).toEqual([expect.stringContaining("HOOK.md")]);
  });

  it("warns of a token that is also the gateway's", () => {
    const warningsOf = (...rest) => configWarnings({ ...parse(ON, ...rest), stateDir: scratchDir() }, {}, () => []);
    const shared = [expect.stringContaining("hooks.token: is also the gateway's")];
    expect(warningsOf({ gateway: { auth: { password: ON.token } } })).toEqual(shared);
    expect(warningsOf({}, { CHARTROOM_GATEWAY_TOKEN: ON.token })).toEqual(shared);
    expect(warningsOf()).toEqual([]);
  });

  it("knows where each built-in channel on the gateway's port has its webhook", async () => {
    const served = (await loadManuals()).filter(({ keys }) => keys.webhookPath && !keys.webhookPort);
    const paths = served.map(({ id, keys }) => [id, keys.webhookPath[1].replaceAll("`", "")]);
    const known = [...PLATFORMS].flatMap(([id, { webhookPath }]) => (webhookPath ? [[id, webhookPath]] : []));
    expect(Object.fromEntries(paths)).toEqual(Object.fromEntries(known));
  });
});
