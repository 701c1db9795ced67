import sharp from "sharp";
import { expect, test } from "vitest";
import { googlechat } from "../../../channels/googlechat/definition.ts";
import { OPEN } from "../../support/harness.ts";
import { refusal, SPACE, startGoogleChat } from "../../support/peers/googlechat.ts";
import { typeErrors } from "../../support/published-types.ts";
import { started, startGatewayOn } from "../account.ts";

async function setUp(settings, config) {
  const peer = await started(startGoogleChat());
  const gateway = await startGatewayOn(googlechat, { ...OPEN, ...peer.settings, ...settings }, config);
  const write = (...event) => gateway.request("/googlechat", peer.webhook(peer.event(...event)));
  return { peer, write, ...gateway };
}

async function whileTyping() {
  const talk = await setUp();
  const hold = talk.model.hold();
  await talk.write("hello");
  await talk.until(() => talk.peer.texts().length > 0);
  expect(talk.peer.texts()).toEqual(["Typing…"]);
  return { ...talk, hold };
}

test("the placeholder is edited into the reply, and the overflow follows", async () => {
  const { peer, hold, until, fates } = await whileTyping();
  const paragraphs = ["a".repeat(3000), "b".repeat(3000)];
  hold.release(paragraphs.join("\n\n"));
  await until(() => fates()[0] === "answered");
  expect(peer.texts()).toEqual(paragraphs);
  expect(peer.requests(/^(?:PATCH|DELETE)/)).toHaveLength(1);
});

test("a silent turn deletes the placeholder", async () => {
  const { peer, hold, until } = await whileTyping();
  hold.release("NO_REPLY");
  await until(() => peer.requests(/^DELETE/).length > 0);
  expect(peer.texts()).toEqual([]);
});

test("a stopped turn deletes the placeholder", async () => {
  const { peer, write, until } = await whileTyping();
  await write("/stop");
  await until(() => peer.requests(/^DELETE/).length > 0 && peer.texts().length > 0);
  expect(peer.texts()).toEqual(["Stopped."]);
});

test("if the edit fails, the reply is sent and the placeholder deleted", async () => {
  const { peer, hold, until } = await whileTyping();
  peer.failNext(/^PATCH/, ...refusal(403, "PERMISSION_DENIED"));
  hold.release("Hi");
  await until(() => peer.requests(/^DELETE/).length > 0);
  expect(peer.texts()).toEqual(["Hi"]);
});

test.each([
  [{ typingIndicator: "none" }, {}],
  [{}, { agents: { defaults: { typingMode: "never" } } }],
])("there is no placeholder with %j %j", async (settings, config) => {
  const { peer, model, write, advance, until, fates } = await setUp(settings, config);
  const hold = model.hold();
  await write("hello");
  await advance(10_000);
  hold.release("Hi");
  await until(() => fates()[0] === "answered");
  expect(peer.requests(/messages/).map(({ json }) => json.text)).toEqual(["Hi"]);
});

test("a space has one session, and each reply goes to its own thread", async () => {
  const { peer, write, until, fates, transcript } = await setUp({ typingIndicator: "none" });
  const annotations = [{ userMention: { user: { name: "users/app" } } }];
  for (const [index, text] of ["one", "two"].entries()) {
    await write(text, { space: SPACE, annotations });
    await until(() => fates()[index] === "answered");
  }
  const threads = [...peer.messages.values()].map(({ thread }) => thread.name);
  expect(threads).toEqual(["spaces/AAbb/threads/t1", "spaces/AAbb/threads/t3"]);
  expect(transcript("agent:main:googlechat:group:spaces/AAbb")).toHaveLength(4);
});

test("a question in the thread under a photo comes with that photo, which is looked for once", async () => {
  const { peer, model, write, until, fates } = await setUp({ readSpaceMessages: true });
  const png = await sharp({ create: { width: 2, height: 2, channels: 3, background: "red" } })
    .png()
    .toBuffer();
  const { thread } = peer.event(undefined, {
    space: SPACE,
    attachment: [peer.upload(png, "a.png", "image/png")],
  }).message;
  const annotations = [{ userMention: { user: { name: "users/app" } } }];
  for (const [index, text] of ["what is this?", "are you sure?"].entries()) {
    await write(text, { space: SPACE, annotations, thread, threadReply: true });
    await until(() => fates()[index] === "answered");
  }
  expect(JSON.stringify(model.requests[0].messages.at(-1))).toContain(png.toString("base64"));
  expect(peer.requests(/^GET .*messages$/)).toHaveLength(1);
  expect(await typeErrors(peer.traffic())).toEqual([]);
});

test("a slash command and a quick command are answered without the model", async () => {
  const config = { commands: { allowFrom: { "*": ["*"] } } };
  const { peer, model, write, request, until } = await setUp({ appCommands: { 2: "/help" } }, config);
  await write("/help", { slashCommand: { commandId: "1" }, argumentText: "" });
  await request("/googlechat", peer.webhook(peer.command(2, { space: SPACE })));
  await until(() => peer.texts().length === 2);
  expect(peer.texts()).toEqual([expect.stringContaining("/status"), expect.stringContaining("/status")]);
  expect([model.requests, await typeErrors(peer.traffic())]).toEqual([[], []]);
});
