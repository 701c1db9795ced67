import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";

const DAY_MS = 24 * 3_600_000;
const BOT = { id: "9", isBot: true };
const configWith = (botLoopProtection, rest) => ({
  channels: { test: { ...OPEN, allowBots: true, botLoopProtection, ...rest } },
});
const FOUR = configWith({ maxEventsPerWindow: 4 });

/** The fates of a bot's messages, a minute apart. */
async function beeps(h, count, fields) {
  const fates = [];
  for (let round = 0; round < count; round++) {
    await h.advance(60_000);
    fates.push(h.fate(await h.inRoom("beep", { sender: BOT, mention: true, ...fields })));
  }
  return fates;
}

describe("a slow exchange with a bot", () => {
  it("ends after ten answers, and a person's message opens it for ten more", async () => {
    const h = await startGateway(configWith());
    const round = [...Array(10).fill("answered"), ...Array(5).fill("refused")];
    expect(await beeps(h, 15)).toEqual(round);
    await h.inRoom("carry on");
    expect(await beeps(h, 15)).toEqual(round);
    const message = await h.inRoom("beep", { sender: BOT, mention: true });
    expect(h.verdict(message).key).toBe("channels.test.botLoopProtection");
  });

  it("is counted over restarts, and stays ended after its answers are pruned", async () => {
    const h = await startGateway({ ...FOUR, retention: { fateDays: 1 } });
    const fates = [];
    for (let round = 0; round < 6; round++) {
      fates.push(...(await beeps(h, 1)));
      await h.restart();
      await h.advance(DAY_MS / 2);
    }
    expect(fates).toEqual(["answered", "answered", ...Array(4).fill("refused")]);
    expect(h.fates()).not.toContain("answered");
  });

  it("is not opened by another bot, a refused person, a redelivery or a person elsewhere", async () => {
    const h = await startGateway(
      configWith({ maxEventsPerWindow: 4 }, { groupPolicy: "allowlist", groupAllowFrom: ["1", "8", "9"] }),
    );
    const earlier = await h.inRoom("go");
    await beeps(h, 2);
    expect(await beeps(h, 1, { sender: { id: "8", isBot: true } })).toEqual(["answered"]);
    await h.inRoom("hello", { from: "stranger" });
    await h.receive(earlier);
    await h.inRoom("hello", { room: "other" });
    expect([await beeps(h, 1), await beeps(h, 1, { room: "other" })]).toEqual([["refused"], ["answered"]]);
  });

  it.each([{ maxEventsPerWindow: 6 }, { enabled: false }])("is opened by %j", async (settings) => {
    const h = await startGateway(FOUR);
    await beeps(h, 3);
    await h.reload(configWith(settings));
    expect(await beeps(h, 1)).toEqual(["answered"]);
  });

  it("ends too if the answers are the gateway's own notices", async () => {
    const h = await startGateway(FOUR);
    await beeps(h, 5, { attachments: [{ kind: "video", ref: "v", bytes: 1e9 }] });
    expect(h.channel.sent).toHaveLength(2);
  });

  it("leaves the bot's chatter as history once it has ended", async () => {
    const h = await startGateway(FOUR);
    await beeps(h, 3);
    expect([await beeps(h, 1, { mention: false }), await beeps(h, 1)]).toEqual([["history"], ["refused"]]);
  });
});

it("a bot whose alerts get no answer is never cut off", async () => {
  const h = await startGateway(FOUR);
  expect(await beeps(h, 6, { mention: false })).toEqual(Array(6).fill("history"));
  h.model.script = () => "NO_REPLY";
  expect(await beeps(h, 6)).toEqual(Array(6).fill("silent"));
  h.model.script = () => "that one matters";
  expect(await beeps(h, 1)).toEqual(["answered"]);
});
