import { describe, expect, test } from "vitest";
import { addressOf } from "../../../../machines/message.ts";
import { BotLoopGuard } from "../../../../src/inbound/access/bot-loop-guard.ts";
import { botRefusal } from "../../../../src/inbound/access/bots.ts";
import { configOf } from "../../../support/config.ts";
import { dm, inRoom } from "../../../support/messages.ts";

const bot = { id: "b", isBot: true };
const fromBot = inRoom("g", bot, "beep");
const telegram = (settings, defaults) => configOf({ channels: { telegram: settings, defaults } });

describe("bots' messages", () => {
  test("the platform's echo of our own message is always dropped", () => {
    const echo = inRoom("g", { id: "me", isSelf: true }, "hi");
    expect(botRefusal(telegram({ allowBots: true }), echo, { mentioned: true })?.reason).toContain("own");
  });

  test.each([
    [undefined, true, "channels.telegram.allowBots"],
    [true, false, undefined],
    ["mentions", true, undefined],
    ["mentions", false, "channels.telegram.allowBots"],
  ])("allowBots %j, mentioned %j: refused by %s", (allowBots, mentioned, key) => {
    expect(botRefusal(telegram({ allowBots }), fromBot, { mentioned })?.key).toBe(key);
  });

  test("people pass, and a bot's direct message counts as a mention", () => {
    expect(botRefusal(telegram({}), dm("1", "hi"), { mentioned: false })).toBeUndefined();
    expect(
      botRefusal(telegram({ allowBots: "mentions" }), dm("b", "hi", { sender: bot }), { mentioned: false }),
    ).toBeUndefined();
  });
});

describe("the loop guard", () => {
  /** How many of the bot's messages get through before the first is ignored. */
  function passed(guard, config, { answer = false, gapMs = 0, message = fromBot } = {}) {
    for (let n = 0; n < 100; n++) {
      if (guard.received(config, message, n * gapMs)) return n;
      if (answer) guard.sent(addressOf(message), n * gapMs);
    }
    return Infinity;
  }

  test("20 events a minute pass, counting both directions", () => {
    expect(passed(new BotLoopGuard(), telegram({}))).toBe(20);
    expect(passed(new BotLoopGuard(), telegram({}), { answer: true })).toBe(10);
    expect(passed(new BotLoopGuard(), telegram({}), { gapMs: 3000 })).toBe(Infinity);
  });

  test("the cooldown lasts a minute, for that bot in that conversation only", () => {
    const [guard, config] = [new BotLoopGuard(), telegram({})];
    passed(guard, config);
    expect(guard.received(config, fromBot, 59_999)?.key).toBe("channels.telegram.botLoopProtection");
    const others = [inRoom("h", bot, "x"), inRoom("g", { id: "c", isBot: true }, "x"), inRoom("g", "1", "x")];
    for (const message of others) expect(guard.received(config, message, 59_999)).toBeUndefined();
    expect(guard.received(config, fromBot, 60_000)).toBeUndefined();
  });

  test("answers to people do not count", () => {
    const [guard, config] = [new BotLoopGuard(), telegram({})];
    guard.received(config, fromBot, 0);
    expect(passed(guard, config, { answer: true, message: inRoom("g", "1", "hi") })).toBe(Infinity);
    expect(passed(guard, config)).toBe(19);
  });

  test("each setting comes from the room, the account, the channel, then the defaults", () => {
    const max = (maxEventsPerWindow) => ({ botLoopProtection: { maxEventsPerWindow } });
    const configs = [
      telegram({ ...max(3), accounts: { default: max(2) }, groups: { g: max(1) } }, max(4)),
      telegram({ ...max(3), accounts: { default: max(2) } }, max(4)),
      telegram(max(3), max(4)),
      telegram({ groups: { g: { botLoopProtection: { cooldownSeconds: 5 } } } }, max(4)),
      telegram({ botLoopProtection: { enabled: false } }, max(4)),
    ];
    expect(configs.map((config) => passed(new BotLoopGuard(), config))).toEqual([1, 2, 3, 4, Infinity]);
  });

  test("thousands of other conversations push an idle one out of memory", () => {
    const [guard, config] = [new BotLoopGuard(), telegram({})];
    passed(guard, config);
    for (let n = 0; n < 2000; n++) guard.received(config, inRoom(`room${n}`, bot, "x"), 0);
    expect(guard.received(config, fromBot, 0)).toBeUndefined();
  });
});
