import { describe, expect, test } from "vitest";
import { ANA, DM, SPACE } from "../../support/peers/googlechat.ts";
import { setUp } from "./harness.ts";

describe("commands from the menu", () => {
  const RAJ = { name: "users/12", displayName: "Raj", type: "HUMAN" };
  const asAddOn = ({ user, space, eventTime, appCommandMetadata, message }) => ({
    chat: { user, space, eventTime, appCommandPayload: { appCommandMetadata, message } },
  });

  test.each([
    ["a Chat app", (event) => event],
    ["an add-on", asAddOn],
  ])("a quick command of %s is its configured text, with an ID that a redelivery shares", async (_, shape) => {
    const { peer, gateway, post } = await setUp({ appCommands: { 3: "/status" } });
    const [first, second] = [peer.command(3), peer.command(3)].map(shape);
    for (const event of [first, first, second]) await post(event);
    expect(gateway.received[0]).toMatchObject({
      Body: "/status",
      isFromMenu: true,
      to: DM.name,
      sender: { id: ANA.name },
    });
    const ids = gateway.received.map(({ id }) => id);
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2]);
  });

  test("an action on a message is from whoever picked it, and never from that message's author", async () => {
    const { peer, gateway, post } = await setUp({ appCommands: { 4: "Translate this" } });
    const attachment = [peer.upload("x", "a.png", "image/png")];
    const { message } = peer.event("/reset", { space: SPACE, sender: RAJ, attachment });
    await post(peer.command(4, { space: SPACE, message }));
    expect(gateway.received).toMatchObject([
      {
        Body: "Translate this",
        sender: { id: ANA.name },
        threadId: message.thread.name,
        ReplyToBody: "/reset",
        ReplyToSender: { id: RAJ.name },
        ReplyToAttachments: [{ kind: "image" }],
        mentions: { bot: true },
      },
    ]);
  });

  test("one without a text is described, and the operator is told", async () => {
    const { peer, gateway, post } = await setUp();
    await post(peer.command(9));
    expect(gateway.bodies()).toEqual(["[App command that has not been set up: 9]"]);
    expect([...gateway.warnings.values()]).toEqual([expect.stringContaining("appCommands")]);
  });

  test("an add-on's slash command keeps its name", async () => {
    const { peer, gateway, post } = await setUp();
    const { message } = peer.event("/model fast", { argumentText: " fast" });
    const appCommandMetadata = { appCommandId: "1", appCommandType: "SLASH_COMMAND" };
    await post(asAddOn({ user: ANA, space: SPACE, appCommandMetadata, message }));
    expect(gateway.received).toMatchObject([
      { id: message.name, BodyForCommands: "/model fast", mentions: { bot: true } },
    ]);
  });
});
