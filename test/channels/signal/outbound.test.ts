import { describe, expect, test } from "vitest";
import { signal } from "../../../channels/signal/definition.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { OPEN } from "../../support/harness.ts";
import { ANA, BOT, failedSend, startSignal } from "../../support/peers/signal.ts";
import { signal as never, started, startGatewayOn } from "../account.ts";
import { online, outcomeOf, refusal, textFile } from "../online.ts";

test("styles become ranges in UTF-16 code units, and links are spelled out", async () => {
  const { peer, send } = await online(signal, startSignal());
  await send(ANA.number, "👋 [a](https://e.example) **b** _c_ ~~d~~ `e`");
  expect(peer.sent).toEqual([
    {
      account: BOT.number,
      recipient: [ANA.number],
      message: "👋 a (https://e.example) b c d e",
      textStyle: ["25:1:BOLD", "27:1:ITALIC", "29:1:STRIKETHROUGH", "31:1:MONOSPACE"],
    },
  ]);
});

test("a spoiler is hidden", async () => {
  const { peer, send } = await online(signal, startSignal());
  await send(ANA.number, "", { content: parseMarkdown("a ||b||", signal.traits) });
  expect(peer.sent).toMatchObject([{ message: "a b", textStyle: ["2:1:SPOILER"] }]);
});

test.each([
  ["+1 (555) 000-1111", { recipient: [ANA.number] }],
  [`uuid:${ANA.uuid.toUpperCase()}`, { recipient: [ANA.uuid] }],
  ["group:AbC+/w==", { groupId: ["AbC+/w=="] }],
  ["username:ana.01", { username: ["ana.01"] }],
])("the target %s is sent as %j", async (target, fields) => {
  const { peer, send } = await online(signal, startSignal());
  await send(signal.parseTarget(target).to, "hello");
  expect(peer.sent).toMatchObject([fields]);
});

test.each(["", "ana", "5550001111", "group:", "uuid:123"])("%j is no target", (target) => {
  expect(() => signal.parseTarget(target)).toThrow("use a number such as");
});

test.each([
  ["external-native", ["quoteTimestamp", "quoteAuthor", "quoteMessage"]],
  ["container", ["quote_timestamp", "quote_author", "quote_message"]],
])("an answer quotes its question, text and all (%s)", async (kind, fields) => {
  const peer = await started(startSignal(kind));
  const { until, fates } = await startGatewayOn(signal, { ...peer.settings, ...OPEN });
  const quoteTimestamp = peer.write("hello");
  await until(() => fates()[0] === "answered");
  expect(fields.map((field) => peer.sent[0][field])).toEqual([quoteTimestamp, ANA.uuid, "hello"]);
});

test.each([true, false])("the container's answer gives the message's ID, whether it is a list: %s", async (isList) => {
  const { peer, send } = await online(signal, startSignal("container"));
  peer.answersWithList = isList;
  expect(await send(ANA.number, "hello")).toEqual({ messageId: `${peer.lastSentAt}:${BOT.number}` });
});

test.each([
  [
    "external-native",
    { groupId: ["AbC="], emoji: "👍", targetAuthor: ANA.uuid, targetTimestamp: 17 },
    { recipient: ANA.uuid, targetTimestamp: [17], type: "read" },
  ],
  [
    "container",
    { recipient: `group.${btoa("AbC=")}`, reaction: "👍", target_author: ANA.uuid, timestamp: 17 },
    { recipient: ANA.uuid, timestamp: 17, receipt_type: "read" },
  ],
])("%s reacts, stops typing, and marks only direct messages as read", async (kind, reaction, receipt) => {
  const { peer, adapter } = await online(signal, startSignal(kind));
  const request = { to: "group:AbC=", messageId: `17:${ANA.uuid}`, signal: never };
  for (const remove of [false, true]) await adapter.react({ ...request, emoji: "👍", remove });
  for (const to of [request.to, ANA.number]) await adapter.markRead({ ...request, to });
  await adapter.stopTyping(request);
  expect(peer).toMatchObject({
    reactions: [false, true].map((remove) => ({ ...reaction, remove })),
    receipts: [receipt],
    typing: [{ stop: true }],
  });
  await expect(adapter.react({ ...request, emoji: "👍👍" })).rejects.toMatchObject(refusal("permanent", "one Unicode"));
  await expect(adapter.react({ ...request, emoji: "👍", messageId: "17" })).rejects.toMatchObject(
    refusal("permanent", "<timestamp>:<author>"),
  );
});

