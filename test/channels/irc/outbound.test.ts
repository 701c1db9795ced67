import { expect, onTestFinished, test, vi } from "vitest";
import { Pacer } from "../../../channels/irc/pacer.ts";
import { irc } from "../../../channels/irc/definition.ts";
import { privmsg } from "../../../channels/irc/line.ts";
import { OPEN } from "../../support/harness.ts";
import { startIrc } from "../../support/peers/irc.ts";
import { failureOf, signal, soon, started, startGatewayOn } from "../account.ts";
import { online, outcomeOf, refusal, textFile } from "../online.ts";

const plain = (text) => ({ text, spans: [] });

/** Has the real gateway give `reply`, and returns the server that heard it. */
async function answer(reply, { to = "bot", from, ...settings } = {}) {
  const peer = await started(startIrc());
  const { model, until, fates } = await startGatewayOn(irc, { ...peer.settings, ...OPEN, ...settings });
  model.queue(reply);
  peer.lines.length = 0;
  peer.say(to, `${peer.nick}: go`, from);
  await until(() => fates()[0] === "answered");
  return peer;
}

test("1,000 CJK characters fit 512 bytes a line as relayed, between long names, and rejoin exactly", async () => {
  const text = Array.from({ length: 1000 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join("");
  const [nick, to, asker] = ["b".repeat(30), `#${"r".repeat(49)}`, "a".repeat(30)];
  const peer = await answer(text, { nick, to, from: `${asker}!u@h` });
  const source = `:${nick}!~${"u".repeat(10)}@${"h".repeat(63)}`;
  const sizes = peer.texts().map((line) => Buffer.byteLength(`${source} PRIVMSG ${to} :${line}\r\n`));
  expect(Math.max(...sizes)).toBeLessThanOrEqual(512);
  expect(peer.texts().join("")).toBe(`${asker}: ${text}`);
});

test("no line is cut inside an emoji", async () => {
  const family = "👨‍👩‍👧‍👦";
  const lines = (await answer(family.repeat(40))).texts();
  expect(lines.map((line) => line.length / family.length)).toEqual([12, 12, 12, 4]);
});

test.each([
  ["one\r\nQUIT :bye\nJOIN #evil\rPART #room", ["one", "QUIT :bye", "JOIN #evil", "PART #room"]],
  ["```\nif x:\r\n    QUIT\n\n    done\n```", ["if x:", "    QUIT", "    done"]],
  ["# Title\n\n- **a**\n- [b](https://example.com/b)", ["Title", "• a", "• b (https://example.com/b)"]],
  [":starts with a colon", [":starts with a colon"]],
])("the reply %j is only ever said, a line at a time", async (reply, lines) => {
  const peer = await answer(reply);
  expect(peer.lines.filter((line) => !line.startsWith("PING "))).toEqual(lines.map((line) => `PRIVMSG ana :${line}`));
});

test.each(["a&#13;&#10;QUIT", "a&#13;QUIT", "[a](<https://example.com/&#13;&#10;QUIT>)"])(
  "%j hides no line break",
  async (reply) => {
    const peer = await answer(reply);
    expect(peer.lines.filter((line) => !/^(?:PRIVMSG ana :|PING sent)/.test(line))).toEqual([]);
    expect(peer.texts().join("")).toContain("QUIT");
  },
);

test("the adapter itself lets no control character through, whatever it is given", async () => {
  const { peer, send } = await online(irc, startIrc());
  await send("ana", "", { content: plain("\x01DCC\x01\r\nQUIT\0\x03") });
  expect(peer.texts()).toEqual([" DCC   QUIT  "]);
});

test.each([
  [{}, ["ana: one", "two"]],
  [{ replyToMode: "off" }, ["one", "two"]],
])("with %j an answer in a room reads %j", async (settings, lines) => {
  expect((await answer("one\ntwo", { to: "#room", ...settings })).texts()).toEqual(lines);
});

test("where a line would be cut off, the addressee gives way first, and then it is refused", () => {
  const content = plain("x".repeat(300));
  expect(privmsg("bot", `#${"r".repeat(110)}`, content, "a".repeat(30))).toMatch(/ :x{300}$/);
  expect(() => privmsg("bot", `#${"r".repeat(199)}`, content)).toThrow("lower textChunkLimit");
});

test.each([
  ["#Room", "#Room"],
  ["channel:#room", "#room"],
  ["user:ana", "ana"],
  ["ana!~ana@people.example", "ana"],
])("the target %j is %j", (target, to) => expect(irc.parseTarget(target)).toEqual({ to }));

test.each(["", "#a,#b", "ana raj", "#a\r\nQUIT", "$*"])("%j is no target", (target) => {
  expect(() => irc.parseTarget(target)).toThrow("use #room or a nick");
});

test("five lines go at once, the rest wait their turn, and a long wait is left to the gateway", async () => {
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  const pacer = new Pacer(2000);
  // A turn that has to wait ends at once with this signal.
  const turn = () =>
    pacer.turn(AbortSignal.abort()).then(
      () => "now",
      (error) => error.retryAfterMs ?? "later",
    );
  const turns = (length) => Promise.all(Array.from({ length }, turn));
  expect(await turns(11)).toEqual([...Array(5).fill("now"), ...Array(5).fill("later"), 12_000]);
  now.mockReturnValue(14_000);
  expect(await turns(3)).toEqual(["now", "now", "later"]);
});

test("all conversations share one allowance of lines", async () => {
  const { peer, send } = await online(irc, startIrc(), { lineIntervalMs: 600_000 });
  await Promise.all(["a", "b", "c", "#d", "#e"].map((to) => send(to, "hello")));
  expect(await failureOf(send("f", "hello"))).toMatchObject(refusal("transient", "Too many IRC lines"));
  expect(peer.said).toHaveLength(5);
});

test("of sends that overlap, a refusal fails only its own", async () => {
  const { peer, send } = await online(irc, startIrc());
  peer.refusals.push(undefined, 404);
  const results = await Promise.allSettled(["#a", "#b", "#c"].map((to) => send(to, "hello")));
  expect(results).toMatchObject([{ value: {} }, { reason: refusal("permanent", "#b (404") }, { value: {} }]);
});

test("a line that the server never confirmed is uncertain, and one that was never written is not", async () => {
  const { peer, send } = await online(irc, startIrc());
  peer.isMute = true;
  const outcome = outcomeOf(send("ana", "hello"));
  await soon(() => peer.said.length === 1);
  peer.disconnect();
  expect([await outcome, await outcomeOf(send("ana", "again"))]).toEqual(["uncertain", "transient"]);
});

test("a file is refused for good", async () => {
  const { adapter } = await online(irc, startIrc());
  const sending = adapter.send({ to: "ana", content: plain(""), media: textFile(), signal });
  expect(await failureOf(sending)).toMatchObject(refusal("permanent", "cannot carry files"));
});
