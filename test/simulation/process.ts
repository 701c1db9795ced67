import { Sqlite } from "../../storage/sqlite.ts";
import { ChannelRegistry } from "../../channels/registry.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { sendSignal } from "../../src/decisions/session.ts";
import { Gateway } from "../../src/gateway.ts";
import { markRunning } from "../../storage/running-mark.ts";
import { AGENTS } from "./scenario.ts";

const INJECTED = "an injected bug";

/**
 * One life of the real gateway. Once it is dead nothing that it does is noticed, and nothing wakes it again, which is
 * all that a kill looks like from outside.
 */
export function startProcess({ world, checks, stateDir, rawConfig, platform, agentFor, died }) {
  const process = { isDead: false };
  const channels = platform.channelsFor(process);
  const parse = (raw) => parseConfig(raw, { channels: new ChannelRegistry(channels) }).config;
  const at = (time, callback) => world.at(time, () => process.isDead || callback());
  const clock = {
    now: () => world.now() + world.clockErrorMs,
    elapsed: world.now,
    random: world.random,
    // Like a real timer, it keeps the length that it was set for.
    at: (time, callback) => at(time - world.clockErrorMs, callback),
    soon: (callback) => void at(0, callback),
  };

  const quiet = () => {};
  const log = {
    child: () => log,
    debug: quiet,
    info: quiet,
    warn: quiet,
    error(facts, text) {
      const isExpected = process.isDead || facts.err?.message === INJECTED || /checksum/.test(text);
      if (!isExpected) checks.violated("logs no error", `${text}: ${facts.err?.stack ?? facts}`);
    },
  };

  const gateway = new Gateway({
    config: parse(rawConfig),
    env: {},
    stateDir,
    channels,
    clock,
    log,
    ...agentFor(process),
  });

  function end(then) {
    if (process.isDead) return;
    process.isDead = true;
    world.after(0, () => void gateway.close().then(then).then(died));
  }
  // Closing takes away the mark that a real kill would leave.
  process.kill = () => {
    if (!process.isDead) world.kills++;
    end(() => markRunning(stateDir));
  };

  let diskIsFullUntil = 0;
  function breakStorage({ db }) {
    const run = db.run.bind(db);
    db.run = (sql, ...values) => {
      const isCommit = sql === "COMMIT";
      if (isCommit && world.fault("crash before a commit", 0.002)) process.kill();
      if (world.fault("full disk", 0.0002)) diskIsFullUntil = world.now() + world.pick([1, 1, 2000, 40_000]);
      if (process.isDead || world.now() < diskIsFullUntil) throw new Sqlite.SqliteError("disk is full", "SQLITE_FULL");
      const changes = run(sql, ...values);
      if (isCommit) checks.committed();
      if (isCommit && world.fault("crash after a commit", 0.002)) process.kill();
      return changes;
    };
  }
  for (const store of gateway.stores.openAll(AGENTS)) breakStorage(store);

  let crashesLeft = 0;
  process.mayCrashEvent = () => {
    if (crashesLeft === 0 && world.fault("crashing event", 0.002)) crashesLeft = world.pick([1, 3]);
    if (crashesLeft === 0) return;
    crashesLeft--;
    throw new Error(INJECTED);
  };

  // A result of work that the session has left behind, handed straight to the host.
  gateway.feed.on("snapshot", ({ sessionKey, snapshot }) => {
    if (!snapshot.context.run || !world.fault("stale result", 0.02)) return;
    const text = checks.words({}, "stale", 1).join();
    const result = { type: "model.answered", final: { kind: "text", substantive: false, digest: text } };
    const reply = { kind: "final", chunks: [{ content: { text, spans: [] }, idempotencyKey: text }] };
    gateway.host.writer.submit(sessionKey, sendSignal, {
      signal: { ...result, step: snapshot.context.step - 1 },
      payload: { reply },
    });
  });

  const started = gateway.start().then(() => (process.isStarted = true), process.kill);
  return Object.assign(process, {
    gateway,
    reload: (raw) => gateway.reload(parse(raw), {}),
    stopGracefully: () => void started.then(() => gateway.stop()).then(() => end()),
  });
}
