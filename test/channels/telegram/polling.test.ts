import { afterEach, expect, test, vi } from "vitest";
import { createHold } from "../../support/fake-model.ts";
import { ana, failureOf, listen, openAccount, setUp } from "./harness.ts";

const DAY_MS = 24 * 60 * 60_000;
const offsets = (api) => api.callsOf("getUpdates").map(({ params }) => params.offset);

afterEach(() => vi.useRealTimers());

/** Receives one message, stops, and returns the saved cursor. */
async function cursorAfterOneMessage(api, adapter) {
  const gateway = listen(adapter);
  api.dm(ana, "first");
  await expect.poll(api.unconfirmed).toBe(0);
  await gateway.stop();
  return gateway.cursor;
}

test("only getMe comes before the first poll, and the account is ready by then", async () => {
  const { api, adapter } = await setUp();
  expect(api.calls).toEqual([]);
  const gateway = listen(adapter);
  await expect.poll(api.isPolling).toBe(true);
  const awaited = api.calls.map(({ method }) => method).filter((method) => method !== "deleteMyCommands");
  expect(awaited).toEqual(["getMe", "getUpdates"]);
  expect(gateway.isReady).toBe(true);
  await expect(gateway.stop()).resolves.toBeUndefined();
});

test("an update is confirmed only after it is stored", async () => {
  const { api, adapter } = await setUp();
  const disk = createHold();
  const gateway = listen(adapter, { beforeStore: () => disk.promise });
  const { update } = api.dm(ana, "hello");
  await expect.poll(() => gateway.signsOfLife).toBe(1);
  await expect.poll(() => api.callsOf("deleteMyCommands")).toHaveLength(1);
  expect([offsets(api), gateway.cursor]).toEqual([[undefined], undefined]);
  disk.release();
  await expect.poll(() => offsets(api)).toEqual([undefined, update.update_id + 1]);
  expect(gateway.bodies()).toEqual(["hello"]);
});

test("an update that could not be stored comes again on the next connection", async () => {
  const { api, adapter } = await setUp();
  api.dm(ana, "hello");
  const failing = listen(adapter, { beforeStore: () => Promise.reject(new Error("disk full")) });
  await expect(failing.ended).rejects.toThrow("disk full");
  const next = listen(adapter, { cursor: failing.cursor });
  await expect.poll(next.bodies).toEqual(["hello"]);
});

test("a restart resumes from the saved cursor", async () => {
  const { api, adapter } = await setUp();
  api.fail("getUpdates", { status: 502, when: ({ offset }) => offset !== undefined });
  api.dm(ana, "stored but not confirmed");
  const before = listen(adapter);
  expect(await failureOf(before.ended)).toMatchObject({ failure: "transient" });
  api.dm(ana, "new");
  await expect.poll(listen(adapter, { cursor: before.cursor }).bodies).toEqual(["new"]);
});

test("a replayed update does not move the offset back", async () => {
  const { api, adapter } = await setUp();
  const [{ update: first }, { update: second }] = [api.dm(ana, "one"), api.dm(ana, "two")];
  const gateway = listen(adapter);
  await expect.poll(api.isPolling).toBe(true);
  const { cursor } = gateway;
  api.redeliver(first);
  await expect.poll(() => offsets(api)).toEqual([undefined, second.update_id + 1, second.update_id + 1]);
  expect(gateway.cursor).toBe(cursor);
});

test("another bot's cursor is not used", async () => {
  const { api, adapter } = await setUp();
  const cursor = await cursorAfterOneMessage(api, adapter);
  const other = api.addBot("42:another-token");
  other.dm(ana, "to the new bot");
  const opened = await openAccount({ botToken: other.token, apiRoot: other.url });
  await expect.poll(listen(opened.adapter, { cursor }).bodies).toEqual(["to the new bot"]);
});

test("another API server's cursor is not used", async () => {
  const [before, after] = [await setUp(), await setUp()];
  const cursor = await cursorAfterOneMessage(before.api, before.adapter);
  after.api.dm(ana, "on the new server");
  await expect.poll(listen(after.adapter, { cursor }).bodies).toEqual(["on the new server"]);
});

test.each(["", "5000", "{", '{"offset":5000}'])("the unreadable cursor %j is not used", async (cursor) => {
  const { api, adapter } = await setUp();
  api.dm(ana, "hello");
  await expect.poll(listen(adapter, { cursor }).bodies).toEqual(["hello"]);
});

test("update IDs that restarted lower during a week offline lose nothing", async () => {
  const { api, adapter } = await setUp();
  const cursor = await cursorAfterOneMessage(api, adapter);
  vi.setSystemTime(Date.now() + 7 * DAY_MS);
  api.restartUpdateIds(5);
  api.dm(ana, "a week later");
  await expect.poll(listen(adapter, { cursor }).bodies).toEqual(["a week later"]);
});

