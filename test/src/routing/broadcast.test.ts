import { expect, test } from "vitest";
import { broadcastGroupFor } from "../../../src/routing/broadcast.ts";
import { configOf } from "../../support/config.ts";
import { from } from "./subjects.ts";

const groupFor = (broadcast, subject) =>
  broadcastGroupFor(configOf({ agents: { entries: { a: {}, b: {} } }, broadcast }), subject);

test("a bare key runs every listed agent, in parallel and on WhatsApp alone", () => {
  const broadcast = { "+15550001": ["b", "A"] };
  expect(groupFor(broadcast, from("whatsapp", "direct:+15550001"))).toEqual({
    agents: ["b", "a"],
    mentionGating: false,
    isNamed: false,
    strategy: "parallel",
    key: "broadcast.+15550001",
  });
  expect(groupFor(broadcast, from("signal", "direct:+15550001"))).toBeUndefined();
});

test("a key with a channel outranks the bare one, even when it is empty", () => {
  const subject = from("whatsapp", "group:1@g.us");
  expect(groupFor({ "1@g.us": ["a"], "whatsapp:1@g.us": ["b"] }, subject).agents).toEqual(["b"]);
  expect(groupFor({ "1@g.us": ["a"], "whatsapp:1@g.us": [] }, subject)).toBeUndefined();
});

test.each([
  [["a", "b"], true],
  [{ agents: ["a", "b"] }, true],
  [{ agents: ["a", "b"], mentionGating: false }, false],
])("%j has mentionGating %s, in the room's threads too", (entry, mentionGating) => {
  const group = groupFor({ strategy: "sequential", "slack:C1": entry }, from("slack", "channel:C1", { threadId: "1" }));
  expect(group).toMatchObject({ agents: ["a", "b"], mentionGating, strategy: "sequential" });
});

test.each(["strategy", "constructor"])("a peer called %s has no group", (id) => {
  expect(groupFor({ strategy: "parallel" }, from("whatsapp", `group:${id}`))).toBeUndefined();
});
