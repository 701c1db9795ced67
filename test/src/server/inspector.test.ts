import { once } from "node:events";
import { createWebSocketReceiver } from "@statelyai/inspect";
import { describe, expect, it, vi } from "vitest";
import { WebSocket } from "ws";
import { createMachine } from "xstate";
import { sessionMachine } from "../../../machines/session/machine.ts";
import { createAliases, redacted } from "../../../src/server/inspector/redact.ts";
import { toMermaid } from "../../../visualizations/diagrams/generate/mermaid.ts";
import { MAX_SESSIONS } from "../../../visualizations/inspector/protocol.ts";
import { startGateway } from "../../support/harness.ts";
import { createHold } from "../../support/scripted-model.ts";
import { SECRET, servePort } from "../../support/server.ts";

const PHONE = "15550104477";
const KEY = `agent:main:test:direct:${PHONE}`;

/** A gateway in the middle of a run that began before any inspector came. */
async function midRun() {
  const h = await startGateway({ session: { dmScope: "per-channel-peer" } });
  const hold = h.model.hold();
  await h.dm("my first secret", { from: PHONE });
  // The package's receiver cannot log in.
  const { url } = await servePort(h.gateway, { mode: "none" });

  async function attach(query = "") {
    const events = [];
    createWebSocketReceiver({ server: `${url}/ws/inspector?${query}` }).subscribe((event) => events.push(event));
    await vi.waitUntil(() => events.length > 0, { timeout: 10_000 });
    const ofType = (type) => events.filter((event) => event.type === `@xstate.${type}`);
    const sessionSteps = () => ofType("snapshot").filter(({ sessionId }) => sessionId !== "router");
    const reaches = (value) => expect.poll(() => sessionSteps().at(-1)?.snapshot.value).toEqual(value);
    return { events, ofType, sessionSteps, reaches };
  }
  return Object.assign(h, { hold, url, attach });
}

const RUNNING = { active: { input: "running", step: "callingModel" } };
const STEERING = { active: { input: "steering", step: "callingModel" } };

async function steerAndFinish(h, inspector) {
  await h.dm("my second secret", { from: PHONE });
  await inspector.reaches(STEERING);
  h.hold.release("the secret answer");
  await h.advance(5000);
  await inspector.reaches("idle");
}

describe("the package's receiver", () => {
  it("is introduced to the router and to a session that is already running", async () => {
    const { ofType } = await (await midRun()).attach();
    await expect.poll(() => ofType("actor")).toHaveLength(2);
    const [router, session] = ofType("actor");
    expect(router).toMatchObject({ name: "router", rootId: "router", snapshot: { value: { serving: "open" } } });
    expect(session).toMatchObject({ parentId: "router", rootId: "router", snapshot: { value: RUNNING } });
    expect(router.snapshot.context.running).toEqual([session.sessionId]);
  });

  it("can rebuild the whole machine from the definition", async () => {
    const { ofType } = await (await midRun()).attach();
    await expect.poll(() => ofType("actor")).toHaveLength(2);
    const linesOf = ({ root }) => new Set(toMermaid(root).split("\n"));
    expect(linesOf(createMachine(JSON.parse(ofType("actor")[1].definition)))).toEqual(linesOf(sessionMachine));
  });

  it("follows the run, each event before its snapshot", async () => {
    const h = await midRun();
    const inspector = await h.attach();
    await steerAndFinish(h, inspector);
    const { events, sessionSteps } = inspector;
    expect(sessionSteps()[0]).toMatchObject({ event: { type: "message" }, snapshot: { value: STEERING } });
    expect(sessionSteps().at(-1).event.type).toBe("model.answered");
    for (const step of sessionSteps())
      expect(events[events.indexOf(step) - 1]).toMatchObject({ type: "@xstate.event", event: step.event });
    expect(new Set(events.map(({ sessionId }) => sessionId)).size).toBe(2);
  });

  it("sees a message go to the router, and from there to its session", async () => {
    const h = await midRun();
    const inspector = await h.attach(`session=${KEY}&reveal=1`);
    await h.dm("someone else", { from: "2" });
    await steerAndFinish(h, inspector);
    const messages = inspector.ofType("event").filter(({ event }) => (event.event ?? event).type === "message");
    expect(messages).toMatchObject([
      { sessionId: "router", event: { type: "session.event", key: KEY } },
      { sourceId: "router", sessionId: KEY, event: { type: "message", text: "my second secret" } },
    ]);
  });

  it("meets a later session before its first event, up to a limit", async () => {
    const h = await midRun();
    const { events, ofType, reaches } = await h.attach();
    h.model.script = () => createHold().promise;
    for (let sender = 0; sender < MAX_SESSIONS + 2; sender++) await h.dm("hello", { from: `${sender}` });
    await h.dm("the last event", { from: PHONE });
    await reaches(STEERING);
    expect(ofType("actor")).toHaveLength(1 + MAX_SESSIONS);
    const { sessionId } = ofType("actor")[2];
    expect(events.find((event) => event.sessionId === sessionId)).toMatchObject({ snapshot: { value: "idle" } });
  });

  it("hears only of the session that was asked for", async () => {
    const h = await midRun();
    const inspector = await h.attach(`session=${KEY}&reveal=1`);
    await h.dm("someone else", { from: "2" });
    await steerAndFinish(h, inspector);
    expect(new Set(inspector.events.map(({ sessionId }) => sessionId))).toEqual(new Set(["router", KEY]));
  });
});

