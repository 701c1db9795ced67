import { expect, it } from "vitest";
import { Driver } from "../../../src/actors/driver.ts";
import { breakOn } from "../../support/bugs.ts";
import { heard } from "../../support/scripted-model.ts";
import { about } from "../inbound/support.ts";
import { MAIN, startWithPeople, writing } from "../people/support.ts";

const CONFIG = { tools: { ask: ["write"] }, messages: { queue: { mode: "followup" } } };

/** A start does not read a session that is idle or waits for a person, so its next event finds the damage. */
async function damaged(...replies) {
  const h = await startWithPeople(CONFIG);
  h.model.queue(...replies);
  const first = await h.dm("first");
  h.store().db.run("UPDATE sessions SET snapshot_checksum = 0 WHERE key = ?", MAIN);
  await h.restart();
  h.model.requests.length = 0;
  return Object.assign(h, { first });
}

it.each([
  ["idle", [], 1],
  ["waiting for approval", [writing()], 2],
])("a message that finds the snapshot damaged while its session is %s gets one turn", async (_, replies, turns) => {
  const h = await damaged(...replies);
  await h.dm("second");
  await h.advance(5000);
  expect([heard(h.model).length, h.channel.texts("1").at(-1)]).toEqual([turns, "re: second"]);
  expect(h.fates()).toEqual(["answered", "answered"]);
});

it("so does an edit", async () => {
  const h = await damaged(writing());
  await h.receive(about(h.first, "edit", { Body: "changed" }));
  await h.advance(5000);
  expect(h.model.requests.map(({ messages }) => JSON.stringify(messages).split("changed").length - 1)).toEqual([1]);
  expect(h.state()).toBe("idle");
});

it("an edit that finds the damage replaces a waiting message, and is not answered beside it", async () => {
  const h = await startWithPeople(CONFIG);
  h.model.queue(writing());
  await h.dm("first");
  const waiting = await h.dm("on Monday");
  h.store().db.run("UPDATE sessions SET snapshot_checksum = 0 WHERE key = ?", MAIN);
  await h.restart();
  await h.receive(about(waiting, "edit", { Body: "on Friday" }));
  await h.advance(5000);
  expect(h.channel.texts("1").filter((text) => text.includes("day"))).toEqual(["re: on Friday"]);
  expect(h.fates()).toEqual(["answered", "answered", "applied"]);
});

it("a start resumes a session whose rebuild has set its last message aside", async () => {
  const h = await startWithPeople(CONFIG);
  h.model.hold();
  await h.dm("first");
  h.store().db.run("UPDATE sessions SET snapshot_checksum = 0 WHERE key = ?", MAIN);
  let crashes = 3;
  breakOn(Driver.prototype, "send", (event) => event.type === "message" && crashes-- > 0);
  await h.restart();
  expect([h.fates(), h.state()]).toEqual([["set_aside"], "idle"]);
});
