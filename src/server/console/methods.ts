import { z } from "zod";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { SessionChoice } from "../../../visualizations/chat/protocol.ts";
import type { ViewName, ViewUpdate } from "../../../visualizations/console/protocol.ts";
import { UserError } from "../../errors.ts";
import type { Gateway } from "../../gateway.ts";
import { OPERATIONS } from "../../operator/operations.ts";
import { describeProblem } from "../http.ts";
import { chosenSession, sessionChoice } from "../webchat/choice.ts";
import { journalPage } from "./journal.ts";
import { machineView } from "./machines.ts";
import { overview } from "./overview.ts";
import { SessionList } from "./session-list.ts";
import { LiveSession, messagePage } from "./session.ts";
import { type View, Watch } from "./watch.ts";

const JOURNAL_PAGE_SIZE = 200;

const viewParams = z.object({ view: z.enum(["overview", "sessions", "session", "machine"]) });
const watchParams = viewParams.extend({ watchId: z.int(), params: z.unknown().default({}) });
const listParams = z.object({
  query: z.string().max(200).default(""),
  before: z.object({ lastInteractionAt: z.int(), key: z.string() }).optional(),
});
const machineParams = z.object({ machine: z.enum(["router", "delivery", "connection"]) });
const pageParams = z.object({ sessionKey: z.string(), before: z.int().min(0).optional() });

/** What one connection can ask for beyond WebChat. It watches at most one view of each kind. */
export class ConsoleMethodTable {
  readonly #watches = new Map<ViewName, Watch>();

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
        return journalPage(...this.#locate({ sessionKey }), JOURNAL_PAGE_SIZE, before);
      }
      case "console.messages": {
        const { sessionKey, before } = pageParams.parse(params);
        return messagePage(...this.#locate({ sessionKey }), before);
      }
      case "console.approve": {
        const approve = OPERATIONS["pairing/approve"];
        return approve
          .run(this.gateway.operator, approve.input.parse(params))
          .finally(() => this.#watches.get("overview")?.changed());
      }
      default:
        throw new UserError(
          `There is no method "${method}". The console's are watch, unwatch, journal, messages and approve.`,
        );
    }
  }

  close(): void {
    for (const view of this.#watches.keys()) this.#unwatch(view);
  }

  #watch({ view, watchId, params }: z.output<typeof watchParams>): object {
    const { clock, log } = this.gateway;
    this.#unwatch(view);
    const watch = new Watch(this.#open(view, params), {
      clock,
      send: (update) => this.send({ view, watchId, now: clock.now(), ...update }),
      describe: (error) => describeProblem(error, log).message,
    });
    this.#watches.set(view, watch);
    return {};
  }

  #unwatch(view: ViewName): void {
    this.#watches.get(view)?.stop();
    this.#watches.delete(view);
  }

  #open(view: ViewName, params: unknown): View<object> {
    const { gateway } = this;
    switch (view) {
      case "overview":
        return overview(this.gateway);
      case "sessions": {
        const { query, before } = listParams.parse(params);
        return new SessionList(gateway, query, before);
      }
      case "session":
        return new LiveSession(gateway, ...this.#locate(sessionChoice.parse(params)));
      case "machine":
        return machineView(gateway, machineParams.parse(params).machine);
    }
  }

  #locate(choice: SessionChoice): [AgentStore, string] {
    const { gateway } = this;
    const { agentId, key } = chosenSession(gateway, choice);
    return [gateway.stores.agent(agentId), key];
  }
}
