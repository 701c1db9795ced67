// Tencent's package describes guild channels only, and calls every field of a message required.
import { expect, test } from "vitest";
import { qqbot } from "../../../channels/qqbot/definition.ts";
import { startQq } from "../../support/peers/qqbot.ts";
import { typeErrors } from "../../support/published-types.ts";
import { online } from "../online.ts";

const published = (name) => `import("qq-guild-bot").${name}`;
const AUTHOR = `{ author: Partial<${published("IUser")}> }`;
const MESSAGE = `Partial<Omit<${published("IMessage")}, "author"> & ${AUTHOR}>`;

test("a guild channel's messages, in and out, are what Tencent's types allow", async () => {
  const { peer, next, send } = await online(qqbot, startQq());
  const written = peer.inChannel("hello", { attachments: [{ url: "gchat.qpic.cn/1" }] });
  await next();
  await send("channel:100010", "plain");
  await send("channel:100010", "quoting", { replyTo: written.id });
  const posts = peer.requests(/messages$/).map(({ json }) => json);
  expect(posts).toMatchObject([{ msg_id: written.id }, { message_reference: { message_id: written.id } }]);

  const samples = [
    { type: MESSAGE, value: written },
    ...posts.map((value) => ({ type: published("MessageToCreate"), value })),
    ...peer.answers.map((value) => ({ type: MESSAGE, value })),
  ];
  expect([samples.length, await typeErrors(samples)]).toEqual([5, []]);
});
