import { describe, expect, test } from "vitest";
import { line } from "../../../channels/line/definition.ts";
import { GROUP, USER } from "../../support/peers/line.ts";
import { open } from "../account.ts";
import { setUp } from "./harness.ts";

describe("buttons", () => {
  const longest = { label: "長\n".repeat(20), value: "v|".repeat(32) };
  const buttons = [{ label: "Tea", value: "a" }, longest];

  test("they follow the text in one request, and a press is read after a restart", async () => {
    const { peer, send } = await setUp();
    await send(GROUP, "x".repeat(5000), { buttons });
    expect([peer.requests(/push/).length, peer.sent.map(({ type }) => type)]).toEqual([1, ["text", "flex"]]);

    const next = await open(line, peer.settings);
    const gateway = await next.connect();
    const presses = buttons.map(({ label }) => peer.press(label, { group: GROUP }));
    await gateway.post(peer.webhook(...presses));
    const [{ messageId }] = gateway.received;
    expect(gateway.received).toMatchObject(
      buttons.map((button, index) => ({ ...button, type: "button", messageId, id: presses[index].webhookEventId })),
    );
    await next.send(GROUP, "Coming");
    expect(peer.sent.at(-1).by).toBe("reply");
  });

  test("a press has the text above it, which an answer can quote", async () => {
    const { peer, gateway, send } = await setUp();
    await send(USER, "Which?", { buttons });
    await gateway.post(peer.webhook(peer.press("Tea")));
    const [{ ReplyToBody, messageId }] = gateway.received;
    await send(USER, "Coming", { replyTo: messageId });
    expect([ReplyToBody, peer.sent.at(-1).quoteToken]).toEqual(["Which?", `quote-${peer.sent[0].id}`]);
  });

  test.each([
    ["a changed label", (data) => data.replace("Tea", "Gin"), {}],
    ["another chat's data", (data) => data, { group: GROUP }],
    ["data of the account's own rich menu", () => "action=buy", {}],
  ])("a postback with %s is refused", async (_, change, fields) => {
    const { peer, gateway, send } = await setUp();
    await send(USER, "Which?", { buttons });
    await gateway.post(peer.webhook(peer.postback({ data: change(peer.actions()[0].data) }, fields)));
    expect(gateway.received).toMatchObject([{ Body: "[Button]", refusal: expect.stringContaining("did not send") }]);
    expect(gateway.received[0].type).toBeUndefined();
  });

  test("turning a rich menu's page is no message", async () => {
    const { peer, gateway } = await setUp();
    const params = { newRichMenuAliasId: "b", status: "SUCCESS" };
    expect((await gateway.post(peer.webhook(peer.postback({ data: "b", params })))).status).toBe(200);
    expect(gateway.received).toEqual([]);
  });
});
