import { describe, expect, it, vi } from "vitest";
import { ChannelError } from "../../../../channels/contract.ts";
import { createHold } from "../../../support/scripted-model.ts";
import { MAIN, startConsole } from "./support.ts";

const PAIRING = { channels: { test: { dmPolicy: "pairing" } } };

describe("watching", () => {
  it("sends one update for a burst, and none while nothing differs", async () => {
    const { h, pass, watch } = await startConsole();
    const session = await watch("session");
    for (let n = 0; n < 20; n++) await h.dm("hi");
    await pass(60_000);
    expect(session.updates().map(({ data }) => data.messages.length)).toEqual([0, 20]);
  });

  it("leaves no listener or timer once a view is replaced, unwatched or disconnected", async () => {
    const { h, client, watch } = await startConsole();
    const { feed } = h.gateway;
    const load = () => [
      h.clock.pending(),
      ...["transition", "snapshot", "fate"].map((name) => feed.listenerCount(name)),
    ];
    const atRest = load();
    await watch("session");
    await watch("session");
    await client.call("console.unwatch", { view: "session" });
    expect(load()).toEqual(atRest);

    for (const view of ["overview", "sessions", "session", "machine", "unanswered", "people"])
      await watch(view, { machine: "router" });
    expect(feed.isWatched).toBe(true);
    client.socket.close();
    await expect.poll(load).toEqual(atRest);
  });

  it("reports a view that cannot be read, and recovers", async () => {
    const { h, pass, watch } = await startConsole();
    const list = await watch("sessions");
    vi.spyOn(h.store().browsing, "sessions").mockImplementationOnce(() => {
      throw new Error("disk I/O error");
    });
    await pass(2000);
    await pass(2000);
    expect(list.updates().map(({ data, problem }) => problem ?? data)).toEqual([
      { sessions: [] },
      expect.stringContaining("Its log says why"),
      { sessions: [] },
    ]);
  });

  it.each([
    ["console.watch", { view: "weather", watchId: 1 }, "overview"],
    ["console.watch", { view: "machine", watchId: 1, params: { machine: "session" } }, "router"],
    ["console.watch", { view: "session", watchId: 1, params: { sessionKey: "agent:main:nobody" } }, "no session"],
    ["console.watch", { view: "sessions", watchId: 1, params: { query: "x".repeat(201) } }, "query"],
    ["console.journal", { sessionKey: "agent:ghost:main" }, "no session"],
    ["console.messages", { sessionKey: MAIN, before: -1 }, "before"],
    ["console.approve", { channel: "test", code: "NOPE" }, "No pairing request"],
    ["console.watch", { view: "unanswered", watchId: 1, params: { fate: "answered" } }, "fate"],
    ["console.reject", { channel: "test", code: "NOPE" }, "No pairing request"],
    ["console.revoke", { channel: "test", senderId: "1" }, "not approved"],
    ["console.retry", { id: "main/1" }, "not among the failures"],
    ["console.dismiss", { id: "ghost/1" }, "not among the failures"],
    ["console.dance", {}, "no method"],
  ])("refuses %s with %j", async (method, params, cause) => {
    const { client } = await startConsole();
    expect(await client.call(method, params)).toEqual({
      error: { code: "invalid", message: expect.stringContaining(cause) },
    });
  });
});

