import { WebhookOutcomes } from "../../../src/server/turn-webhooks/outcomes.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { servePort } from "../../support/server.ts";

export const TOKEN = "a-token-for-webhooks";
export const MAIN = "agent:main:main";
export const NAMED = { allowRequestSessionKey: true, allowedSessionKeyPrefixes: ["ci:"] };
export const keyed = (key) => ({ "idempotency-key": key });

/** An open bot behind its port, whose owner is `boss` and whose model answers `done`. */
export async function startWithWebhooks({ hooks, ...config } = {}, options = {}) {
  const whole = {
    channels: { test: OPEN },
    commands: { ownerAllowFrom: ["test:boss"] },
    hooks: { enabled: true, token: TOKEN, ...hooks },
    ...config,
  };
  const h = await startGateway(whole, options);
  h.model.script = () => "done";
  async function serve() {
    h.port = await servePort(h.gateway);
    h.outcomes = new WebhookOutcomes(h.gateway);
    h.outcomes.review();
    await h.settle();
  }
  await serve();

  return Object.assign(h, {
    config: whole,
    /** Posts to an endpoint, and lets all that follows happen. */
    async call(endpoint, body, headers = {}) {
      const answer = await h.port.request(`/hooks/${endpoint}`, {
        body,
        headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      });
      await h.settle();
      return { status: answer.status, ...answer.json(), retryAfter: answer.headers["retry-after"] };
    },
    async reboot(changes) {
      h.outcomes.stop();
      await h.restart({ config: { ...whole, ...changes } });
      await h.port.close();
      await serve();
    },
    warnings: () => h.logs.flatMap(({ level, msg }) => (level === 40 || level === "warn" ? msg : [])),
  });
}
