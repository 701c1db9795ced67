import { describe, expect, it } from "vitest";
import { discord } from "../../../channels/discord/definition.ts";
import { INTENTS } from "../../../channels/discord/socket.ts";
import { freePort } from "../../support/ports.ts";
import { ANA, GENERAL, THREAD, TOKEN } from "../../support/peers/discord.ts";
import { createHold } from "../../support/scripted-model.ts";
import { connected, failureOf, listen, openAccount, setUp } from "./harness.ts";

const sequenceOf = (link) => JSON.parse(link.cursor || "{}").sequence;
const greetings = (api) => api.gateway.frames.filter(({ op }) => op !== 1);

/** A connection that has stored one message, which is event 2. */
async function afterOneMessage(options, linkOptions) {
  const account = await setUp(options);
  const link = await connected(account.adapter, linkOptions);
  account.api.dm(ANA, "one");
  await expect.poll(() => sequenceOf(link)).toBe(2);
  return { ...account, link };
}

describe("resuming", () => {
  it("gets what was written while no process ran, from the session's own address", async () => {
    const { api, link } = await afterOneMessage();
    await link.stop().catch(() => {});
    await expect.poll(api.gateway.connections).toBe(0);
    api.dm(ANA, "two");
    api.dm(ANA, "three");

    const { adapter } = await openAccount(discord, api.settings);
    const next = await connected(adapter, { cursor: link.cursor });

    await expect.poll(next.bodies).toEqual(["two", "three"]);
    expect(greetings(api).at(-1)).toEqual({
      op: 6,
      path: "/resume",
      d: { token: TOKEN, session_id: "session-1", seq: 2 },
    });
  });

  it("claims no unstored event in a heartbeat or a resume", async () => {
    const disk = createHold();
    const beforeStore = ([{ Body }]) => (Body === "two" ? disk.promise : undefined);
    const { api, adapter, link } = await afterOneMessage({ heartbeatMs: 150 }, { beforeStore });
    api.dm(ANA, "two");
    const seen = api.gateway.frames.length;
    await expect.poll(() => api.gateway.frames.length).toBeGreaterThan(seen + 1);
    expect(api.gateway.frames.at(-1)).toMatchObject({ op: 1, d: 2 });

    disk.fail(new Error("the disk is full"));
    await expect(link.ended).rejects.toThrow("the disk is full");
    const next = await connected(adapter, { cursor: link.cursor });
    await expect.poll(next.bodies).toEqual(["two"]);
  });

  it.each([
    ["Discord asks for it", (gateway) => gateway.askToReconnect(), "Told to reconnect"],
    ["the connection is cut", (gateway) => gateway.cut(), "close code 1006"],
    ["heartbeats go unanswered", (gateway) => (gateway.acksHeartbeats = false), "Zombie"],
  ])("leaves the reconnect to the gateway, and keeps the session, when %s", async (_, cause, reason) => {
    const { api, link } = await afterOneMessage({ heartbeatMs: 150 });
    cause(api.gateway);

    expect(await failureOf(link.ended)).toMatchObject({
      failure: "transient",
      message: expect.stringContaining(reason),
    });
    await expect.poll(api.gateway.connections).toBe(0);
    expect(sequenceOf(link)).toBe(2);
  });

  it("starts afresh, with a warning, once the session has expired", async () => {
    const { api, adapter, link, warnings } = await afterOneMessage();
    api.gateway.expireSession();
    const refused = listen(adapter, { cursor: link.cursor });
    await failureOf(refused.ended);
    expect(warnings).toEqual([expect.stringContaining("is not delivered")]);

    const fresh = await connected(adapter, { cursor: refused.cursor });
    api.dm(ANA, "two");
    expect((await fresh.next()).Body).toBe("two");
    expect(greetings(api).map(({ op }) => op)).toEqual([2, 6, 2]);
  });

  it("resumes at the general address when the session's own cannot be reached", async () => {
    const { api, adapter, link } = await afterOneMessage();
    await link.stop().catch(() => {});
    api.dm(ANA, "two");
    const cursor = JSON.stringify({ ...JSON.parse(link.cursor), resumeURL: `ws://127.0.0.1:${await freePort()}` });
    const unreached = listen(adapter, { cursor });
    await expect(unreached.ended).rejects.toThrow("ECONNREFUSED");

    const next = await connected(adapter, { cursor: unreached.cursor });
    await expect.poll(next.bodies).toEqual(["two"]);
  });

  it.each(["{", '{"botId":"7","sessionId":"s","resumeURL":"ws://127.0.0.1","sequence":4}'])(
    "ignores the cursor %s, which is damaged or another bot's",
    async (cursor) => {
      const { api, adapter } = await setUp();
      await connected(adapter, { cursor });
      expect(greetings(api).map(({ op }) => op)).toEqual([2]);
    },
  );

  it.each([
    [undefined, [expect.stringContaining("reactions do not arrive")]],
    [INTENTS, []],
  ])("goes on in a session with the intents %s, and says if reactions are missing", async (intents, warnings) => {
    const { api, adapter, link } = await afterOneMessage();
    await link.stop().catch(() => {});
    api.dm(ANA, "two");
    const next = await connected(adapter, { cursor: JSON.stringify({ ...JSON.parse(link.cursor), intents }) });
    expect([(await next.next()).Body, [...next.warnings.values()]]).toEqual(["two", warnings]);
    expect(JSON.parse(link.cursor).intents).toBe(INTENTS);
  });

  it("gets a message again rather than take its thread for a channel", async () => {
    const { api, adapter, link } = await afterOneMessage();
    api.fail(new RegExp(`GET /channels/${THREAD}`), { status: 502 });
    api.write(THREAD, ANA, "two");
    await expect(link.ended).rejects.toThrow("502");

    const next = await connected(adapter, { cursor: link.cursor });
    expect(await next.next()).toMatchObject({ peer: { id: GENERAL }, threadId: THREAD });
  });

  it("hands over an event that cannot be read as such, and goes on", async () => {
    const { api, link, warnings } = await afterOneMessage();
    api.gateway.dispatch("MESSAGE_CREATE", { type: 0 });
    api.dm(ANA, "two");
    await expect.poll(link.bodies).toEqual(["one", undefined, "two"]);
    expect(warnings).toEqual([expect.stringContaining("could not be read")]);
  });
});

