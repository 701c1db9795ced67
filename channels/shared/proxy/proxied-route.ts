import { AsyncLocalStorage } from "node:async_hooks";
import http, { type ClientRequest } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { Agent as BaseAgent, type AgentConnectOpts } from "agent-base";
import { HttpProxyAgent } from "http-proxy-agent";
import { Agent, type Dispatcher, getGlobalDispatcher, Pool, ProxyAgent, setGlobalDispatcher } from "undici";
import type { ProxyAddress } from "./address.ts";
import { type ProxyRules, type Route, type Target, targetOf } from "./rules.ts";
import { connectThrough, loginHeader, ProxyError } from "./tunnel.ts";

/** Many HTTP proxies open tunnels to port 443 only, so a request without TLS is handed to them to pass on. */
const isForwarded = ({ kind }: ProxyAddress, { traffic }: Target): boolean => kind === "http" && traffic === "http";

class ForwardingAgent extends HttpProxyAgent<string> {
  constructor(
    private readonly address: ProxyAddress,
    private readonly target: Target,
  ) {
    super(address.origin, { headers: loginHeader(address) });
  }

  override connect(...args: Parameters<HttpProxyAgent<string>["connect"]>): Promise<Socket> {
    return super.connect(...args).catch((error) => Promise.reject(new ProxyError(this.address, this.target, error)));
  }
}

class RoutingAgent extends BaseAgent {
  constructor(private readonly proxyFor: ProxyRules) {
    // The same options as Node's global agent.
    super({ keepAlive: true, timeout: 5000 });
  }

  connect(request: ClientRequest, { secureEndpoint, host, port }: AgentConnectOpts): Promise<Socket> | http.Agent {
    const target: Target = { traffic: secureEndpoint ? "https" : "http", host: host ?? "", port: Number(port) };
    const proxy = this.proxyFor(target);
    if (!proxy) return (secureEndpoint ? https : http).globalAgent;
    if (isForwarded(proxy, target) && !request.hasHeader("upgrade")) return new ForwardingAgent(proxy, target);
    return connectThrough(proxy, target);
  }
}

function dispatcherTo(origin: URL, proxyFor: ProxyRules): Dispatcher {
  const target = targetOf(origin);
  const proxy = proxyFor(target);
  if (!proxy) return new Pool(origin);
  if (isForwarded(proxy, target))
    return new ProxyAgent({ uri: proxy.origin, headers: loginHeader(proxy), proxyTunnel: false });
  return new Pool(origin, {
    connect: (_options, done) =>
      void connectThrough(proxy, target).then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      ),
  });
}

const chosen = new AsyncLocalStorage<Dispatcher>();
let heedsChoice: Dispatcher | undefined;

/** Sends the global `fetch` calls that `work` makes through `dispatcher`, and no others. */
function during<T>(dispatcher: Dispatcher, work: () => Promise<T>): Promise<T> {
  if (getGlobalDispatcher() !== heedsChoice) {
    heedsChoice = getGlobalDispatcher().compose(
      (usual) => (request, handler) => chosen.getStore()?.dispatch(request, handler) ?? usual(request, handler),
    );
    setGlobalDispatcher(heedsChoice);
  }
  return chosen.run(dispatcher, work);
}

export function proxiedRoute(proxyFor: ProxyRules): Route {
  const dispatcher = new Agent({ factory: (origin) => dispatcherTo(new URL(origin), proxyFor) });
  return {
    proxyFor,
    agent: new RoutingAgent(proxyFor),
    // Node's types describe its own, older copy of undici.
    dispatcher: dispatcher as unknown as Route["dispatcher"],
    tunnel(target) {
      const proxy = proxyFor(target);
      return proxy && connectThrough(proxy, target);
    },
    during: (work) => during(dispatcher, work),
  };
}

/** Sends every global `fetch` along a route, those of libraries and plugins too. Returns how to undo that. */
export function routeGlobalFetch({ dispatcher }: Route): () => void {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(dispatcher as unknown as Dispatcher);
  return () => setGlobalDispatcher(before);
}
