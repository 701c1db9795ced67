import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { startServer } from "../../src/server/server.ts";
import { freePort } from "./ports.ts";

export const SECRET = "a-secret-for-loopback";

/** A WebChat client. Rejects with the HTTP status if the upgrade is refused. */
export async function connectChat(url, { headers, protocols }) {
  const socket = new WebSocket(`${url}/ws`, protocols, { headers });
  const frames = [];
  let lastId = 0;
  socket.on("message", (data) => frames.push(JSON.parse(data)));
  await once(socket, "open");
  const response = (id) =>
    vi.waitUntil(() => frames.find((frame) => frame.id === id), { interval: 2, timeout: 30_000 });
  return {
    socket,
    frames,
    response,
    events: (name) => frames.filter(({ event }) => event === name).map(({ payload }) => payload),
    async call(method, params) {
      const id = ++lastId;
      socket.send(JSON.stringify({ type: "req", id, method, params }));
      const { payload, error } = await response(id);
      return payload ?? { error };
    },
  };
}

/** The gateway's port, in front of a gateway from the harness. */
export async function servePort(gateway, auth = { mode: "token", secret: SECRET }, { port, ...options } = {}) {
  const listener = { host: "127.0.0.1", port: port ?? (await freePort()), auth };
  const server = await startServer({
    gateway,
    listener,
    assetsDir: "visualizations/console",
    usesDemo: () => false,
    ...options,
  });
  let closing;
  const close = () => (closing ??= server.close());
  onTestFinished(close);
  const url = `http://127.0.0.1:${server.port}`;
  const authorization = `Bearer ${SECRET}`;

  /** Unlike `fetch`, this can set `Host`. */
  async function request(path, { headers = { authorization }, body } = {}) {
    const sent = httpRequest(url + path, { method: body === undefined ? "GET" : "POST", headers, agent: false });
    const [response] = await once(sent.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
    const answer = await text(response);
    return { status: response.statusCode, headers: response.headers, text: answer, json: () => JSON.parse(answer) };
  }

  const connect = (options) => connectChat(url, { headers: { authorization }, ...options });
  return { url, number: server.port, close, request, connect };
}