describe("connecting", () => {
  it("says where to switch on a missing intent", async () => {
    const { adapter } = await setUp({ allowsContent: false });
    expect(await failureOf(listen(adapter).ended)).toMatchObject({
      failure: "auth",
      message: expect.stringContaining("switch on Message Content Intent"),
    });
  });

  it("starts no session when the day's are used up", async () => {
    const { api, adapter } = await setUp({ startsLeft: 0 });
    expect(await failureOf(listen(adapter).ended)).toMatchObject({ failure: "transient", retryAfterMs: 60_000 });
    expect(api.gateway.frames).toEqual([]);
  });

  it("takes the token and the versioned API from the environment", async () => {
    const { api } = await setUp();
    const env = { DISCORD_BOT_TOKEN: `Bot ${TOKEN}\r\n`, DISCORD_API_URL: `${api.url}/api/v10/` };
    await connected((await openAccount(discord, {}, env)).adapter);
    expect([discord.configuredBy(env), discord.configuredBy({})]).toEqual([true, false]);
  });

  it.each([
    [{}, "set token, or for the default account DISCORD_BOT_TOKEN"],
    [{ token: TOKEN, apiRoot: "http://discord.invalid" }, "apiRoot must be a URL with TLS"],
  ])("does not open with %j", async (settings, complaint) => {
    await expect(openAccount(discord, settings)).rejects.toThrow(complaint);
  });
});