test("update IDs that restarted lower during an idle week lose nothing", async () => {
  const { api, adapter } = await setUp();
  api.dm(ana, "first");
  const gateway = listen(adapter);
  await expect.poll(api.isPolling).toBe(true);
  vi.setSystemTime(Date.now() + 7 * DAY_MS);
  api.restartUpdateIds(5);
  api.expirePoll();
  // Between two polls, where a stale offset would confirm it unseen.
  await Promise.resolve();
  api.dm(ana, "a week later");
  await expect.poll(() => offsets(api)).toEqual([undefined, 1001, undefined, 6]);
  expect(gateway.bodies()).toEqual(["first", "a week later"]);
});

test("an empty answer is a sign of life, and comes before the connection counts as stalled", async () => {
  const { api, adapter } = await setUp();
  const gateway = listen(adapter);
  await expect.poll(api.isPolling).toBe(true);
  api.expirePoll();
  await expect.poll(() => gateway.signsOfLife).toBe(1);
  expect(adapter.stallMs).toBeGreaterThan(api.callsOf("getUpdates")[0].params.timeout * 1000);
});

test("a stalled poll can be abandoned, and the waiting update arrives once", async () => {
  const { api, adapter } = await setUp();
  api.stallPoll();
  api.dm(ana, "waiting");
  const stalled = listen(adapter);
  await expect.poll(() => api.callsOf("getUpdates")[0]?.status).toBe("hung");
  await stalled.stop();
  const next = listen(adapter);
  await expect.poll(api.unconfirmed).toBe(0);
  expect([stalled.signsOfLife, stalled.bodies(), next.bodies()]).toEqual([0, [], ["waiting"]]);
});

test("an unreadable update is handed over as such, with a warning, and holds up nothing", async () => {
  const { api, adapter, warnings } = await setUp();
  api.push({ message: { message_id: 1, from: ana, text: "no chat" } });
  api.dm(ana, "fine");
  const gateway = listen(adapter);
  await expect.poll(api.unconfirmed).toBe(0);
  expect(gateway.bodies()).toEqual([undefined, "fine"]);
  expect(warnings).toEqual([expect.stringContaining("Message 1 in chat unknown")]);
});

test("a leftover webhook is removed and its pending updates are kept", async () => {
  const { api, adapter } = await setUp();
  await fetch(`${api.url}/bot${api.token}/setWebhook?url=https://old.example/hook`);
  expect(api.webhook()).toBeDefined();
  api.dm(ana, "pending");
  await expect.poll(listen(adapter).bodies).toEqual(["pending"]);
  expect(api.webhook()).toBeUndefined();
});

test("a second poller gets the first an error that says what to do", async () => {
  const { api, adapter } = await setUp();
  const first = listen(adapter);
  await expect.poll(api.isPolling).toBe(true);
  listen(adapter);
  const message = expect.stringContaining("Another program is using this bot token");
  expect(await failureOf(first.ended)).toMatchObject({ failure: "transient", message });
});

test("a refused token is an auth error, and the account is never ready", async () => {
  const { adapter } = await setUp({ botToken: "1:revoked" });
  const gateway = listen(adapter);
  expect(await failureOf(gateway.ended)).toMatchObject({
    failure: "auth",
    message: expect.stringContaining("@BotFather"),
  });
  expect(gateway.isReady).toBe(false);
});

test("the menu holds the commands that Telegram accepts", async () => {
  const commands = [
    { name: "stop", description: "Stop the run" },
    { name: "two-words", description: "No hyphens in a menu" },
    { name: "long", description: "x".repeat(300) },
  ];
  const { api, adapter } = await setUp({}, { commands });
  listen(adapter);
  await expect.poll(api.commands).toEqual([
    { command: "stop", description: "Stop the run" },
    { command: "long", description: "x".repeat(256) },
  ]);
});

test.each([
  [{ status: 500 }, [expect.stringContaining("command menu")]],
  [{ hang: "before" }, []],
])("messages arrive although the menu call meets %j", async (fault, expected) => {
  const { api, adapter } = await setUp({}, { commands: [{ name: "stop", description: "Stop the run" }] });
  api.fail("setMyCommands", fault);
  api.dm(ana, "hello");
  const gateway = listen(adapter);
  await expect.poll(gateway.bodies).toEqual(["hello"]);
  await expect.poll(() => [...gateway.warnings.values()]).toEqual(expected);
});

test("a menu that is no longer wanted is deleted", async () => {
  const { api, adapter } = await setUp({}, { commands: [{ name: "stop", description: "Stop the run" }] });
  const before = listen(adapter);
  await expect.poll(api.commands).toHaveLength(1);
  await before.stop();
  listen((await openAccount({ botToken: api.token, apiRoot: api.url })).adapter);
  await expect.poll(api.commands).toEqual([]);
});

test("a cursor from before upgrades were kept in it is used", async () => {
  const { api, adapter } = await setUp();
  const { update } = api.dm(ana, "stored already");
  api.dm(ana, "new");
  const stream = `${api.me.id}@${new URL(api.url).host}`;
  const cursor = JSON.stringify({ stream, offset: update.update_id + 1, movedAt: Date.now() });
  await expect.poll(listen(adapter, { cursor }).bodies).toEqual(["new"]);
});
