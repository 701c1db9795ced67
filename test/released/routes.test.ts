// The routes and socket methods of release 0.1.0, with what each takes and gives. A later release only adds to them.
import { once } from "node:events";
import { expect, it, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { takeUp, unpack } from "./releases.ts";

const sessionKey = "agent:main:telegram:direct:compacted";
const [number, string, boolean] = [Number, String, Boolean].map((type) => expect.any(type));
const among = (fields) => expect.arrayContaining([expect.objectContaining(fields)]);
const start = () => takeUp(unpack("0.1.0", "settled"), { port: 0 });

async function connect({ gateway, headers }, path = "/ws") {
  const socket = new WebSocket(gateway.url.replace("http", "ws") + path, { headers: headers() });
  const frames = [];
  socket.on("message", (data) => frames.push(JSON.parse(data)));
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  let lastId = 0;
  return {
    frames,
    events: (name) => frames.filter(({ type, event }) => type === "event" && event === name).map((e) => e.payload),
    async call(method, params = {}) {
      const id = ++lastId;
      socket.send(JSON.stringify({ type: "req", id, method, params }));
      const answer = () => frames.find((frame) => frame.type === "res" && frame.id === id);
      while (!answer()) await once(socket, "message");
      return answer().ok ? answer().payload : answer().error;
    },
  };
}

it("serves the HTTP routes", async () => {
  const { gateway, api, headers, seen, telegram } = await start();
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(gateway.url + path)).status, path).toBe(200);
  expect(await api("status")).toMatchObject({
    version: string,
    pid: process.pid,
    storageFailing: false,
    agents: [{ id: "main", isDefault: true, models: ["test/scripted"] }],
    channels: among({ channel: "telegram", accountId: "default", state: "connected" }),
    fates: {},
  });
  expect(await api("sessions?limit=2")).toMatchObject({ sessions: seen.sessions.slice(0, 2) });

  const address = { channel: "telegram", accountId: "default", to: "55", threadId: "7" };
  expect(await api("send", { ...address, text: "Hello", agentId: "main" })).toMatchObject({ address, status: "sent" });
  expect(telegram.sent).toMatchObject([{ to: "55", threadId: "7", text: "Hello" }]);
  expect(await api("sessions/reset", { key: sessionKey })).toMatchObject({ key: sessionKey });
  expect(await api("failed/retry", { id: seen.failed[0].id })).toMatchObject({ id: string });
  const approval = { channel: "slack", code: seen.pairing[0].code, accountId: "default", notify: true };
  expect(await api("pairing/approve", approval)).toMatchObject({
    senderId: "stranger",
    owner: false,
    notified: "sent",
  });
  expect(await api("send", {})).toEqual({ error: string });

  const metrics = await (await fetch(`${gateway.url}/metrics`, { headers: headers() })).text();
  for (const name of "messages_total reply_seconds sessions outbox_unsent channel_connected storage_failing".split(" "))
    expect(metrics).toContain(`# TYPE chartroom_${name} `);
});

it("serves WebChat's methods and events", async () => {
  const today = await start();
  const { call, events } = await connect(today);
  const agent = { id: "main", name: string, default: true, demo: boolean };
  expect(await call("agents.list")).toMatchObject({ agents: [agent] });

  const said = [{ messageId: number, channel: "telegram", sender: "compacted", text: "my boat is the Heron" }];
  expect(await call("chat.history", { sessionKey, after: 0, limit: 2 })).toMatchObject({
    sessionKey,
    entries: [
      { id: number, at: number, role: "user", said },
      { role: "assistant", text: "A fine name.", thinking: "", calls: [] },
    ],
    more: true,
    state: "idle",
    waiting: [],
  });

  const main = { sessionKey: "agent:main:main" };
  const message = { agentId: "main", message: "hello", idempotencyKey: "once" };
  const { runId, ...sent } = await call("chat.send", message);
  expect(sent).toMatchObject({ ...main, duplicate: false });
  await today.clock.advance(1000);
  expect(await call("chat.send", message)).toMatchObject({ runId, duplicate: true });
  expect(events("chat.entry")).toEqual(among({ ...main, entry: expect.objectContaining({ text: "re: hello" }) }));
  expect(events("chat.delta")).toEqual(among({ ...main, runId, step: number, text: "re: hello", thinking: "" }));
  expect(events("chat.state")).toEqual(among({ ...main, state: "idle", waiting: [] }));
  expect(events("chat.fate")).toEqual(among({ ...main, runId, fate: "answered", reason: string }));
  expect(events("chat.reply")).toEqual(among({ ...main, text: "re: hello" }));

  today.model.hold();
  const held = await call("chat.send", { message: "wait" });
  expect(await call("chat.abort", { runId: held.runId })).toMatchObject(main);
  expect(await today.gateway.why("wait")).toMatchObject([{ fate: "stopped" }]);
  expect(await call("chat.send")).toEqual({ code: "invalid", message: string });
});

it("serves the console's methods and views", async () => {
  const today = await start();
  const { call, events } = await connect(today);
  const [{ code }] = today.seen.pairing;
  const views = [
    ["overview", {}, { channels: among({ channel: "slack" }), pairing: [{ code }], lacksOwner: false, fates: {} }],
    ["sessions", { query: "compacted" }, { sessions: [{ key: sessionKey, state: "idle", waiting: 0 }] }],
    ["session", { sessionKey }, { sessionKey, agentId: "main", latest: { state: "idle" }, more: false }],
    ["machine", { machine: "router" }, { actors: [{ id: string, value: { serving: "open" }, deadlines: {} }] }],
    ["machine", { machine: "delivery" }, { actors: [] }],
    ["machine", { machine: "connection" }, { actors: among({ value: { up: "connected" } }) }],
  ];
  for (const [watchId, [view, params, data]] of views.entries()) {
    expect(await call("console.watch", { view, watchId, params })).toEqual({});
    await today.clock.advance(1000);
    expect(await call("console.unwatch", { view })).toEqual({});
    expect(events("console.view").at(-1)).toMatchObject({ view, watchId, now: number, data });
  }

  const step = { id: number, at: number, state: "running", event: "slot.granted" };
  expect(await call("console.journal", { sessionKey })).toMatchObject({ steps: among(step), more: false });
  const row = { id: number, channel: "telegram", sender: "compacted", text: "it is blue", inTranscript: true };
  expect(await call("console.messages", { sessionKey, before: 1000 })).toMatchObject({ messages: among(row) });
  const approval = { channel: "slack", accountId: "default", code, notify: false };
  expect(await call("console.approve", approval)).toMatchObject({ senderId: "stranger", owner: false });
});

it("serves the inspector's stream", async () => {
  const { frames } = await connect(await start(), `/ws/inspector?session=${sessionKey}&reveal=1`);
  await expect
    .poll(() => frames)
    .toEqual(among({ type: "@xstate.actor", sessionId: expect.stringContaining(sessionKey) }));
});
