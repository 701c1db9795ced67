import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { ChannelRegistry } from "../../channels/registry.ts";
import { agentIds } from "../../src/config/agents.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { Gateway } from "../../src/gateway.ts";
import { createLog } from "../../src/log.ts";
import { agentDatabaseFile, AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import { sharedDatabaseFile, SharedStore } from "../../storage/shared/store.ts";
import { dm, inRoom } from "./messages.ts";
import { createScriptedModel } from "./scripted-model.ts";
import { createTestChannel } from "./test-channel.ts";
import { createVirtualClock } from "./virtual-clock.ts";

export const OPEN = { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open" };
/** `OPEN` makes guests of all senders, who in most tests stand for anyone. A test of guests gives `guests: {}`. */
export const TRUSTED_GUESTS = {
  messageOtherChats: true,
  sendFrom: ["."],
  sendUrls: true,
  raiseLimits: true,
  showDetails: true,
};

/** The bytes of a new database, once its migrations have run. */
function migrated(open) {
  const dir = mkdtempSync(join(tmpdir(), "chartroom-empty-"));
  const { db } = open(dir);
  db.close();
  const bytes = readFileSync(db.file);
  rmSync(dir, { recursive: true });
  return bytes;
}

const EMPTY_SHARED = migrated((dir) => new SharedStore(dir));
const EMPTY_AGENT = migrated((dir) => new AgentStore(dir, "main"));

/** Writes the databases that a first start would create, which spares each test their migrations. */
function createDatabases(stateDir, config) {
  writeFileSync(sharedDatabaseFile(stateDir), EMPTY_SHARED, { mode: 0o600 });
  for (const agentId of agentIds(config)) {
    const file = agentDatabaseFile(stateDir, agentId);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, EMPTY_AGENT, { mode: 0o600 });
  }
}

/**
 * The real gateway and SQLite, between in-memory channels and a scripted model, on a virtual clock.
 * Each channel in `config.channels` gets a test adapter; with none, there is an open one called `test`.
 * `options` go to the gateway, and `models` are an agent's model and its fallbacks.
 */
export async function startGateway(
  config = {},
  { models = [createScriptedModel()], channels: given = [], ...options } = {},
) {
  const stateDir = mkdtempSync(join(tmpdir(), "chartroom-test-"));
  const blocks = config.channels ?? { test: OPEN };
  const ids = Object.keys(blocks).filter((id) => id !== "defaults");
  const channels = Object.fromEntries(
    ids.map((id) => [id, given.find((channel) => channel.id === id) ?? createTestChannel(id)]),
  );
  const clock = createVirtualClock();
  const logs = [];
  const log = createLog({ level: "debug", secrets: [], destination: { write: (line) => logs.push(JSON.parse(line)) } });

  const definitions = Object.values(channels).map((channel) => channel.definition);
  const parse = (raw) =>
    parseConfig({ channels: blocks, guests: TRUSTED_GUESTS, ...raw }, { channels: new ChannelRegistry(definitions) })
      .config;

  async function boot(parsed) {
    const runtime = { candidates: () => models, resolve: (ref) => models.find(({ id }) => ref.endsWith(`/${id}`)) };
    harness.gateway = new Gateway({
      config: parsed,
      stateDir,
      env: {},
      channels: definitions,
      runtime,
      clock,
      log,
      ...options,
    });
    await harness.gateway.start();
    await clock.settle();
  }

  const harness = {
    stateDir,
    clock,
    logs,
    channels,
    channel: channels[ids[0]],
    model: models[0],
    gateway: undefined,
    settle: clock.settle,
    advance: clock.advance,

    /** Delivers a message, waits for its acknowledgement, and lets all that follows happen. Returns the message. */
    async receive(message) {
      await channels[message.channel].link(message.accountId).receive([message]);
      await clock.settle();
      return message;
    },
    dm: (text, { from = "1", ...fields } = {}) => harness.receive(dm(from, text, { channel: ids[0], ...fields })),
    inRoom: (text, { room = "room", from = "1", mention = false, ...fields } = {}) =>
      harness.receive(inRoom(room, from, text, { channel: ids[0], mentions: { bot: mention }, ...fields })),

    store: (agentId = "main") => harness.gateway.stores.agent(agentId),
    state: (key = "agent:main:main") => harness.store(key.split(":")[1]).sessions.get(key)?.state,
    transcript: (key = "agent:main:main") =>
      harness
        .store(key.split(":")[1])
        .transcript.from(key, 0)
        .map(({ entry }) => entry),

    /** The stored copy of a delivered message. */
    stored(message, agentId = "main") {
      const row = harness
        .store(agentId)
        .db.get("SELECT id FROM messages WHERE platform_id = ? ORDER BY id", message.id);
      return row && harness.store(agentId).messages.get(row.id);
    },
    fate: (message, agentId) => harness.stored(message, agentId)?.fate,
    verdict: (message, agentId) => harness.stored(message, agentId).timeline.at(-1),
    /** Every message's fate, in order of arrival within each agent. */
    fates: () =>
      storedAgentIds(stateDir).flatMap((id) =>
        harness
          .store(id)
          .db.all("SELECT fate FROM messages ORDER BY id")
          .map(({ fate }) => fate),
      ),

    async reload(raw) {
      harness.gateway.reload(parse(raw), {});
      await clock.settle();
    },

    /** Ends the gateway with no draining, and starts another on the same state. `meanwhile` runs while none is up. */
    async restart({ config: next = config, meanwhile } = {}) {
      await harness.gateway.close();
      await meanwhile?.();
      await boot(parse(next));
    },
  };

  onTestFinished(async () => {
    await harness.gateway?.close();
    rmSync(stateDir, { recursive: true, force: true });
  });
  const parsed = parse(config);
  createDatabases(stateDir, parsed);
  await boot(parsed);
  return harness;
}
