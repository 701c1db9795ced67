// How Slack delivers events: over Socket Mode or as signed requests, and again until they are acknowledged.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { WebSocketServer } from "ws";

/** Slack's own retries take minutes. */
const RETRY_MS = 50;

export function signedRequest(secret, body, seconds = Math.floor(Date.now() / 1000)) {
  const signature = createHmac("sha256", secret).update(`v0:${seconds}:${body}`).digest("hex");
  const headers = { "x-slack-request-timestamp": String(seconds), "x-slack-signature": `v0=${signature}` };
  return { method: "POST", headers: { ...headers, "content-type": "application/json" }, body };
}

/** A slash command is a form, and a press is JSON in a form's field. */
export function signedForm(secret, payload) {
  const fields = payload.command ? payload : { payload: JSON.stringify(payload) };
  const request = signedRequest(secret, String(new URLSearchParams(fields)));
  return { ...request, headers: { ...request.headers, "content-type": "application/x-www-form-urlencoded" } };
}

/** With `requestUrl`, a function, events are posted there. Otherwise they wait for a socket. */
export async function startSlackEvents({ signingSecret, requestUrl }) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const unacknowledged = new Map();
  const [delivered, waiting] = [[], new Map()];
  let serial = 0;
  let socket;

  function overSocket(id, attempt) {
    const envelope = { type: "events_api", envelope_id: id, payload: unacknowledged.get(id), retry_attempt: attempt };
    socket?.send(JSON.stringify({ ...envelope, accepts_response_payload: false }));
  }

  async function overHttp(id) {
    while (unacknowledged.has(id)) {
      const request = signedRequest(signingSecret, JSON.stringify(unacknowledged.get(id)));
      const response = await fetch(requestUrl(), request).catch(() => undefined);
      if (response?.ok) unacknowledged.delete(id);
      else await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  server.on("connection", (opened) => {
    socket = opened;
    opened.on("message", (data) => {
      const { envelope_id: id, payload } = JSON.parse(data);
      unacknowledged.delete(id);
      waiting.get(id)?.(payload);
    });
    opened.on("close", () => socket === opened && (socket = undefined));
    opened.send(JSON.stringify({ type: "hello", num_connections: 1 }));
    for (const id of unacknowledged.keys()) overSocket(id, 1);
  });

  const cut = () => server.clients.forEach((client) => client.terminate());
  return {
    url: `ws://127.0.0.1:${server.address().port}/link/?ticket=1`,
    cut,
    delivered,
    unacknowledged: () => unacknowledged.size,
    askToRefresh: () => socket.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" })),
    /** Sends a press or a slash command, which Slack tries only once. Resolves with what the acknowledgement holds. */
    async interact(payload) {
      delivered.push(payload);
      if (requestUrl) {
        const response = await fetch(requestUrl(), signedForm(signingSecret, payload));
        if (!response.ok) throw new Error(`The app answered ${response.status}`);
        return JSON.parse((await response.text()) || "{}");
      }
      const [id, type] = [`envelope-${++serial}`, payload.command ? "slash_commands" : "interactive"];
      socket.send(JSON.stringify({ type, envelope_id: id, payload, accepts_response_payload: true }));
      return new Promise((resolve) => waiting.set(id, resolve));
    },
    deliver(event) {
      delivered.push(structuredClone(event));
      const id = `envelope-${++serial}`;
      unacknowledged.set(id, { type: "event_callback", team_id: "T1", event_id: `Ev${serial}`, event });
      if (requestUrl) void overHttp(id);
      else overSocket(id, 0);
    },
    close() {
      unacknowledged.clear();
      cut();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
