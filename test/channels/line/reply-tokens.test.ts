import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { line } from "../../../channels/line/definition.ts";
import { GROUP, USER } from "../../support/peers/line.ts";
import { failureOf, open, soon } from "../account.ts";
import { listen } from "../telegram/harness.ts";
import { setUp } from "./harness.ts";

describe("reply tokens", () => {
  const ways = (peer) => peer.sent.map(({ by }) => by);

  test("each message pays for one send to its own chat, and the rest are pushed", async () => {
    const { peer, hear, send } = await setUp();
    await hear("hello");
    await hear("there");
    for (const to of [GROUP, USER, USER, USER]) await send(to, "hi");
    expect(peer.sent.map(({ to, by }) => [to, by])).toEqual([
      [GROUP, "push"],
      [USER, "reply"],
      [USER, "reply"],
      [USER, "push"],
    ]);
    expect(peer.requests(/reply/)).toHaveLength(2);
  });

  test("useReplyTokens: false always pushes", async () => {
    const { peer, hear, send } = await setUp({ useReplyTokens: false });
    await hear("hello");
    await send(USER, "hi");
    expect(ways(peer)).toEqual(["push"]);
  });

  test("one that is too old is not tried", async () => {
    const { peer, hear, send } = await setUp();
    await hear("hello");
    vi.setSystemTime(Date.now() + 61_000);
    onTestFinished(() => void vi.useRealTimers());
    await send(USER, "hi");
    expect([ways(peer), peer.requests(/reply/)]).toEqual([["push"], []]);
  });

  test("one that LINE refuses costs no attempt", async () => {
    const { peer, hear, send } = await setUp();
    await hear("hello", { replyToken: "spent", deliveryContext: { isRedelivery: true } });
    const idempotencyKey = randomUUID();
    await send(USER, "hi", { idempotencyKey });
    expect([ways(peer), peer.requests(/push/)[0].headers["x-line-retry-key"]]).toEqual([["push"], idempotencyKey]);
  });

  test.each([429, 504])("after %i nothing is pushed, and the next attempt has the same token", async (status) => {
    const { peer, hear, send } = await setUp();
    await hear("hello");
    peer.failNext(/reply/, status, { message: "Later" });
    const again = { idempotencyKey: randomUUID() };
    expect(await failureOf(send(USER, "hi", again))).toMatchObject({ failure: "transient" });
    expect(ways(peer)).toEqual([]);
    await send(USER, "hi", again);
    expect(ways(peer)).toEqual(["reply"]);
  });

  test("a push is repeated as a push, although a token has come since", async () => {
    const { peer, hear, send } = await setUp();
    const again = { idempotencyKey: randomUUID() };
    await send(USER, "once", again);
    await hear("hello");
    await send(USER, "once", again);
    await send(USER, "next");
    expect(ways(peer)).toEqual(["push", "reply"]);
  });

  test("so is one from before a restart, although a message came while the account connected", async () => {
    const { peer, send } = await setUp();
    const again = { idempotencyKey: randomUUID() };
    await send(USER, "once", again);

    const next = await open(line, peer.settings);
    const { body, headers } = peer.webhook(peer.event("hello"));
    const request = { headers: new Headers(headers), body: Buffer.from(body), json: () => JSON.parse(body) };
    let posting;
    const serve = (_, handler) => (posting = handler(request));
    const gateway = listen({ listen: (link) => next.adapter.listen({ ...link, serve }) });
    await Promise.all([posting, soon(() => gateway.isReady)]);
    await next.send(USER, "once", again);
    expect([gateway.bodies(), ways(peer)]).toEqual([["hello"], ["push"]]);
  });

  test("a used-up allowance shows in status until a push goes through, and replies go on", async () => {
    const { peer, gateway, hear, send } = await setUp();
    peer.failNext(/push/, 429, { message: "You have reached your monthly limit." });
    await failureOf(send(USER, "lost"));
    await hear("hello");
    await send(USER, "free");
    expect([...gateway.warnings.values()]).toEqual([expect.stringContaining("allowance")]);
    await send(USER, "next month");
    expect([gateway.warnings.size, ways(peer)]).toEqual([0, ["reply", "push"]]);
  });
});
