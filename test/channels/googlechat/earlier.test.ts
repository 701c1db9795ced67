import { describe, expect, test } from "vitest";
import { ANA, SPACE } from "../../support/peers/googlechat.ts";
import { setUp } from "./harness.ts";

describe("a message in a space that the app was not sent", () => {
  async function withPhoto(settings = { readSpaceMessages: true }) {
    const talk = await setUp(settings);
    const photo = talk.peer.event(undefined, {
      space: SPACE,
      attachment: [talk.peer.upload("x", "a.png", "image/png")],
    });
    const ask = () => talk.hear("what is this?", { space: SPACE, ...talk.peer.quoting(photo) });
    return { ...talk, photo, ask, problems: () => [...talk.gateway.warnings.values()] };
  }

  test("is fetched when it is quoted, and a plain message costs no request", async () => {
    const { peer, hear, ask } = await withPhoto();
    await hear("hello", { space: SPACE });
    expect(peer.requests(/messages/)).toEqual([]);
    expect(await ask()).toMatchObject({ ReplyToSender: { id: ANA.name }, ReplyToAttachments: [{ fileName: "a.png" }] });
  });

  test("is not fetched unless the config says so, and status says how", async () => {
    const { peer, ask, problems } = await withPhoto({});
    expect((await ask()).Body).toBe("what is this?");
    expect([peer.requests(/messages/), problems()]).toEqual([[], [expect.stringContaining("readSpaceMessages")]]);
  });

  test("costs no reply without approval, and status names the scope until it is given", async () => {
    const { peer, ask, send, problems } = await withPhoto();
    peer.isApproved = false;
    expect((await ask()).Body).toBe("what is this?");
    await send(SPACE.name, "I cannot see it");
    expect(problems()).toEqual([expect.stringContaining("chat.app.messages.readonly")]);
    peer.isApproved = true;
    await ask();
    expect(problems()).toEqual([]);
  });

  test("does not let the next message overtake the one that quotes it", async () => {
    const { gateway, ask, hear } = await withPhoto();
    await hear("first", { space: SPACE });
    await Promise.all([ask(), hear("and be brief", { space: SPACE })]);
    expect(gateway.bodies()).toEqual(["first", "what is this?", "and be brief"]);
  });

  test("is no problem if it was deleted", async () => {
    const { peer, ask, problems } = await withPhoto();
    peer.failNext(/GET .*messages/, 404, {});
    expect([(await ask()).ReplyToAttachments, problems()]).toEqual([undefined, []]);
  });
});
