import { expect, onTestFinished } from "vitest";
import { telegram } from "../../../channels/telegram/definition.ts";
import { startTelegram, user } from "../../support/fake-telegram.ts";

export const ana = user(11, "Ana");
export const ROOM = -1001234567890;
export const signal = new AbortController().signal;
export const plain = (text) => ({ text, spans: [] });

/** The error that a promise rejects with. */
export const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable("it succeeded"),
    (error) => error,
  );

export async function openAccount(settings, context = {}) {
  const warnings = [];
  const log = { debug() {}, info() {}, warn: (line) => warnings.push(line) };
  const adapter = await telegram.open({ accountId: "default", settings, env: {}, commands: [], log, ...context });
  return { adapter, warnings };
}

/** Plays the gateway's end of one connection. `beforeStore` can delay or fail the write. */
export function listen(adapter, { cursor, beforeStore } = {}) {
  const controller = new AbortController();
  const gateway = { received: [], cursor, isReady: false, signsOfLife: 0, warnings: new Map() };
  gateway.ended = adapter.listen({
    signal: controller.signal,
    ready: () => (gateway.isReady = true),
    alive: () => gateway.signsOfLife++,
    warn: (subject, problem) => gateway.warnings.set(subject, problem),
    clearWarning: (subject) => gateway.warnings.delete(subject),
    async receive(messages) {
      await beforeStore?.(messages);
      gateway.received.push(...JSON.parse(JSON.stringify(messages)));
    },
    cursor: () => gateway.cursor,
    saveCursor: async (saved) => void (gateway.cursor = saved),
  });
  gateway.ended.catch(() => {});
  gateway.bodies = () => gateway.received.map((message) => message.Body);
  gateway.stop = () => {
    controller.abort();
    return gateway.ended;
  };
  onTestFinished(() => gateway.stop().catch(() => {}));
  return gateway;
}

/** A fake Telegram and an adapter that points at it. */
export async function setUp(settings = {}, context = {}) {
  const api = await startTelegram();
  onTestFinished(api.close);
  return { api, ...(await openAccount({ botToken: api.token, apiRoot: api.url, ...settings }, context)) };
}
