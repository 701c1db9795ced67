import { expect, test } from "vitest";
import { qqbot } from "../../../channels/qqbot/definition.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { checkAccess } from "../../../src/rules/access/check-access.ts";
import { sharedContextWarnings } from "../../../src/routing/shared-context.ts";
import { dm, inRoom } from "../../support/messages.ts";
import { startQq } from "../../support/peers/qqbot.ts";
import { started, startGatewayOn } from "../account.ts";

const channels = new ChannelRegistry([qqbot]);
const parse = (block, defaults) => parseConfig({ channels: { qqbot: block, defaults } }, { channels });

test.each([
  [{}, "admit", "admit"],
  [{ allowFrom: [], groupAllowFrom: ["*"] }, "admit", "admit"],
  [{ allowFrom: ["ana"] }, "admit", "admit"],
  [{ allowFrom: ["raj"] }, "refuse", "refuse"],
  [{ allowFrom: ["accessGroup:unknown"] }, "refuse", "refuse"],
  [{ allowFrom: ["raj"], groupAllowFrom: ["*"] }, "refuse", "admit"],
  [{ groupAllowFrom: ["raj"] }, "admit", "refuse"],
  [{ groups: { G: { allowFrom: ["raj"] } } }, "admit", "refuse"],
  [{ groups: { other: {} } }, "admit", "refuse"],
  [{ groups: { G: { enabled: false } } }, "admit", "refuse"],
  [{ dmPolicy: "pairing", groupPolicy: "allowlist" }, "pair", "refuse"],
  [{ dmPolicy: "allowlist", groupPolicy: "disabled" }, "refuse", "refuse"],
  [{ allowFrom: ["raj"], accounts: { default: { name: "inherits" } } }, "refuse", "refuse"],
  [{}, "admit", "refuse", { groupPolicy: "allowlist" }],
])("with %j, Ana's direct message gets %s and her group message %s", (block, direct, group, defaults = {}) => {
  const { config } = parse(block, defaults);
  const messages = [dm("ana", "hi", { channel: "qqbot" }), inRoom("G", "ana", "hi", { channel: "qqbot" })];
  const outcomes = messages.map((one) => checkAccess(config, channels.traits("qqbot"), one, { paired: false }).outcome);
  expect(outcomes).toEqual([direct, group]);
});

test("a bot that is open by default is warned of its shared context", () => {
  expect(sharedContextWarnings(parse({}).config)).toEqual([expect.stringMatching(/^Anyone .* on qqbot/)]);
  expect(sharedContextWarnings(parse({ allowFrom: ["ana"] }).config, () => ["once-paired"])).toEqual([]);
});

test("there are no streaming.block keys", () => {
  const { config, warnings } = parse({ streaming: { mode: "partial", block: { coalesce: { idleMs: 1 } } } });
  expect(config.channels.qqbot.streaming).toEqual({ mode: "partial" });
  expect(warnings).toEqual(["These keys are ignored: channels.qqbot.streaming.block"]);
});

test.each([
  [{}, 1],
  [{ streaming: { block: { enabled: false } } }, 1],
  [{ streaming: { mode: "off", block: { enabled: true } } }, 0],
])("with %j, %i blocks arrive while the model is still writing", async (settings, early) => {
  const peer = await started(startQq());
  const { model, until, advance, fates } = await startGatewayOn(qqbot, { ...peer.settings, ...settings });
  const [first, rest] = [`${"a".repeat(900)}\n\n${"b".repeat(400)}`, " and the end"];
  const hold = model.hold();
  peer.dm("hello");
  await until(() => model.requests.length > 0);
  model.requests[0].onDelta({ type: "text", text: first });
  await advance(2000);
  await until(() => peer.texts().length === early);
  hold.release({ text: first + rest, deltas: [rest] });
  await until(() => fates()[0] === "answered");
  expect(peer.texts()).toHaveLength(early + 1);
  expect(peer.texts().join("\n\n")).toBe(first + rest);
});

test("a bot that may send no Markdown still answers, as plain text", async () => {
  const peer = await started(startQq());
  const { model, until, fates } = await startGatewayOn(qqbot, peer.settings);
  model.queue("**Hi**");
  peer.refuseNextMessage(400, { code: 50_056, message: "不允许发送 markdown content" });
  const { id } = peer.inGroup("hello");
  await until(() => fates()[0] === "answered");
  expect(peer.sent).toMatchObject([{ msg_type: 0, content: "Hi", msg_id: id }]);
  expect(new Set(peer.requests(/messages$/).map(({ json }) => json.msg_seq)).size).toBe(2);
});