test.each([
  ["external-native", "attachments", [ANA.number]],
  ["container", "base64_attachments", ANA.number],
])("%s sends files and typing", async (kind, field, recipient) => {
  const { peer, sendFile, typing } = await online(signal, startSignal(kind));
  await sendFile(ANA.number, textFile({ mimeType: "text/plain; charset=utf-8", fileName: "a;b,c.txt" }));
  await typing(ANA.number);
  expect(peer.sent[0][field]).toEqual([`data:text/plain;filename=a_b_c.txt;base64,${btoa("contents")}`]);
  expect(peer.typing).toMatchObject([{ recipient }]);
});

const hangUp = (response) => response.destroy();
const breakOff = (response) => response.writeHead(200).write("{", () => response.destroy());
const results = (...types) => ({ result: { timestamp: 1, results: types.map((type) => ({ type })) } });
const internal = (cause) => ({ error: { code: -32_603, message: `Failed to send message: (${cause})`, data: null } });

describe.each([
  [
    "external-native",
    [
      ["a connection that closes", hangUp, "uncertain"],
      ["half an answer", breakOff, "uncertain"],
      ["a network failure", failedSend(-3, "NETWORK_FAILURE"), "uncertain"],
      ["a timeout within signal-cli", internal("SocketTimeoutException"), "uncertain"],
      ["an invalid file", internal("AttachmentInvalidException"), "permanent"],
      ["a changed safety number", failedSend(-4, "IDENTITY_FAILURE"), "permanent"],
      ["a failure in the form of a result", results("UNREGISTERED_FAILURE"), "permanent"],
    ],
  ],
  [
    "container",
    [
      ["a connection that closes", hangUp, "uncertain"],
      ["half an answer", breakOff, "uncertain"],
      ["a timeout", { status: 400, error: "Read timed out" }, "uncertain"],
      ["a rate limit", { status: 400, error: "RateLimitException (IOException)" }, "transient"],
    ],
  ],
])("%s", (kind, failures) => {
  test.each(failures)("%s", async (_, failure, outcome) => {
    const { peer, send } = await online(signal, startSignal(kind));
    peer.failures.push(failure);
    expect(await outcomeOf(send(ANA.number, "hello"))).toBe(outcome);
  });
});

test.each([
  ["reached some of a group", results("NETWORK_FAILURE", "SUCCESS")],
  ["has no timestamp", { result: {} }],
])("a send that %s is not repeated", async (_, answer) => {
  const { peer, send } = await online(signal, startSignal());
  peer.failures.push(answer);
  await expect(send("group:AbC=", "hello")).resolves.toHaveProperty("messageId");
});

test.each([
  ["resend", "answered", 1],
  ["skip", "failed", 0],
])("with onUncertain %s, an unanswered send ends as %s", async (onUncertain, fate, copies) => {
  const peer = await started(startSignal());
  const config = { delivery: { onUncertain } };
  const { until, advance, fates, logs } = await startGatewayOn(signal, { ...peer.settings, ...OPEN }, config);
  peer.failures.push(hangUp);
  peer.write("hello");
  await until(() => logs.some(({ msg }) => msg.startsWith("a send failed")));
  await advance(1000);
  await until(() => fates()[0] === fate);
  expect(peer.sent).toHaveLength(copies);
});
