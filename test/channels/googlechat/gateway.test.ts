import { expect, test } from "vitest";
import { googlechat } from "../../../channels/googlechat/definition.ts";
import { OPEN } from "../../support/harness.ts";
import { refusal, SPACE, startGoogleChat } from "../../support/peers/googlechat.ts";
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
