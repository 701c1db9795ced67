import { describe, expect, it } from "vitest";
import { deliveryMachine } from "../../machines/delivery.ts";
import { drive } from "./drive.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const failed = (failure, more) => ({ type: "failed", failure, chance: 0.5, ...more });
const sent = (delivery) => delivery.emitted("send").map(({ parcel, format }) => [parcel.id, format]);
const isDelayed = (delivery) => delivery.snapshot().hasTag("delayed");

/** An online delivery that has been given two entries. */
function startDelivery({ pauseMs = 0 } = {}) {
  const delivery = drive(deliveryMachine, { input: { retryBaseMs: 400 }, current: ({ request }) => ({ request }) });
  const parcels = [1, 2].map((id) => ({ agentId: "main", id, createdAt: delivery.now, pauseMs }));
  return delivery.send({ type: "online" }, { type: "enqueued", parcels });
}

describe("the delivery machine", () => {
  it("tries in rounds of three, which are 5 to 60 seconds apart", () => {
    const delivery = startDelivery();
    const round = () => [1, 2, 3].map(() => delivery.send(failed("transient")).ring("wait"));
    const rests = [5000, 10_000, 20_000, 40_000, 60_000];
    expect(rests.map(round)).toEqual(rests.map((restMs) => [400, 800, restMs]));
    expect([sent(delivery), delivery.timers()]).toEqual([[[1, "rich"]], {}]);
  });

  it("is delayed between rounds and while offline, but not between attempts", () => {
    const delivery = startDelivery();
    function failOnce() {
      const wasDelayed = isDelayed(delivery.send(failed("transient")));
      delivery.ring("wait");
      return wasDelayed;
    }
    expect([failOnce(), failOnce(), failOnce()]).toEqual([false, false, true]);
    expect(isDelayed(delivery.send({ type: "offline" }, failed("transient")))).toBe(true);
  });

  it.each([
    [DAY_MS - 1, []],
    [DAY_MS, [1]],
  ])("at the end of a round after %i ms gives up on %j", (ageMs, givenUp) => {
    const delivery = startDelivery();
    const at = delivery.now + ageMs;
    delivery.send(failed("transient")).ring("wait");
    delivery.send(failed("transient")).ring("wait");
    delivery.send(failed("transient", { at }));
    expect(delivery.emitted("giveUp").map(({ parcel }) => parcel.id)).toEqual(givenUp);
  });

  it("sends again only once its pause is over", () => {
    const delivery = startDelivery().send(failed("transient"));
    expect(sent(delivery)).toEqual([]);
    expect([delivery.ring("wait"), sent(delivery)]).toEqual([400, [[1, "rich"]]]);
  });

  it.each([failed("permanent"), { type: "skipped" }])("gives up on a $type request, and goes on", (result) => {
    const delivery = startDelivery().send(result);
    expect(delivery.effects).toMatchObject([
      { type: "giveUp", parcel: { id: 1 } },
      { type: "send", parcel: { id: 2 } },
    ]);
  });

  it("sends rejected markup once more as plain text, and the next entry with its markup", () => {
    const delivery = startDelivery();
    expect(sent(delivery.send(failed("markup")))).toEqual([[1, "plain"]]);
    expect(sent(delivery.send(failed("markup")))).toEqual([[2, "rich"]]);
  });

  it("pauses before an entry that asks for it", () => {
    const delivery = startDelivery({ pauseMs: 900 });
    expect(sent(delivery)).toEqual([]);
    expect([delivery.ring("wait"), sent(delivery), delivery.timers()]).toEqual([900, [[1, "rich"]], {}]);
  });

  it("gives each request a new number", () => {
    const delivery = startDelivery();
    expect(delivery.emitted("send")).toMatchObject([{ request: 1 }]);
    expect(delivery.send({ type: "sent" }).emitted("send")).toMatchObject([{ request: 2 }]);
  });

  it("does not withdraw another agent's entry with the same ID", () => {
    const delivery = startDelivery().send({ type: "withdrawn", agentId: "other", ids: [2] });
    expect(sent(delivery.send({ type: "sent" }))).toEqual([[2, "rich"]]);
  });
});
