import { type AccountContext, ChannelError } from "../../contract.ts";
import { notAProxy, parseProxy } from "./address.ts";
import { type Route, rulesFor } from "./rules.ts";

let common: Route = {};

/** The route of the process's proxy variables, which everything takes that has no proxy of its own. */
export function commonRoute(): Route {
  return common;
}

export function setCommonRoute(route: Route): void {
  common = route;
}

/** The route of an account: through its `proxy`, or else the common one. */
export async function routeOf({ settings: { proxy } }: AccountContext): Promise<Route> {
  if (typeof proxy !== "string" || proxy.trim() === "") return common;
  const address = parseProxy(proxy);
  if (!address) throw new ChannelError("permanent", notAProxy("The account's proxy"));
  const { proxiedRoute } = await import("./proxied-route.ts");
  return proxiedRoute(rulesFor(address));
}
