// Drives an adapter against a loopback peer: alone, or inside the real gateway.
import { randomUUID } from "node:crypto";
import { onTestFinished, vi } from "vitest";
import { parseJson } from "../../channels/json.ts";
import { parseMarkdown } from "../../src/outbound/text/markdown.ts";
import { startGateway } from "../support/harness.ts";
import { servePort } from "../support/server.ts";
import { listen, signal } from "./telegram/harness.ts";

export { failureOf, signal } from "./telegram/harness.ts";

export const soon = (check) => vi.waitUntil(check, { interval: 2, timeout: 15_000 });

export async function started(starting) {
  const peer = await starting;
  onTestFinished(peer.close);
  return peer;
}

export async function open(definition, settings, env = {}, context = {}) {
  const warnings = [];
  const log = { debug() {}, info() {}, warn: (line) => warnings.push(line) };
  const adapter = await definition.open({ accountId: "default", settings, env, commands: [], log, ...context });
  const send = (to, markdown, fields) =>
    adapter.send({ to, content: parseMarkdown(markdown), idempotencyKey: randomUUID(), signal, ...fields });

  /** Resolves once the account is ready. `post` calls its webhook. */
  async function connect(options) {
    const webhook = {};
    const serve = (path, handler) => Object.assign(webhook, { path, handler });
    const gateway = listen({ listen: (link) => adapter.listen({ ...link, serve }) }, options);
    await Promise.race([gateway.ended, soon(() => gateway.isReady || gateway.hasEnded)]).finally(
      () => (gateway.hasEnded = true),
    );
    const post = ({ headers, body }) =>
      webhook.handler({ headers: new Headers(headers), body: Buffer.from(body), json: () => parseJson(body) });
    return Object.assign(gateway, { path: webhook.path, post });
  }
  return { adapter, warnings, send, connect };
}

/** The real gateway with its port. `until` lets its timers run, without moving its clock, until `check` holds. */
export async function startGatewayOn(definition, block, config = {}, options = {}) {
  const { id } = definition;
  const harness = await startGateway(
    { ...config, channels: { [id]: block } },
    { ...options, channels: [{ id, definition }] },
  );
  const until = (check) => soon(() => harness.advance(0).then(check));
  const accounts = () =>
    Object.values(harness.gateway.live.getSnapshot().context.channels).filter(({ channel }) => channel === id);
  await until(() => accounts().length > 0 && accounts().every(({ state }) => state !== "connecting"));
  const { request } = await servePort(harness.gateway);
  /** A message's final fate, and the key that decided it. */
  async function outcomeOf(message, agentId) {
    await until(() => ["answered", "refused", "history", "failed"].includes(harness.fate(message, agentId)));
    return [harness.fate(message, agentId), harness.verdict(message, agentId).key];
  }
  return Object.assign(harness, { until, accounts, request, outcomeOf });
}
