import type { Readable } from "@xstate/store";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { gatewayNow, live, watch } from "./live.ts";
import type { ViewName, Views } from "./protocol.ts";

/** The current value of a store's selection or an atom. */
export function useValue<T>(source: Readable<T>): T {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const subscription = source.subscribe(() => redraw({}));
    return () => subscription.unsubscribe();
  }, [source]);
  return source.get();
}

const connection = live.select((state) => state.connection);
const agents = live.select((state) => state.agents);
export const useConnection = (): ReturnType<typeof connection.get> => useValue(connection);
export const useAgents = (): ReturnType<typeof agents.get> => useValue(agents);

let lastWatchId = 0;

/** Watches a view while the component is on the screen. With neither field set, it is still loading. */
export function useView<Name extends ViewName>(
  view: Name,
  params: Views[Name]["params"],
): { data?: Views[Name]["data"]; problem?: string } {
  const request = useMemo(() => ({ view, params, watchId: ++lastWatchId }), [view, JSON.stringify(params)]);
  useEffect(() => watch(request), [request]);
  const update = useValue(useMemo(() => live.select((state) => state.views[view]), [view]));
  if (update?.watchId !== request.watchId) return {};
  return "data" in update ? { data: update.data as Views[Name]["data"] } : { problem: update.problem };
}

/** The gateway's time, drawn afresh every `everyMs`. */
export function useNow(everyMs: number): number {
  const [, redraw] = useState({});
  useEffect(() => {
    const timer = setInterval(() => redraw({}), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return gatewayNow();
}

/** The address `#/sessions?key=…` is the page `sessions` with a parameter. */
export function useRoute(): { page: string; params: URLSearchParams } {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const listener = (): void => redraw({});
    addEventListener("hashchange", listener);
    return () => removeEventListener("hashchange", listener);
  }, []);
  const [, page = "", query = ""] = /^#\/([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { page, params: new URLSearchParams(query) };
}

export const hrefOf = (page: string, params: Record<string, string>): string =>
  `#/${page}?${new URLSearchParams(params).toString()}`;
