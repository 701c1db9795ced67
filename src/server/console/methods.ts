import { z } from "zod";
import type { ViewName, ViewUpdate } from "../../../visualizations/console/protocol.ts";
import { isBlock } from "../../config/key-path.ts";
import { UserError } from "../../errors.ts";
import type { Gateway } from "../../gateway.ts";
import { isSigned } from "../../operator/operation.ts";
import { type Operation, OPERATIONS } from "../../operator/operations.ts";
import { describeProblem } from "../problems.ts";
import { sessionChoice, withSession } from "../webchat/choice.ts";
import { jobsView } from "./jobs.ts";
import { journalPage } from "./journal.ts";
import { machineView } from "./machines.ts";
import { overview, peopleView } from "./overview.ts";
import { SessionList } from "./session-list.ts";
import { LiveSession, messagePage } from "./session.ts";
import { tasksView } from "./tasks.ts";
import { unansweredView } from "./unanswered.ts";
import { type View, Watch, type WatchPorts } from "./watch.ts";

const JOURNAL_PAGE_SIZE = 200;
const BY = "the operator (console)";

const viewParams = z.object({
  view: z.enum(["overview", "sessions", "session", "machine", "unanswered", "people", "tasks", "jobs"]),
});
const watchParams = viewParams.extend({ watchId: z.int(), params: z.unknown().default({}) });
const listParams = z.object({
  query: z.string().max(200).default(""),
  before: z.object({ lastInteractionAt: z.int(), key: z.string(), byName: z.boolean().optional() }).optional(),
});
const machineParams = z.object({ machine: z.enum(["router", "delivery", "connection"]) });
const pageParams = z.object({ sessionKey: z.string(), before: z.int().min(0).optional() });

/** The methods that do what a route under `/api` does. */
const ACTIONS = new Map<string, Operation<unknown, object>>([
  ["console.approve", OPERATIONS["pairing/approve"]],
  ["console.reject", OPERATIONS["pairing/reject"]],
  ["console.revoke", OPERATIONS["pairing/revoke"]],
  ["console.block", OPERATIONS.block],
  ["console.unblock", OPERATIONS.unblock],
  ["console.retry", OPERATIONS["failed/retry"]],
  ["console.dismiss", OPERATIONS["failed/dismiss"]],
  ["console.approveCall", OPERATIONS["approvals/approve"]],
  ["console.denyCall", OPERATIONS["approvals/deny"]],
  ["console.sendDraft", OPERATIONS["drafts/send"]],
  ["console.discardDraft", OPERATIONS["drafts/discard"]],
  ["console.takeOver", OPERATIONS["sessions/takeover"]],
  ["console.reply", OPERATIONS["sessions/reply"]],
  ["console.release", OPERATIONS["sessions/release"]],
  ["console.runJob", OPERATIONS["cron/run"]],
  ["console.enableJob", OPERATIONS["cron/enable"]],
  ["console.disableJob", OPERATIONS["cron/disable"]],
  ["console.removeJob", OPERATIONS["cron/remove"]],
]);

/** What one connection can ask for beyond WebChat. It watches at most one view of each kind. */
export class ConsoleMethodTable {
  readonly #watches = new Map<ViewName, Watch>();
  /** The watch that was last asked for of each view. Another may be asked for while its session is being read. */
  readonly #wanted = new Map<ViewName, object>();

  constructor(
    private readonly gateway: Gateway,
    private readonly send: (update: ViewUpdate) => void,
  ) {}

  call(method: string, params: unknown): object | Promise<object> {
    switch (method) {
      case "console.watch":
        return this.#watch(watchParams.parse(params));
      case "console.unwatch":
        this.#unwatch(viewParams.parse(params).view);
        return {};
      case "console.journal": {
        const { sessionKey, before } = pageParams.parse(params);
        return withSession(this.gateway, { sessionKey }, (store, key) =>
          journalPage(store, key, JOURNAL_PAGE_SIZE, before),
        );
      }
      case "console.messages": {
        const { sessionKey, before } = pageParams.parse(params);
        return withSession(this.gateway, { sessionKey }, (store, key) => messagePage(store, key, before));
      }
      case "console.usage":
        return OPERATIONS.usage.run(this.gateway.operator, OPERATIONS.usage.input.parse(params));
      default:
        return this.#act(method, params);
    }
  }

  close(): void {
    for (const view of this.#wanted.keys()) this.#unwatch(view);
  }

  #act(method: string, params: unknown): Promise<object> {
    const action = ACTIONS.get(method);
    if (!action) {
      const names = ["watch", "unwatch", "journal", "messages", "usage", ...ACTIONS.keys()]
        .join(", ")
        .replaceAll("console.", "");
      throw new UserError(`There is no method "${method}". The console's are ${names}.`);
    }
    const input = action.input.parse(isSigned(action) && isBlock(params) ? { by: BY, ...params } : params);
    return action.run(this.gateway.operator, input).finally(() => {
      for (const watch of this.#watches.values()) watch.changed();
    });
  }

  #watch(wanted: z.output<typeof watchParams>): object | Promise<object> {
    const { view, watchId, params } = wanted;
    const { clock, log } = this.gateway;
    this.#unwatch(view);
    this.#wanted.set(view, wanted);
    const ports: WatchPorts = {
      clock,
      send: (update) => this.send({ view, watchId, now: clock.now(), ...update }),
      describe: (error) => describeProblem(error, log).message,
    };
    return this.#open(view, params, (opened) => {
      if (this.#wanted.get(view) === wanted) this.#watches.set(view, new Watch(opened, ports));
      return {};
    });
  }

  #unwatch(view: ViewName): void {
    this.#watches.get(view)?.stop();
    this.#watches.delete(view);
    this.#wanted.delete(view);
  }

  #open(view: ViewName, params: unknown, watch: (opened: View<object>) => object): object | Promise<object> {
    const { gateway } = this;
    switch (view) {
      case "overview":
        return watch(overview(gateway));
      case "sessions": {
        const { query, before } = listParams.parse(params);
        return watch(new SessionList(gateway, query, before));
      }
      case "session":
        return withSession(gateway, sessionChoice.parse(params), (...found) =>
          watch(new LiveSession(gateway, ...found)),
        );
      case "machine":
        return watch(machineView(gateway, machineParams.parse(params).machine));
      case "unanswered":
        return watch(unansweredView(gateway, params));
      case "tasks":
        return watch(tasksView(gateway, params));
      case "jobs":
        return watch(jobsView(gateway, params));
      case "people":
        return watch(peopleView(gateway));
    }
  }
}
