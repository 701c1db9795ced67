import { z } from "zod";
import type { Overview, ViewName, ViewUpdate } from "../../../visualizations/console/protocol.ts";
import { UserError } from "../../errors.ts";
import type { Gateway } from "../../gateway.ts";
import { lacksOwner } from "../../inbound/access/pairing.ts";
import { OPERATIONS } from "../../operator/operations.ts";
import { describeProblem } from "../http.ts";
import { sessionChoice, withSession } from "../webchat/choice.ts";
import { journalPage } from "./journal.ts";
import { machineView } from "./machines.ts";
import { SessionList } from "./session-list.ts";
import { LiveSession, messagePage } from "./session.ts";
import { type View, Watch, type WatchPorts } from "./watch.ts";

const JOURNAL_PAGE_SIZE = 200;

const viewParams = z.object({ view: z.enum(["overview", "sessions", "session", "machine"]) });
const watchParams = viewParams.extend({ watchId: z.int(), params: z.unknown().default({}) });
const listParams = z.object({
  query: z.string().max(200).default(""),
  before: z.object({ lastInteractionAt: z.int(), key: z.string() }).optional(),
});
const machineParams = z.object({ machine: z.enum(["router", "delivery", "connection"]) });
const pageParams = z.object({ sessionKey: z.string(), before: z.int().min(0).optional() });

/** Channel health, pairing requests and the count of each fate. */
function overview({ live, stores, setups, clock }: Gateway): View<Overview> {
  return {
    subscribe(changed) {
      const subscription = live.subscribe(changed);
      return () => subscription.unsubscribe();
    },
    read() {
      const { config, channels, fates } = live.getSnapshot().context;
      const { pairing } = stores.shared;
      const requests = setups.current.channels.all().flatMap(({ id }) => pairing.requests(id, clock.now()));
      return {
        channels: Object.values(channels),
        pairing: requests.map(({ replyTo: _to, messageId: _id, ...request }) => request),
        lacksOwner: lacksOwner(config, pairing.owners()),
        fates,
      };
    },
  };
}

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
    for (const view of this.#wanted.keys()) this.#unwatch(view);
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
    }
  }
}
