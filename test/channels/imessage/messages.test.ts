import { existsSync, truncateSync } from "node:fs";
import { basename, dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { imessage } from "../../../channels/imessage/definition.ts";
import { OPEN } from "../../support/harness.ts";
import { ANA, OWN, startImsg } from "../../support/peers/imsg.ts";
import { writeProgram } from "../../support/peers/program.ts";
import { failureOf, soon, started, startGatewayOn } from "../account.ts";
import { online, outcomeOf, refusal, textFile } from "../online.ts";

const GROUP = { chat_id: 7, is_group: true, chat_name: "Family" };
const UNKNOWN = { code: -32_001, message: "Unknown", data: { retry_safe: false, disposition: "may_have_completed" } };

const attach = (mac, name) => mac.attach(name, "pixels", { mime_type: "image/png" }).attachments[0].original_path;

test("own messages, notices and stray output start nothing, and an echo is marked", async () => {
  const { peer, next, warnings } = await online(imessage, startImsg());
  peer.write("mine", { is_from_me: true });
  peer.write("");
  peer.print("Last login: yesterday");
  peer.write("echo", { sender: OWN });
  peer.write("real", { sender: "Ana@iCloud.example" });
  expect(await next()).toMatchObject({ Body: "echo", sender: { isSelf: true } });
  expect(await next()).toMatchObject({ Body: "real", peer: { kind: "direct", id: "ana@icloud.example" } });
  expect(warnings).toEqual([expect.stringContaining("Skipped a line from imsg")]);
});

test.each([
  [{}, "hello", "answered"],
  [{ mentionPatterns: ["\\bmo\\b"] }, "hello", "history"],
  [{ mentionPatterns: ["\\bmo\\b"] }, "hello Mo", "answered"],
])("with %j, %j in a group is %s, in the same chat", async (groupChat, text, fate) => {
  const mac = await started(startImsg());
  const { until, fates } = await startGatewayOn(imessage, { ...mac.settings, ...OPEN }, { messages: { groupChat } });
  mac.write(text, GROUP);
  await until(() => fates()[0] === fate);
  expect(mac.sent.map(({ chat_id }) => chat_id)).toEqual(fate === "answered" ? [7] : []);
});

test("a sender is also known by the number that a config without quotes gives", async () => {
  const { peer, next } = await online(imessage, startImsg());
  peer.write("hi", { sender: "+15550001111" });
  expect((await next()).sender).toEqual({ id: "+15550001111", aliases: ["15550001111"] });
});

test("a reply to the bot is known as one, whomever imsg names as its sender", async () => {
  const { peer, next, send } = await online(imessage, startImsg());
  const { messageId } = await send(ANA, "earlier");
  peer.write("why?", { thread_originator_guid: messageId, reply_to_sender: ANA });
  peer.write("and?", { ...GROUP, thread_originator_guid: "OLD", reply_to_sender: OWN });
  peer.write("not you", { ...GROUP, thread_originator_guid: "OTHER", reply_to_sender: ANA, reply_to_text: "hers" });
  expect(await next()).toMatchObject({ ReplyToId: messageId, ReplyToBody: "earlier", ReplyToSender: { isSelf: true } });
  expect((await next()).mentions).toEqual({ replyToBot: true });
  const { mentions, ReplyToBody } = await next();
  expect([mentions, ReplyToBody]).toEqual([undefined, "hers"]);
});

test("by default a file comes as a note only", async () => {
  const { peer, next } = await online(imessage, startImsg());
  attach(peer, "cat.png");
  const { Body, attachments } = await next();
  expect([Body, attachments]).toEqual(["[attachment]", undefined]);
});

test("with includeAttachments a file is read, if it is among those of Messages and not too large", async () => {
  const { peer, next, download } = await online(imessage, startImsg(), { includeAttachments: true });
  const path = attach(peer, "Ana's $(cat).png");
  const [file] = (await next()).attachments;
  expect([file.kind, await download(file)]).toEqual(["image", "pixels"]);
  await expect(download({ ref: `${dirname(path)}/../../../imsg` })).rejects.toThrow("not among the attachments");
  truncateSync(path, 21 * 1024 * 1024);
  expect(await failureOf(download(file))).toMatchObject(refusal("permanent", "larger than 20 MB"));
});

test("a file is lent to imsg under its own name, over ssh for a remote Mac", async () => {
  const { peer, sendFile } = await online(imessage, startImsg(), { remoteHost: "me@mac.test" });
  const runHere = 'require("child_process").execSync(args.at(-1), { stdio: "inherit" });';
  const ssh = writeProgram(peer.dir, "ssh", runHere);
  vi.stubEnv("PATH", `${peer.dir}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  await sendFile(ANA, textFile({ fileName: "../it's.txt" }));
  const [{ file, bytes }] = peer.sent;
  expect([basename(file), bytes.toString()]).toEqual([".._it's.txt", "contents"]);
  expect(ssh.runs()[0].args.slice(0, -1)).toEqual(["-o", "BatchMode=yes", "me@mac.test"]);
  await soon(() => !existsSync(dirname(file)));
});

test("each form of target becomes the selector that imsg wants", async () => {
  const { peer, send } = await online(imessage, startImsg());
  const selectors = {
    "+1 555 000 1111": { to: ANA, service: "auto" },
    [`SMS:${ANA}`]: { to: ANA, service: "sms" },
    "imessage:Ana@iCloud.example": { to: "ana@icloud.example", service: "imessage" },
    "chat_id:7": { chat_id: 7 },
    "chat_guid:iMessage;+;chatAB": { chat_guid: "iMessage;+;chatAB" },
    "chat_identifier:chatAB": { chat_identifier: "chatAB" },
  };
  for (const target of Object.keys(selectors))
    await send(imessage.parseTarget(target).to, "**[a](https://e.example)**");
  expect(peer.sent).toEqual(
    Object.values(selectors).map((selector) => ({ ...selector, text: "a (https://e.example)" })),
  );
});

test("the configured service applies unless the target names one", async () => {
  const { peer, send } = await online(imessage, startImsg(), { service: "sms" });
  for (const to of [ANA, `imessage:${ANA}`]) await send(to, "hello");
  expect(peer.sent.map(({ service }) => service)).toEqual(["sms", "imessage"]);
});

test.each(["", "Ana", "chat_id:x", "sms:"])("%j is no target", (target) => {
  expect(() => imessage.parseTarget(target)).toThrow("is not an iMessage target");
});

test.each([true, false])("replies and typing are used only with the bridge (running: %s)", async (bridge) => {
  const { peer, send, typing } = await online(imessage, startImsg({ bridge }));
  await send(ANA, "hello", { replyTo: "GUID-1" });
  await typing(ANA);
  expect([peer.sent[0].reply_to, peer.typing.length]).toEqual(bridge ? ["GUID-1", 1] : [undefined, 0]);
});

test("a send during which imsg exits is uncertain, and one after that is not", async () => {
  const { peer, send } = await online(imessage, startImsg());
  peer.failures.push("exit");
  expect([await outcomeOf(send(ANA, "one")), await outcomeOf(send(ANA, "two"))]).toEqual(["uncertain", "transient"]);
});

test("a send that imsg cannot confirm is uncertain, and is given up if that happens again", async () => {
  const { peer, send } = await online(imessage, startImsg());
  peer.failures.push(UNKNOWN, UNKNOWN, UNKNOWN);
  const outcomes = [];
  for (const idempotencyKey of ["a", "a", "b"]) outcomes.push(await outcomeOf(send(ANA, "hello", { idempotencyKey })));
  expect(outcomes).toEqual(["uncertain", "permanent", "uncertain"]);
});

test("once imsg blocks its sends, the connection ends so that a new process takes over", async () => {
  const { peer, send, gateway } = await online(imessage, startImsg());
  peer.failures.push({ code: -32_004, message: "Mutation lane blocked" });
  expect(await outcomeOf(send(ANA, "hello"))).toBe("transient");
  await expect(gateway.ended).rejects.toThrow("Mutation lane blocked");
});
