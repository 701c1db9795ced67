import { describe, expect, it } from "vitest";
import { connectionMachine } from "../../machines/connection.ts";
import { drive } from "./drive.ts";

const ALIVE = { type: "alive" };
const ready = (stallMs) => ({ type: "ready", stallMs });
const lost = (failure, more) => ({ type: "lost", failure, chance: 0.5, ...more });
const connecting = () => drive(connectionMachine, { current: ({ attempt }) => ({ attempt }) }).send({ type: "start" });

describe("the connection machine", () => {
  it("gives an attempt a minute, and the next one a new number", () => {
    const connection = connecting();
    expect(connection.effects).toEqual([{ type: "connect", attempt: 1 }]);
    expect([connection.ring("watchdog"), connection.ring("retry")]).toEqual([60_000, 500]);
    expect(connection.effects).toEqual([{ type: "connect", attempt: 2 }]);
  });

  it("doubles its pause up to 30 seconds, until the platform shows a sign of life", () => {
    const connection = connecting();
    const pauses = [500, 1000, 2000, 4000, 8000, 16_000, 30_000];
    expect(pauses.map(() => connection.send(ready(0), lost("transient")).ring("retry"))).toEqual(pauses);
    expect(connection.send(ready(0), ALIVE, lost("transient")).ring("retry")).toBe(500);
  });

  it.each([
    ["auth", {}, 300_000],
    ["transient", { retryAfterMs: 90_000 }, 90_000],
    ["transient", { chance: 0 }, 450],
    ["transient", { chance: 0.75 }, 525],
  ])("after a failure of kind %s with %j waits %i ms", (failure, more, retry) => {
    expect(connecting().send(lost(failure, more)).timers()).toEqual({ retry });
  });

  it("counts a stall from the last sign of life", () => {
    const connection = connecting().send(ready(45_000));
    expect(connection.timers()).toEqual({ watchdog: 45_000 });
    connection.now += 10_000;
    expect(connection.send(ALIVE).timers()).toEqual({ watchdog: 45_000 });
  });

  it("disconnects when it is stopped, and does not try again", () => {
    const connection = connecting().send({ type: "stop" });
    expect([connection.effects, connection.timers()]).toEqual([[{ type: "disconnect" }], {}]);
  });

  it("keeps no watchdog where silence is normal", () => {
    expect(connecting().send(ready(0)).timers()).toEqual({});
  });
});
