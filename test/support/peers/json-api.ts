import { setTimeout as sleep } from "node:timers/promises";
import { sendJson, serve } from "../http.ts";

/**
 * A loopback HTTP API. `answer(request)` returns `[status, body, headers]`, where a Buffer is sent as it is.
 * `failNext(pattern, ...answer)` overrules it once, for a request whose "METHOD path" matches.
 */
export async function startJsonApi(answer) {
  const requests = [];
  const failures = [];
  const server = await serve(async ({ method, url, headers }, response, raw) => {
    const { pathname: path, searchParams } = new URL(url, server.url);
    const json =
      headers["content-type"]?.startsWith("application/json") && raw.length > 0 ? JSON.parse(raw) : undefined;
    const request = { line: `${method} ${path}`, query: Object.fromEntries(searchParams), headers, raw, json };
    requests.push(request);
    const due = failures.findIndex(([pattern]) => pattern.test(request.line));
    const [status, body, extra] = due < 0 ? await answer(request) : failures.splice(due, 1)[0].slice(1);
    if (Buffer.isBuffer(body)) response.writeHead(status, extra).end(body);
    else sendJson(response, status, body, extra);
  });
  return {
    ...server,
    requests: (pattern = /./) => requests.filter(({ line }) => pattern.test(line)),
    failNext: (...failure) => void failures.push(failure),
  };
}

/** What the contract needs of a platform that calls a webhook. It repeats a request until it gets a 2xx. */
export function webhookPeer(server, url) {
  let isOpen = true;
  let last;
  async function deliver(request) {
    for (last = request; isOpen; await sleep(20)) {
      const response = await fetch(url(), { method: "POST", ...request }).catch(() => undefined);
      await response?.body?.cancel();
      if (response?.ok) return;
    }
  }
  return {
    settings: server.settings,
    write: (text) => void deliver(server.webhook(server.event(text))),
    post: (event) => void deliver(server.webhook(event)),
    redeliver: () => deliver(last),
    close() {
      isOpen = false;
      return server.close();
    },
  };
}
