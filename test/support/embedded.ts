import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createGateway } from "../../src/index.ts";
import { createScriptedModel, createTestChannel, createVirtualClock } from "../../src/testing/index.ts";
import { onTestFinished } from "vitest";

/** A state directory with these files in it, from which gateways are started through the public API. */
export function createHome(files = {}) {
  const stateDir = mkdtempSync(join(tmpdir(), "chartroom-embedded-"));
  const [channel, model, clock] = [createTestChannel(), createScriptedModel(), createVirtualClock()];
  const [logs, started] = [[], []];
  const stop = (gateway) => Promise.all([gateway.stop(), clock.advance(10_000)]);

  const home = {
    stateDir,
    channel,
    model,
    clock,
    path: (name) => join(stateDir, name),
    save(name, content) {
      mkdirSync(dirname(home.path(name)), { recursive: true });
      writeFileSync(home.path(name), typeof content === "string" ? content : JSON.stringify(content));
    },
    logged: (text) => logs.map(({ msg }) => msg).filter((message) => message.includes(text)),

    async start(options = {}) {
      const logTo = { write: (line) => logs.push(JSON.parse(line)) };
      const around = { channels: [channel.definition], runtime: { candidates: () => [model] }, clock, logTo };
      started.push(await createGateway({ stateDir, env: {}, port: false, ...around, ...options }));
      await clock.settle();
      return started.at(-1);
    },
    stop: () => stop(started.at(-1)),

    /** The result of a call of the library, which waits for the virtual clock. */
    async settled(promise) {
      promise.catch(() => {});
      await clock.settle();
      return promise;
    },

    /** What is sent in answer to a message without any time passing. */
    async ask(text, fields) {
      const before = channel.sent.length;
      await channel.write(text, fields);
      await clock.settle();
      return channel.texts().slice(before);
    },
  };

  for (const [name, content] of Object.entries(files)) home.save(name, content);
  onTestFinished(async () => {
    for (const gateway of started) await stop(gateway);
    rmSync(stateDir, { recursive: true, force: true });
  });
  return home;
}