describe("what people said, and who they are", () => {
  async function stream(query) {
    const h = await midRun();
    const inspector = await h.attach(query);
    await steerAndFinish(h, inspector);
    return inspector;
  }

  it.each(["", `session=${KEY}`, "reveal=0"])("stays out of the stream for the query %j", async (query) => {
    const { events, sessionSteps } = await stream(query);
    expect(JSON.stringify(events)).not.toMatch(new RegExp(`secret|${PHONE}`));
    expect(sessionSteps().at(-1).event.final).toMatchObject({ kind: "text", digest: expect.stringMatching(/^~/) });
    expect(sessionSteps()[0].event.input.queue.mode).toBe("steer");
  });

  it("is included when asked for", async () => {
    const [first] = (await stream("reveal=1")).sessionSteps();
    expect(first).toMatchObject({ sessionId: KEY, event: { text: "my second secret" } });
  });

  it("is hidden in a field that is new, under aliases that differ between attachments", () => {
    const data = { nickname: "Ada", friends: ["Ada", "Bob"] };
    const [one, other] = [redacted(data, createAliases()), redacted(data, createAliases())];
    expect(JSON.stringify(one)).not.toMatch(/Ada|Bob/);
    expect(one.friends.map((friend) => friend === one.nickname)).toEqual([true, false]);
    expect(other.nickname).not.toBe(one.nickname);
  });
});

describe("the socket", () => {
  it("needs the secret", async () => {
    const { gateway } = await startGateway();
    const { url } = await servePort(gateway);
    const open = (headers) => once(new WebSocket(`${url}/ws/inspector`, { headers }), "message");
    await expect(open({})).rejects.toThrow("401");
    await expect(open({ authorization: `Bearer ${SECRET}`, origin: "http://other.example" })).rejects.toThrow("403");
    expect(gateway.feed.isWatched).toBe(false);
    expect(JSON.parse(await open({ authorization: `Bearer ${SECRET}` }).then(([data]) => data)).name).toBe("router");
  });

  it("leaves nothing listening once it has closed", async () => {
    const { url, gateway } = await midRun();
    const socket = new WebSocket(`${url}/ws/inspector`);
    await once(socket, "message");
    expect(gateway.feed.isWatched).toBe(true);
    socket.close();
    await expect.poll(() => gateway.feed.isWatched).toBe(false);
  });

  it.each(["agent:main:nobody", "agent:other:main", "", "x".repeat(500)])("refuses the session %#", async (key) => {
    const { url } = await midRun();
    const [code, reason] = await once(new WebSocket(`${url}/ws/inspector?session=${key}`), "close");
    expect([code, String(reason)]).toEqual([4404, "There is no such session."]);
  });

  it("passes over a session whose snapshot is damaged", async () => {
    const h = await midRun();
    h.store().db.run("UPDATE sessions SET snapshot_checksum = 0");
    const { ofType, reaches } = await h.attach();
    await h.dm("more", { from: PHONE });
    await reaches(STEERING);
    expect(ofType("actor")).toHaveLength(2);
    expect(h.logs).toContainEqual(expect.objectContaining({ msg: expect.stringContaining("checksum") }));
  });
});
