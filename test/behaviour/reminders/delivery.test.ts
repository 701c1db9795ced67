import { describe, expect, it } from "vitest";
import { MAIN } from "../people/support.ts";
import { HOUR, MINUTE, startWithReminders } from "./support.ts";

describe("a reminder", () => {
  it("waits out a takeover of its chat, behind which other jobs leave no trace and owe nothing", async () => {
    const h = await startWithReminders({ session: {} });
    await h.add({ at: "10m" });
    const delivery = { channel: "test", accountId: "default", to: "1" };
    await h.addJob("report", { at: "20m" }, { sessionKey: MAIN, delivery });
    await h.operate("sessions/takeover", { key: MAIN, by: "Mo", lapseSeconds: 3600 });
    await h.advance(30 * MINUTE);
    expect(h.fates()).toEqual(["answered", "taken_over"]);
    h.model.queue("Time to stretch.");
    await h.advance(32 * MINUTE);
    expect(h.channel.texts("1")).toEqual(["done", "Time to stretch."]);
    expect(h.shown().join("\n")).not.toContain("Report.");
  });

  it("that an operator stops is not lost without a word", async () => {
    const h = await startWithReminders({ session: {} });
    await h.add({ at: "1m" });
    h.model.hold();
    await h.advance(MINUTE);
    await h.operate("sessions/reset", { key: MAIN });
    expect(h.channel.texts("1")).toEqual(["done", "I could not carry out a reminder of yours. It said: Stretch."]);
  });

  it("does not take an all-clear for its answer", async () => {
    const h = await startWithReminders();
    await h.add({ at: "1m" });
    h.model.queue("HEARTBEAT_OK", "Time to stretch.");
    await h.advance(2 * MINUTE);
    expect(h.channel.texts("1")).toEqual(["done", "Time to stretch."]);
  });

  it("does not go to whoever has taken its sender's nick", async () => {
    let holder = "1";
    const locate = () => ({ peer: { kind: "direct", id: holder } });
    const h = await startWithReminders({}, { traits: { namesChangeHands: true }, locate });
    await h.add({ every: "1h" }, () => h.dm("go", { to: "ada" }));
    await h.advance(HOUR);
    holder = "2";
    await h.advance(HOUR);
    expect([h.channel.texts("ada"), h.fates()]).toEqual([
      ["done", "done"],
      ["answered", "answered", "failed"],
    ]);
    expect(h.transcript("agent:main:test:direct:2")).toEqual([]);
  });
});
