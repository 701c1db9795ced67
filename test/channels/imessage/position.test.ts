import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { imessage } from "../../../channels/imessage/definition.ts";
import { startImsg } from "../../support/peers/imsg.ts";
import { isRunning } from "../../support/peers/program.ts";
import { failureOf, open, soon, started } from "../account.ts";
import { online, refusal } from "../online.ts";

const rowOf = ({ cursor }) => JSON.parse(cursor).row;

/** A Mac with some history, and the cursor that a first connection leaves. */
async function firstStart(...history) {
  const mac = await started(startImsg());
  for (const [text, fields] of history) mac.write(text, fields);
  const first = await (await open(imessage, mac.settings)).connect();
  await failureOf(first.stop());

  /** Everything that a new connection is given, up to a message written once it is up. */
  async function resume(settings) {
    const gateway = await (await open(imessage, { ...mac.settings, ...settings })).connect({ cursor: first.cursor });
    mac.write("live", { chat_id: 1 });
    await soon(() => gateway.bodies().includes("live"));
    return gateway.bodies();
  }
  return { mac, first, resume };
}

test.each([
  ["an empty database", []],
  ["a database with history", [["old"], ["older chat", { chat_id: 2 }]]],
  [
    "a message set to be sent later",
    [["old"], ["later", { chat_id: 2, is_from_me: true, created_at: "2999-01-01T00:00:00.000Z" }], ["old too"]],
  ],
])("after a first start on %s, what came while it was down arrives, and nothing older", async (_, history) => {
  const { mac, first, resume } = await firstStart(...history);
  mac.write("one");
  mac.write("two", { chat_id: 3 });
  expect(await resume()).toEqual(["one", "two", "live"]);
  expect(first.bodies()).toEqual([]);
});

test("old messages that iCloud restores to new rows are not answered", async () => {
  const { mac, resume } = await firstStart(["old"]);
  mac.write("restored", { created_at: "2020-01-01T00:00:00.000Z" });
  expect(await resume()).toEqual(["live"]);
});

test("a database that was replaced by a shorter one is read from its end", async () => {
  const { mac, resume } = await firstStart(["a"], ["b"], ["c"]);
  mac.rows.length = 1;
  expect(await resume()).toEqual(["live"]);
});

test("the stored row is not used for another database", async () => {
  const { mac, resume } = await firstStart(["old"]);
  const dbPath = join(mac.dir, "other.db");
  writeFileSync(dbPath, "");
  mac.write("history of the other");
  expect(await resume({ dbPath })).toEqual(["live"]);
  expect(mac.runs().map(({ args }) => args)).toEqual([["rpc"], ["rpc", "--db", dbPath]]);
});

test("the cursor passes a row only when it and all before it are stored", async () => {
  let commit;
  const slow = new Promise((resolve) => (commit = resolve));
  const beforeStore = ([{ Body }]) => Body === "slow" && slow;
  const { peer, gateway, next } = await online(imessage, startImsg(), {}, { beforeStore });
  peer.write("slow");
  peer.write("own", { is_from_me: true });
  peer.write("quick");
  expect([(await next()).Body, rowOf(gateway)]).toEqual(["quick", -1]);
  commit();
  await expect.poll(() => rowOf(gateway)).toBe(3);
});

test("a row that cannot be stored ends the connection with the cursor before it", async () => {
  const beforeStore = () => Promise.reject(new Error("disk full"));
  const { peer, gateway } = await online(imessage, startImsg(), {}, { beforeStore });
  peer.write("lost?");
  await expect(gateway.ended).rejects.toThrow("disk full");
  expect(rowOf(gateway)).toBe(-1);
});

test("an overflow ends the connection and its process, so that the next reads on from the cursor", async () => {
  const { peer, gateway } = await online(imessage, startImsg());
  peer.notify("watch.overflow", { resume_after_rowid: 9, reason: "buffer_limit_exceeded" });
  expect(await failureOf(gateway.ended)).toMatchObject(refusal("transient", "buffer_limit_exceeded"));
  await soon(() => !isRunning(peer.runs()[0].pid));
});

test.each([
  ["cliPath", refusal("transient", "Install it, or set cliPath")],
  ["dbPath", refusal("auth", "Full Disk Access")],
])("a %s that leads nowhere gets advice", async (key, expected) => {
  const mac = await startImsg();
  expect(await failureOf(online(imessage, mac, { [key]: join(mac.dir, "missing") }))).toMatchObject(expected);
});

test("a tapback as the last row is not taken for a replaced database, and does not come again", async () => {
  const { peer, gateway, connect } = await online(imessage, startImsg());
  const { guid } = peer.write("hello");
  for (const _ of [1, 2]) peer.tapback(guid);
  await soon(() => rowOf(gateway) === 3);
  await failureOf(gateway.stop());
  const again = await connect({ cursor: gateway.cursor });
  peer.write("live");
  await soon(() => again.bodies().includes("live"));
  expect(again.received).toHaveLength(1);
});
