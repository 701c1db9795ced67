import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { heard } from "../../support/scripted-model.ts";
import { servePort } from "../../support/server.ts";

async function start(config) {
  const h = await startGateway(config);
  const { connect } = await servePort(h.gateway);
  return { h, connect, client: await connect() };
}

const textsOf = ({ entries }) => entries.map((entry) => entry.text ?? entry.said[0].text);

describe("chat.send", () => {
  it("streams the answer, stores it, and reports the fate", async () => {
    const { h, client } = await start();
    h.model.queue({ deltas: ["Hel", "lo."] });
    const { runId, sessionKey } = await client.call("chat.send", { message: "hi" });
    await expect.poll(() => client.events("chat.fate").at(-1)).toMatchObject({ runId, fate: "answered" });
    expect(sessionKey).toBe("agent:main:main");
    expect(
      client
        .events("chat.delta")
        .map(({ text }) => text)
        .join(""),
    ).toBe("Hello.");
    expect(textsOf({ entries: client.events("chat.entry").map(({ entry }) => entry) })).toEqual(["hi", "Hello."]);
  });

  it("starts nothing new for a repeated idempotency key, from any connection", async () => {
    const { h, client, connect } = await start();
    const params = { message: "hi", idempotencyKey: "k1" };
    const first = await client.call("chat.send", params);
    expect(await (await connect()).call("chat.send", params)).toEqual({ ...first, duplicate: true });
    expect(heard(h.model)).toEqual(["hi"]);
  });

  it("shares the main session with other channels, but replies only to WebChat", async () => {
    const { h, client } = await start();
    await h.dm("from afar");
    await client.call("chat.send", { message: "from here" });
    await h.settle();
    expect(textsOf(await client.call("chat.history"))).toEqual([
      "from afar",
      "re: from afar",
      "from here",
      "re: from here",
    ]);
    expect(h.channel.texts()).toEqual(["re: from afar"]);
  });

  it("goes to the chosen agent, and tells nobody who follows another", async () => {
    const { h, client, connect } = await start({ agents: { entries: { main: {}, work: {} } } });
    await client.call("chat.history");
    expect(await (await connect()).call("chat.send", { agentId: "work", message: "hi" })).toMatchObject({
      sessionKey: "agent:work:main",
    });
    await h.settle();
    await client.call("agents.list");
    expect(client.events("chat.entry")).toEqual([]);
  });

  it("outlives its connection", async () => {
    const { h, client, connect } = await start();
    const hold = h.model.hold();
    await client.call("chat.send", { message: "hi" });
    client.socket.terminate();
    const next = await connect();
    expect(await next.call("chat.history")).toMatchObject({ state: "running" });
    hold.release("still here");
    await expect.poll(() => next.events("chat.reply")).toMatchObject([{ text: "still here" }]);
  });
});

it("chat.history pages backwards and forwards", async () => {
  const { h, client } = await start();
  for (const text of ["a", "b", "c"]) await h.dm(text);
  const last = await client.call("chat.history", { limit: 2 });
  const earlier = await client.call("chat.history", { before: last.entries[0].id });
  const later = await client.call("chat.history", { after: earlier.entries[1].id, limit: 2 });
  expect([last, earlier, later].map((page) => [...textsOf(page), page.more])).toEqual([
    ["c", "re: c", true],
    ["a", "re: a", "b", "re: b", false],
    ["b", "re: b", true],
  ]);
});

it.each([
  ["the waiting input that it names", 1, ["running", "stopped", "queued"]],
  ["the running input that it names", 0, ["stopped", "queued", "queued"]],
  ["everything, if it names none", undefined, ["stopped", "stopped", "stopped"]],
])("chat.abort cancels %s", async (_, index, fates) => {
  const { h, client } = await start({ messages: { queue: { mode: "followup" } } });
  h.model.hold();
  const sent = [];
  for (const message of ["a", "b", "c"]) sent.push(await client.call("chat.send", { message }));
  await client.call("chat.abort", { runId: sent[index]?.runId });
  expect(h.fates()).toEqual(fates);
});

describe("a bad frame", () => {
  const request = (method, params) => JSON.stringify({ type: "req", id: 7, method, params });

  it.each([
    ["{", null, "not valid JSON"],
    [`{"id":7,"params":${"[".repeat(100)}${"]".repeat(100)}}`, null, "at most 64 levels"],
    [request("chat.dance"), 7, 'no method "chat.dance"'],
    [request("chat.send", { message: " " }), 7, "the message is empty"],
    [request("chat.history", { agentId: "nobody" }), 7, 'no agent "nobody"'],
    [request("chat.history", { sessionKey: "agent:../x:main" }), 7, "no session"],
  ])("%# gets an error that names the cause, and the connection goes on", async (frame, id, words) => {
    const { client } = await start();
    client.socket.send(frame);
    expect((await client.response(id)).error).toEqual({ code: "invalid", message: expect.stringContaining(words) });
    expect(await client.call("agents.list")).toMatchObject({ agents: [{ id: "main" }] });
  });

  it("that is too large closes the connection with the code for that", async () => {
    const { client } = await start();
    client.socket.send(request("chat.send", { message: "x".repeat(2 ** 20) }));
    expect((await once(client.socket, "close"))[0]).toBe(1009);
  });
});

it("a message that is too long is refused with a fate", async () => {
  const { h, client } = await start();
  const { runId } = await client.call("chat.send", { message: "x".repeat(200_001) });
  expect(client.events("chat.fate")).toMatchObject([
    { runId, fate: "refused", reason: expect.stringContaining("200,000") },
  ]);
  expect(h.model.requests).toEqual([]);
});

it("a client that stops reading is cut off, and the others go on", async () => {
  const { h, client, connect } = await start();
  const other = await connect();
  await client.call("chat.history");
  client.socket.pause();
  const delta = { sessionKey: "agent:main:main", turn: 1, step: 1, text: "x".repeat(2 ** 20), thinking: "" };
  for (let count = 0; count < 100; count++) h.gateway.feed.emit("delta", delta);
  client.socket.resume();
  await once(client.socket, "close");
  expect(client.events("chat.delta").length).toBeLessThan(50);
  expect(await other.call("agents.list")).toHaveProperty("agents");
});
