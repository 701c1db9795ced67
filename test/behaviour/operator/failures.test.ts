import { describe, expect, it, vi } from "vitest";
import { ChannelError, UnansweredError } from "../../../channels/contract.ts";
import { failuresIn } from "../../../src/operator/failures.ts";
import { retryFailure } from "../../../src/operator/retry.ts";
import { Screening } from "../../../src/inbound/screening.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { failing, heard, newTexts } from "../../support/scripted-model.ts";

const listed = (h) => failuresIn([h.store()], 10).map(({ id, kind, text }) => `${id} ${kind} ${text}`);
const retry = (h, id) => retryFailure(h.gateway.operator, id).finally(h.settle);

function failOnce(h, fail) {
  h.channel.intercept = (call) => {
    if (call !== "send") return undefined;
    h.channel.intercept = () => {};
    return fail();
  };
}

describe("a retry", () => {
  it("runs a failed turn again as a copy, once, and leaves the first fate as it was", async () => {
    const h = await startGateway();
    h.model.queue(failing("auth"));
    await h.dm("a");
    expect(listed(h)).toEqual(["main/1 failed a"]);
    const results = await Promise.allSettled([retry(h, "main/1"), retry(h, "main/1")]);
    expect(results).toMatchObject([{ value: { id: "main/2" } }, { status: "rejected" }]);
    expect([h.fates(), h.channel.texts().at(-1), listed(h)]).toEqual([["failed", "answered"], "re: a", []]);
  });

  it("admits a message that was set aside at the door, under today's access rules", async () => {
    const h = await startGateway();
    const broken = vi.spyOn(Screening.prototype, "screen").mockImplementation(() => {
      throw new Error("a bug");
    });
    await h.dm("a");
    await h.dm("b", { from: "2" });
    broken.mockRestore();
    expect(listed(h)).toEqual(["main/1 set_aside a", "main/2 set_aside b"]);
    await h.reload({ channels: { test: { ...OPEN, dmPolicy: "allowlist", allowFrom: ["1"] } } });
    for (const id of ["main/1", "main/2"]) await retry(h, id);
    expect([h.fates(), h.channel.texts()]).toEqual([["set_aside", "set_aside", "answered", "refused"], ["re: a"]]);
  });

  it.each(["main/send/1", "main/1"])("of %s sends an undelivered reply with no new model call", async (id) => {
    const h = await startGateway();
    failOnce(h, () => Promise.reject(new ChannelError("permanent", "blocked")));
    await h.dm("a");
    expect(listed(h)).toEqual(["main/send/1 undelivered re: a"]);
    await retry(h, id);
    expect([h.channel.texts(), heard(h.model), h.fates(), listed(h)]).toEqual([["re: a"], ["a"], ["answered"], []]);
  });

  it.each(["main/1", "main/send/1", "main/9", "ghost/1", "one"])(
    "of %s, which has not failed, is refused",
    async (id) => {
      const h = await startGateway();
      await h.dm("a");
      await expect(retry(h, id)).rejects.toThrow(/not among the failures|not an ID/);
      expect(h.channel.texts()).toEqual(["re: a"]);
    },
  );
});

describe.each([
  ["a crash", () => new Promise(() => {}), (h) => h.restart()],
  ["a timeout", () => new Promise(() => {}), (h) => h.advance(31_000)],
  ["a broken connection", () => Promise.reject(new UnansweredError("reset")), (h) => h.advance(1000)],
])("a send whose outcome %s left unknown", (_, fail, then) => {
  async function interrupted(delivery) {
    const h = await startGateway({ delivery, channels: { test: { ...OPEN, textChunkLimit: 3 } } });
    failOnce(h, fail);
    h.model.queue("one two");
    const message = await h.dm("a");
    await then(h);
    return { h, verdict: h.verdict(message) };
  }

  it("is repeated by default, and the fate says so", async () => {
    const { h, verdict } = await interrupted({});
    expect(h.channel.texts()).toEqual(["one", "two"]);
    expect(verdict).toMatchObject({ fate: "answered", reason: expect.stringContaining("perhaps twice") });
  });

  it("is left out under skip, which the fate, the failures and the model all hear", async () => {
    const { h, verdict } = await interrupted({ onUncertain: "skip" });
    expect([h.channel.texts(), listed(h)]).toEqual([["two"], ["main/send/1 undelivered one"]]);
    expect(verdict).toMatchObject({ fate: "failed", key: "delivery.onUncertain" });
    await h.dm("b");
    expect(newTexts(h.model.requests.at(-1)).join()).toContain("may not have been delivered");
  });
});

it("a send that the platform turned down is repeated even under skip", async () => {
  const h = await startGateway({ delivery: { onUncertain: "skip" } });
  failOnce(h, () => Promise.reject(new ChannelError("transient", "busy")));
  await h.dm("a");
  await h.advance(1000);
  expect([h.channel.texts(), h.fates()]).toEqual([["re: a"], ["answered"]]);
});
