import { createStore } from "@xstate/store";
import { Link } from "../chat/link.ts";
import type { AgentInfo, AgentsFrame, ChatMethods } from "../chat/protocol.ts";
import type { ConsoleMethods, ViewFrame, ViewName, ViewUpdate } from "./protocol.ts";
import { access, openSocket, recheckSecret } from "./secret.ts";

type WatchRequest = ConsoleMethods["console.watch"]["params"];
type Methods = ConsoleMethods & Pick<ChatMethods, "agents.list">;

interface LiveState {
  connection: "connecting" | "connected" | "reconnecting";
  agents: AgentInfo[];
  views: Partial<Record<ViewName, ViewUpdate>>;
  /** How far the gateway's clock is ahead of this one. */
  skewMs: number;
}

const context: LiveState = { connection: "connecting", agents: [], views: {}, skewMs: 0 };

/** What the gateway has last said of everything on the screen. */
export const live = createStore({
  context,
  on: {
    connected: (state): LiveState => ({ ...state, connection: "connected" }),
    lost: (state): LiveState => ({ ...state, connection: "reconnecting" }),
    forgotten: (): LiveState => context,
    agentsListed: (state, { agents }: { agents: AgentInfo[] }) => ({ ...state, agents }),
    viewUpdated: (state, { update, skewMs }: { update: ViewUpdate; skewMs: number }) => ({
      ...state,
      skewMs,
      views: { ...state.views, [update.view]: update },
    }),
  },
});

const watches = new Map<ViewName, WatchRequest>();
let link: Link<Methods, ViewFrame | AgentsFrame> | undefined;

// Behind the login form nothing is received or kept.
access.subscribe(({ status }) => {
  if (status === "granted") return;
  link?.close();
  link = undefined;
  watches.clear();
  live.trigger.forgotten();
});

export const gatewayNow = (): number => Date.now() + live.getSnapshot().context.skewMs;

/** Opens the connection, unless it is open already. */
export function connect(): Link<Methods, ViewFrame | AgentsFrame> {
  link ??= new Link(openSocket, {
    opened() {
      live.trigger.connected();
      for (const request of watches.values()) start(request);
      call("agents.list", {}).then(live.trigger.agentsListed, () => {});
    },
    event: ({ event, payload }) => (event === "agents.changed" ? live.trigger.agentsListed(payload) : take(payload)),
    disconnected() {
      live.trigger.lost();
      void recheckSecret();
    },
  });
  return link;
}

export function call<Name extends keyof Methods>(
  method: Name,
  params: Methods[Name]["params"],
): Promise<Methods[Name]["result"]> {
  if (access.get().status !== "granted") return Promise.reject(new Error("You are not logged in."));
  return connect().call(method, params, "fail");
}

function take(update: ViewUpdate): void {
  if (watches.get(update.view)?.watchId === update.watchId)
    live.trigger.viewUpdated({ update, skewMs: update.now - Date.now() });
}

/** With the connection down nothing is wrong: every watch starts again when it is back. */
function start(request: WatchRequest): void {
  const { view, watchId } = request;
  call("console.watch", request).catch(
    ({ message }: Error) => link?.isOpen && take({ view, watchId, now: gatewayNow(), problem: message }),
  );
}

/** Keeps a view up to date in `live`, until the returned function is called. */
export function watch(request: WatchRequest): () => void {
  const { view } = request;
  watches.set(view, request);
  start(request);
  return () => {
    if (watches.get(view) !== request) return;
    watches.delete(view);
    call("console.unwatch", { view }).catch(() => {});
  };
}
