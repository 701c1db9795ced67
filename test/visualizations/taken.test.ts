import { describe, expect, it } from "vitest";
import { transitionsTaken } from "../../visualizations/chart/taken.ts";
import { labelOf, transitionsOf } from "../../visualizations/diagrams/generate/labels.ts";
import { statesUnder } from "../../visualizations/diagrams/generate/sheets.ts";
import { startGateway } from "../support/harness.ts";

/** A gateway whose transitions are watched, as the words on the labels that a chart would mark. */
async function watched(config) {
  const h = await startGateway(config);
  const seen = [];
  h.gateway.feed.on("transition", (transition) => seen.push(transition));
  const marked = ({ before, event }) => {
    const labels = statesUnder(before.machine.root).flatMap(transitionsOf).map(labelOf);
    return transitionsTaken(before, event).map((id) => labels.find(({ ids }) => ids.includes(id)).text);
  };
  const of = (machine) => seen.filter(({ after }) => after.machine.id === machine);
  return Object.assign(h, { of, marks: (machine) => of(machine).map(marked) });
}

describe("watching the gateway", () => {
  it("shows every arrow of a turn, the eventless ones too", async () => {
    const h = await watched();
    await h.dm("hello");
    expect(h.marks("session")).toEqual([
      ["message", "[arrivalWantsTurn]"],
      ["slot.granted [isTurn]", "[noSteerIsReady]"],
      ["model.answered", "[finalIsVisible]", "otherwise", "[nothingWaits]"],
    ]);
    expect(h.marks("router")).toContainEqual(["session.changed", "[canSeatNext]"]);
    expect(h.marks("delivery").at(-1)).toEqual(["sent"]);
  });

  it("shows a connection by its account", async () => {
    const h = await watched();
    h.channel.link("default").alive();
    expect(h.marks("connection")).toEqual([["alive"]]);
    expect(h.of("connection")[0].actorId).toBe("test/default");
  });

  it.each([
    ["new", ["message", "[overflowNew]"]],
    ["old", ["message", "[overflowOld]", "[hasArrival]"]],
    ["summarize", ["message", "[overflowSummarize]", "[hasArrival]"]],
  ])("names the overflow policy %s", async (drop, expected) => {
    const h = await watched({ messages: { queue: { mode: "followup", cap: 1, drop } } });
    h.model.hold();
    for (const text of ["runs", "waits", "overflows"]) await h.dm(text);
    expect(h.marks("session").at(-1)).toEqual(expected);
  });

  it("shows nothing of a session's event that was rolled back", async () => {
    const h = await watched();
    h.model.hold();
    await h.dm("hello");
    const undone = h.gateway.host.writer.request("agent:main:main", (scope) => {
      scope.send({ type: "stop" });
      throw new Error("undone");
    });
    await expect(undone).rejects.toThrow("undone");
    expect(h.of("session").map(({ event }) => event.type)).toEqual(["message", "slot.granted"]);
  });
});
