import { LRUCache } from "lru-cache";
import { isFinal, reasonInWords } from "../../../machines/fate.ts";
import type { StoredMessage } from "../../../storage/agent/messages.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import type { FeedEvents } from "../../actors/feed.ts";
import type { Cancel } from "../../clock.ts";
import { agentOfScope, outboxScope } from "../../decisions/scope-keys.ts";
import { messageOf } from "../../errors.ts";
import type { Gateway } from "../../gateway.ts";
import { messageRef } from "../../operator/sessions.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { ALERT_MEMORY_MS, alertAddresses, alertOwners } from "../../schedules/alerts.ts";
import { wentWrong } from "./completion.ts";

const REVIEW_MS = 60_000;
/** A turn may wait this long for an approval or for its channel before it fails. */
const LONGEST_TURN_MS = 2 * 24 * 3_600_000;
/** Of each agent. No more than a few of them can be told of. */
const MOST_REVIEWED = 20;

/** Logs how each webhook's turn ends, and tells the owners of one that went wrong. Its caller may never ask. */
export class WebhookOutcomes {
  readonly #told = new LRUCache<string, true>({ max: 1000 });
  #cancelReview: Cancel | undefined;
  #isStopped = false;

  constructor(private readonly gateway: Gateway) {
    gateway.feed.on("fate", this.#onFate);
  }

  /** Makes up for the alerts that a crash, a failover or a storage failure came before. */
  review(): void {
    const { config, stores, host, clock } = this.gateway;
    this.#cancelReview?.();
    if (this.#isStopped || !config.hooks?.enabled) return;
    const now = clock.now();
    this.#cancelReview = clock.at(now + REVIEW_MS, () => this.review());
    // An alert that is about to be forgotten could be given twice.
    const times = { received: now - LONGEST_TURN_MS, ended: now - ALERT_MEMORY_MS + REVIEW_MS };
    this.#guarded(() => {
      for (const { webhookCalls } of stores.agents())
        for (const stored of unlessDamaged(() => webhookCalls.unanswered(times, MOST_REVIEWED)) ?? [])
          if (host.holds(stored.sessionKey) && wentWrong(stored)) this.#alert(stored);
    });
  }

  stop(): void {
    this.#isStopped = true;
    this.#cancelReview?.();
    this.gateway.feed.off("fate", this.#onFate);
  }

  readonly #onFate = ({ agentId, messageId, verdict, isFollowed }: FeedEvents["fate"][0]): void => {
    if (isFollowed || !isFinal(verdict.fate)) return;
    const { stores, log } = this.gateway;
    this.#guarded(() => {
      const stored = unlessDamaged(() => stores.agent(agentId).webhookCalls.find(messageId));
      if (!stored) return;
      const facts = { runId: messageRef(agentId, messageId), session: stored.sessionKey, fate: verdict.fate };
      if (!wentWrong(stored)) return log.info(facts, `a webhook's call has ended: ${reasonInWords(verdict)}`);
      log.warn(facts, `a webhook's turn failed: ${reasonInWords(verdict)}`);
      this.#alert(stored);
    });
  };

  #alert({ id, sessionKey, prompt, timeline }: StoredMessage): void {
    const { setups, host, log } = this.gateway;
    const agentId = agentOfScope(sessionKey);
    const runId = messageRef(agentId, id);
    const last = timeline.at(-1);
    if (!last || this.#told.has(runId)) return;
    this.#told.set(runId, true);
    const addresses = alertAddresses(this.gateway, setups.current);
    if (addresses.length === 0)
      return log.warn({ runId }, "no owner could be told of a webhook's failure: set commands.ownerAllowFrom");
    const name = prompt?.trigger?.name;
    const which = name === undefined ? "a webhook" : `the webhook ${codeSpan(name)}`;
    const markdown = `The turn of ${which} failed. \`chartroom why ${runId}\` says: ${codeSpan(reasonInWords(last))}`;
    host.writer
      .request(outboxScope(agentId), alertOwners, { kind: "webhook", markdown, addresses, about: runId, at: last.at })
      .catch((error: unknown) => {
        this.#told.delete(runId);
        this.#complain(error);
      });
  }

  /** The feed's other listeners, and the process, must not end with an error of this one. */
  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#complain(error);
    }
  }

  #complain(error: unknown): void {
    if (!this.#isStopped) this.gateway.log.warn(`could not report on a webhook's turn yet: ${messageOf(error)}`);
  }
}
