import sharp from "sharp";
import { expect, test } from "vitest";
import { line } from "../../../channels/line/definition.ts";
import { OPEN } from "../../support/harness.ts";
import { GROUP, startLine } from "../../support/peers/line.ts";
import { typeErrors } from "../../support/published-types.ts";
import { started, startGatewayOn } from "../account.ts";

const IN_GROUP = { group: GROUP };
const toBot = (text) => ({
  text: `@Bot ${text}`,
  mention: { mentionees: [{ type: "user", isSelf: true, index: 0, length: 4 }] },
});

async function setUp() {
  const peer = await started(startLine());
  const gateway = await startGatewayOn(line, { ...OPEN, ...peer.settings });
  /** Posts an event, and waits for it to have this fate. */
  async function post(event, fate) {
    const position = gateway.fates().length;
    await gateway.request("/line/webhook", peer.webhook(event));
    await gateway.until(() => gateway.fates()[position] === fate);
    return event;
  }
  const shown = () => JSON.stringify(gateway.model.requests.at(-1).messages);
  return { peer, post, shown, ...gateway };
}

test("in a group, an edit corrects the context, and one that adds a mention is answered for free", async () => {
  const { peer, post, shown } = await setUp();
  const first = await post(peer.event(toBot("we meet on Monday"), IN_GROUP), "answered");
  await post(peer.edit(first, toBot("we meet on Friday")), "applied");
  const second = await post(peer.event("when?", IN_GROUP), "history");
  await post(peer.edit(second, toBot("when?")), "answered");
  expect(shown()).toContain("@Bot we meet on Friday");
  expect(peer.sent.map(({ by }) => by)).toEqual(["reply", "reply"]);
  await post(peer.unsend(first, { source: { type: "group", groupId: GROUP } }), "applied");
  expect(await typeErrors(peer.traffic())).toEqual([]);
});

test("a question that quotes a photo which did not mention the bot comes with that photo", async () => {
  const { peer, post, shown } = await setUp();
  const png = await sharp({ create: { width: 2, height: 2, channels: 3, background: "red" } })
    .png()
    .toBuffer();
  const photo = await post(peer.upload(png, { type: "image" }, IN_GROUP), "history");
  await post(peer.event({ ...toBot("what is this?"), quotedMessageId: photo.message.id }, IN_GROUP), "answered");
  expect(shown()).toContain(png.toString("base64"));
});