describe("the overview", () => {
  it("lists a pairing request until it is approved", async () => {
    const { h, client, watch } = await startConsole(PAIRING);
    const overview = await watch("overview");
    await h.dm("let me in", { sender: { id: "1", name: "Ana" } });
    const { pairing, lacksOwner, fates } = await overview.current();
    expect({ pairing, lacksOwner, fates }).toMatchObject({
      pairing: [{ channel: "test", senderName: "Ana" }],
      lacksOwner: true,
      fates: { refused: 1 },
    });

    expect(await client.call("console.approve", pairing[0])).toMatchObject({ senderId: "1", owner: true });
    expect(await overview.current()).toMatchObject({ pairing: [], lacksOwner: false });
    expect(h.fate(await h.dm("thanks"))).toBe("answered");
  });

  it("forgets a request that expires, which nothing announces", async () => {
    const { h, client, watch } = await startConsole(PAIRING);
    await h.dm("let me in");
    const overview = await watch("overview");
    expect((await overview.current()).pairing).toHaveLength(1);
    h.gateway.stores.shared.db.run("UPDATE pairing_requests SET expires_at = ?", h.clock.now() + 500);
    await h.advance(2000);
    await client.call("agents.list");
    expect(overview.updates().at(-1).data.pairing).toEqual([]);
  });

  it("says why a channel is down", async () => {
    const { h, watch } = await startConsole();
    const overview = await watch("overview");
    h.channel.disconnect(new Error("connection reset"));
    const { channels } = await overview.current();
    expect(channels).toContainEqual({
      channel: "test",
      accountId: "default",
      state: "lost",
      problem: "connection reset",
    });
  });
});

describe("the other machines", () => {
  it("shows the router filling up", async () => {
    const { h, watch } = await startConsole({ agents: { defaults: { maxConcurrent: 1 } } });
    const router = await watch("machine", { machine: "router" });
    expect((await router.current()).actors).toMatchObject([{ value: { serving: "open" } }]);
    h.model.hold();
    await h.dm("hi");
    expect((await router.current()).actors).toMatchObject([
      { value: { serving: "full" }, event: "session.event", facts: { "Run slots in use": "1 of 1" } },
    ]);
  });

  it("shows a connection that was up before the watch, and then its loss", async () => {
    const { h, watch } = await startConsole();
    const connections = await watch("machine", { machine: "connection" });
    const account = async () => (await connections.current()).actors.find(({ id }) => id === "test/default");
    expect(await account()).toMatchObject({ value: { up: "connected" } });
    h.channel.disconnect();
    expect(await account()).toMatchObject({ event: "lost", deadlines: { retry: expect.any(Number) } });
  });

  it("keeps a stuck delivery in view, however many others come and go", async () => {
    const { h, watch } = await startConsole({ session: { dmScope: "per-channel-peer" } });
    h.channel.intercept = (call, { to }) => {
      if (call === "send" && to === "stuck") throw new ChannelError("transient", "slow down", 20_000);
    };
    await h.dm("hi", { from: "stuck" });
    const deliveries = await watch("machine", { machine: "delivery" });
    for (let n = 0; n < 60; n++) await h.dm("hi", { from: `n${n}` });
    const { actors } = await deliveries.current();
    expect(actors).toHaveLength(50);
    expect(actors[0]).toMatchObject({ id: expect.stringContaining("stuck"), facts: { Unsent: 1 } });
    expect(actors.at(-1)).toMatchObject({ id: expect.stringContaining("n59"), event: "sent" });
  });

  it("lists a stuck delivery ahead of 50 that are only slow, and marks its channel until it is sent", async () => {
    const { h, pass, watch } = await startConsole({ session: { dmScope: "per-channel-peer" } });
    const [deliveries, overview] = [await watch("machine", { machine: "delivery" }), await watch("overview")];
    const health = async () => (await overview.current()).channels.find(({ channel }) => channel === "test");
    const slow = createHold();
    h.channel.intercept = (call, { to }) => {
      if (call === "send" && to === "stuck") throw new ChannelError("transient", "502", 5000);
      return call === "send" && slow.promise;
    };
    for (let n = 0; n <= 50; n++) await h.dm("hi", { from: n < 50 ? `n${n}` : "stuck" });
    await pass(2000);
    const { actors, ...rest } = await deliveries.current();
    expect([actors[0], rest]).toMatchObject([
      { id: expect.stringContaining("stuck"), stuck: "502" },
      { more: 1, moreStuck: 0 },
    ]);
    expect(await health()).toMatchObject({ state: "connected", stuck: { unsent: 51, error: "502" } });

    h.channel.intercept = () => {};
    slow.release();
    await pass(7000);
    expect((await health()).stuck).toBeUndefined();
  });
});
