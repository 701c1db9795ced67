import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { readBounded } from "../../../channels/shared/download.ts";
import { isSecret } from "../../../channels/shared/secret.ts";
import { atMost, withTimeout } from "../../clock.ts";
import { basePath } from "../../config/turn-webhooks.ts";
import { agentOfScope } from "../../decisions/scope-keys.ts";
import type { Gateway } from "../../gateway.ts";
import { FateWaits } from "../../operator/fate-waits.ts";
import { messageRef } from "../../operator/sessions.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import type { Taken } from "../../schedules/webhook-turns.ts";
import { bearerOf, fromHeader } from "../guard.ts";
import { httpProblem } from "../problems.ts";
import { idempotencyHeader, jsonOf, type RequestContext } from "../requests.ts";
import { LoginThrottle } from "../throttle.ts";
import { completionOf } from "./completion.ts";
import { agentPayload, readPayload, wakePayload } from "./payloads.ts";
import { planAgent, planWake } from "./plan.ts";
import { WebhookIntake } from "./take.ts";

const MAX_BODY_BYTES = 256 * 1024;
const BODY_TIMEOUT_MS = 30_000;
const FAILURES_BEFORE_429 = 20;
const LAST_WORDS_MS = 1000;
const LOGGED_LENGTH = 200;

/** Ends a request with a status of its own. */
class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

const LATER = { "retry-after": "60" };
/** The rest of the body is never read. */
const HANG_UP = { connection: "close" };

const FULL = {
  session: "Too many calls are waiting in that session (messages.queue.cap).",
  gateway: "Too many calls are waiting in all. `chartroom status` shows what they wait for.",
};

/** The webhooks that start turns: `<hooks.path>/agent` and `/wake`, by the config in force. */
export class TurnWebhooks {
  /** Not the console's, so that a caller with an old token cannot slow an operator's login. */
  readonly #throttle: LoginThrottle;
  readonly #intake: WebhookIntake;
  readonly #waits = new FateWaits();
  readonly #waiting = new Set<ServerResponse>();

  constructor(private readonly gateway: Gateway) {
    this.#throttle = new LoginThrottle(gateway.clock);
    this.#intake = new WebhookIntake(gateway);
  }

  /** Nothing if the request is not for these. */
  async handle(c: RequestContext): Promise<Response | undefined> {
    const { config, log } = this.gateway;
    const { hooks } = config;
    if (!hooks?.enabled || !hooks.token || !`${c.req.path}/`.startsWith(`${basePath(hooks)}/`)) return undefined;
    const endpoint = c.req.path.slice(basePath(hooks).length + 1).replace(/\/$/, "");
    let isTrusted = false;
    try {
      if (c.req.query("token") !== undefined)
        throw new Refusal(400, "token: a URL ends up in logs, so send the token only in a header.");
      if (c.req.method !== "POST") throw new Refusal(405, "Use POST.", { allow: "POST" });
      await this.#checkToken(c, hooks.token.trim());
      isTrusted = true;
      if (endpoint === "agent") return await this.#agent(c);
      if (endpoint === "wake") return await this.#wake(c);
      throw new Refusal(
        404,
        "There are only the endpoints agent and wake: hooks.mappings and presets are not supported.",
      );
    } catch (error) {
      const { status, message } = error instanceof Refusal ? error : httpProblem(error, log);
      // Anyone can cause the others, and so fill the log.
      if (isTrusted)
        log.warn({ path: shortened(c.req.path, LOGGED_LENGTH), status }, `a webhook's call was refused: ${message}`);
      const headers = error instanceof Refusal ? error.headers : {};
      return Response.json({ ok: false, error: message }, { status, headers });
    }
  }

  /** Answers the callers that still wait, before their connections are closed. */
  async close(): Promise<void> {
    const answered = [...this.#waiting].map((response) => once(response, "close"));
    this.#waits.close();
    await atMost(this.gateway.clock, LAST_WORDS_MS, () => Promise.all(answered));
  }

  async #checkToken({ env: { incoming }, req }: RequestContext, token: string): Promise<void> {
    const throttled = new Refusal(429, "There were too many wrong tokens. Try again in a minute.", LATER);
    const client = incoming.socket.remoteAddress ?? "";
    const turn = this.#throttle.turnFor(client);
    if (turn === "refused") throw throttled;
    if (turn !== "now") await turn;
    if (isSecret(bearerOf(incoming) ?? fromHeader(req.header("x-openclaw-token") ?? ""), token)) return;
    if (this.#throttle.failed(client) > FAILURES_BEFORE_429) throw throttled;
    const how = 'Send hooks.token as "Authorization: Bearer" or as "X-OpenClaw-Token".';
    throw new Refusal(401, how, { "www-authenticate": "Bearer" });
  }

  async #body({ env: { incoming } }: RequestContext): Promise<unknown> {
    const late = (): Error => new Refusal(408, "The request's body took too long to arrive.", HANG_UP);
    const body = await withTimeout(this.gateway.clock, BODY_TIMEOUT_MS, late, () =>
      readBounded(incoming.iterator({ destroyOnReturn: false }), MAX_BODY_BYTES).catch(() => {
        throw new Refusal(400, "The request's body was cut short.");
      }),
    );
    if (!body) throw new Refusal(413, `A request may hold at most ${MAX_BODY_BYTES} bytes.`);
    return jsonOf(body);
  }

  async #wake(c: RequestContext): Promise<Response> {
    const { payload, warnings } = readPayload(wakePayload, await this.#body(c), idempotencyHeader(c));
    const warn = (warning: string): void => void warnings.push(warning);
    const taken = await this.#intake.take({ endpoint: "wake", payload, warn, plan: (by) => planWake(by, payload) });
    const { answer } = this.#accept(taken, warnings);
    const eventOutcome = taken.outcome === "coalesced" ? "coalesced" : "queued";
    return Response.json({ ...answer, mode: payload.mode, eventOutcome });
  }

  async #agent(c: RequestContext): Promise<Response> {
    const { payload, warnings } = readPayload(agentPayload, await this.#body(c), idempotencyHeader(c));
    const warn = (warning: string): void => void warnings.push(warning);
    const taken = await this.#intake.take({ endpoint: "agent", payload, warn, plan: (by) => planAgent(by, payload) });
    const { answer, sessionKey, id } = this.#accept(taken, warnings);
    if (!payload.waitForCompletion) return Response.json(answer);
    const { signal } = c.req.raw;
    this.#waiting.add(c.env.outgoing);
    try {
      const completion = await this.#waits.wait(this.gateway, { sessionKey, id, signal, read: completionOf });
      return Response.json({ ...answer, completion });
    } catch (error) {
      // The turn is stored, so this must not read as a failure, which the caller would try again.
      const why = signal.aborted ? "The caller left." : httpProblem(error, this.gateway.log).message;
      return Response.json({ ...answer, warnings: [...warnings, why] }, { status: 202 });
    } finally {
      this.#waiting.delete(c.env.outgoing);
    }
  }

  #accept(taken: Taken, warnings: string[]): { answer: object; sessionKey: string; id: number } {
    if (taken.outcome === "full") throw new Refusal(429, FULL[taken.where], LATER);
    const { sessionKey, id } = taken;
    const runId = messageRef(agentOfScope(sessionKey), id);
    for (const warning of warnings)
      this.gateway.log.warn({ runId }, `a webhook's call was taken with a warning: ${warning}`);
    return { answer: { ok: true, runId, ...(warnings.length > 0 && { warnings }) }, sessionKey, id };
  }
}
