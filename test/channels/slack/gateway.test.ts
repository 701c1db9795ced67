import { describe, expect, it } from "vitest";
import { slack } from "../../../channels/slack/definition.ts";
import { lastPrompt } from "../../support/conversation.ts";
import {
  ANA,
  asAppMention,
  BOT,
  buttonsOf,
  GENERAL,
  GROUP_DM,
  RAJ,
  RANDOM,
  startSlack,
} from "../../support/peers/slack.ts";
import { started, startGatewayOn } from "../account.ts";

const ASK = `<@${BOT}> hello`;
const ROOM = "agent:main:slack:channel:c0general";
const listed = (entry = {}) => ({ channels: { [GENERAL]: entry } });

async function setUp(block, config) {
  const peer = await started(startSlack());
  const h = await startGatewayOn(slack, { ...peer.settings, ...block }, config);
  /** Resolves with the message's `ts`, its fate and the key that decided it. */
  async function say(...written) {
    const { ts } = peer.write(...written);
    const [fate, key] = await h.outcomeOf({ id: ts });
    return { ts, fate, key };
  }
  const threads = () => peer.sent.map(({ thread_ts }) => thread_ts);
  return Object.assign(h, { peer, say, threads });
}

describe("on Slack", () => {
  it.each([
    ["an unlisted channel", { ...listed(), allowFrom: ["*"] }, RANDOM, "channels"],
    [
      "a disabled channel",
      { ...listed({ enabled: false }), groupPolicy: "open" },
      GENERAL,
      `channels.${GENERAL}.enabled`,
    ],
    ["someone outside its users", { channels: { "*": { users: [RAJ] }, [GENERAL]: {} } }, GENERAL, "channels.*.users"],
    ["a group DM", { channels: { "*": {} } }, GROUP_DM, "dm.groupEnabled"],
  ])("%s is refused", async (_, block, channel, key) => {
    const { say } = await setUp(block);
    expect(await say(channel, ANA, ASK)).toMatchObject({ fate: "refused", key: `channels.slack.${key}` });
  });

  it.each([
    ["any member of a listed channel", { ...listed(), allowFrom: [RAJ] }, GENERAL, ASK],
    ["one of its users", listed({ users: [ANA] }), GENERAL, ASK],
    ["chatter where no mention is needed", listed({ requireMention: false }), GENERAL, "hello"],
    ["an unlisted channel under an open policy", { ...listed(), groupPolicy: "open" }, RANDOM, ASK],
    ["a listed group DM", { dm: { groupEnabled: true }, channels: { [GROUP_DM]: {} } }, GROUP_DM, ASK],
  ])("%s is answered there", async (_, block, channel, text) => {
    const { say, peer } = await setUp(block);
    expect([(await say(channel, ANA, text)).fate, peer.sent]).toMatchObject(["answered", [{ channel }]]);
  });

  it("a binding for the workspace chooses the agent", async () => {
    const bindings = [{ agentId: "work", match: { channel: "slack", teamId: "T1" } }];
    const h = await setUp(listed(), { agents: { entries: { main: {}, work: {} } }, bindings });
    expect((await h.outcomeOf({ id: h.peer.write(GENERAL, ANA, ASK).ts }, "work"))[0]).toBe("answered");
  });

  it("a reply is escaped, calls nobody and fits 4000 characters as sent", async () => {
    const h = await setUp(listed());
    h.model.queue(`<!channel> ${"a&b ".repeat(1500)}`);
    await h.say(GENERAL, ANA, ASK);
    const texts = h.peer.sent.map(({ text }) => text);
    expect(texts.join(" ")).toBe(`&lt;!channel&gt; ${"a&amp;b ".repeat(1500)}`.trim());
    expect(texts.map(({ length }) => length <= 4000)).toEqual([true, true, true, true]);
  });

  it.each([undefined, 8000])(
    "with textChunkLimit %s, each part of a long code block has its own fence",
    async (textChunkLimit) => {
      const h = await setUp({ ...listed(), textChunkLimit });
      h.model.queue(`\`\`\`\n${"let a = 1\n".repeat(700)}\`\`\``);
      await h.say(GENERAL, ANA, ASK);
      const fenced = expect.stringMatching(/^```\n[^`]{1,3992}\n```$/);
      expect(h.peer.sent.map(({ text }) => text)).toEqual([fenced, fenced]);
    },
  );

  it.each([
    [undefined, 2000, [1333, 667]],
    [100, 150, [100, 50]],
  ])("with textChunkLimit %s, %i wide characters go as %j", async (textChunkLimit, length, lengths) => {
    const h = await setUp({ ...listed(), textChunkLimit });
    h.model.queue("語".repeat(length));
    await h.say(GENERAL, ANA, ASK);
    expect(h.peer.sent.map(({ text }) => text.length)).toEqual(lengths);
  });
});

describe("a message and its app_mention", () => {
  const both = { groupPolicy: "open", dm: { groupEnabled: true } };
  const cases = [GENERAL, GROUP_DM].flatMap((channel) =>
    ["off", "all"].flatMap((mode) => ["message", "app_mention"].map((first) => [channel, mode, first])),
  );

  it.each(cases)("in %s with replyToMode %s make one turn, the %s first", async (channel, replyToMode, first) => {
    const h = await setUp({ ...both, replyToMode });
    const message = h.peer.record(channel, ANA, ASK);
    const events = [message, asAppMention(message)];
    for (const event of first === "message" ? events : events.toReversed()) h.peer.events.deliver(event);
    await h.until(() => h.fates().join() === "answered,duplicate");
    expect([h.model.requests.length, h.peer.sent.length]).toEqual([1, 1]);
  });

  it("make one turn even if Slack will not say that the room is a group DM", async () => {
    const h = await setUp(both);
    h.peer.fail("conversations.info", { answer: { error: "missing_scope", needed: "mpim:read" } });
    const message = h.peer.record(GROUP_DM, ANA, ASK);
    h.peer.events.deliver(asAppMention(message));
    await h.until(() => h.logs.some(({ msg }) => msg.includes("what kind of room")));
    expect([h.fates(), h.peer.events.unacknowledged()]).toEqual([[], 1]);

    h.peer.events.deliver(message);
    await h.outcomeOf({ id: message.ts });
    h.peer.events.deliver(asAppMention(message));
    await h.until(() => h.fates().length === 2);
    expect(h.fates()).toEqual(["answered", "duplicate"]);
  });

  it("make one turn across a change of replyToMode", async () => {
    const h = await setUp(listed());
    await h.say(GENERAL, ANA, ASK);
    await h.reload({ channels: { slack: { ...h.peer.settings, ...listed({ replyToMode: "all" }) } } });
    h.peer.events.deliver(asAppMention(h.peer.inbound[0]));
    await h.until(() => h.fates().length === 2);
    expect(h.fates()).toEqual(["answered", "duplicate"]);
  });
});

describe("a Slack thread", () => {
  it.each(["first", "all"])("that an answer opens under replyToMode %s goes on in one session", async (replyToMode) => {
    const h = await setUp({ ...listed({ replyToMode }), textChunkLimit: 10 });
    h.model.queue("one two\n\nthree four", "five");
    await h.say(GENERAL, RAJ, "lunch?");
    const { ts } = await h.say(GENERAL, ANA, ASK);
    await h.restart();
    await h.say(GENERAL, RAJ, "and then?", { thread_ts: ts });

    expect([h.threads(), h.state(`${ROOM}:thread:${ts}`)]).toEqual([[ts, ts, ts], "idle"]);
    expect(lastPrompt(h)).toEqual([
      expect.stringMatching(/lunch\?.*@Mo hello$/s),
      "one two\n\nthree four",
      expect.stringMatching(/^(?!.*(?:hello|three)).*and then\?$/s),
    ]);
  });

  it("is not opened by default, whatever the model asks", async () => {
    const h = await setUp(listed());
    h.model.queue("[[reply_to_current]] Hi");
    await h.say(GENERAL, ANA, ASK);
    expect([h.threads(), h.state(ROOM)]).toEqual([[undefined], "idle"]);
  });

  it("is not the session of a command that was given in the channel", async () => {
    const h = await setUp(listed({ replyToMode: "all", users: [ANA] }));
    const { ts, fate } = await h.say(GENERAL, ANA, `<@${BOT}> /status`);
    expect([fate, h.stored({ id: ts }).sessionKey]).toEqual(["answered", ROOM]);
  });

  it("needs a mention until the bot has posted, and brings what was said in it once", async () => {
    const h = await setUp(listed());
    h.model.queue("Hi", "Welcome");
    const { ts: thread_ts } = await h.say(GENERAL, RAJ, "the plan");
    h.peer.record(GENERAL, RAJ, "missed", { thread_ts });
    const chatter = await h.say(GENERAL, RAJ, "overheard", { thread_ts });
    await h.say(GENERAL, ANA, ASK, { thread_ts });
    const next = await h.say(GENERAL, ANA, "thanks", { thread_ts });

    expect([chatter.fate, next.fate, h.threads()]).toEqual(["history", "answered", [thread_ts, thread_ts]]);
    expect(
      lastPrompt(h)
        .join()
        .match(/the plan|missed|overheard/g),
    ).toEqual(["the plan", "missed", "overheard"]);
  });

  it("in a direct chat stays in that chat's session", async () => {
    const h = await setUp({ allowFrom: [ANA] });
    const { ts } = await h.say("D0ANA", ANA, "one");
    const inThread = await h.say("D0ANA", ANA, "two", { thread_ts: ts });
    expect([h.stored({ id: inThread.ts }).sessionKey, h.threads()]).toEqual(["agent:main:main", [undefined, ts]]);
  });
});

describe.each(["off", "all"])("in a Slack channel with a list of users and replyToMode %s", (replyToMode) => {
  /** Ana has been answered. `next` has her go on where the answer is, and gives all that the model is then shown. */
  async function afterAnswer(...answers) {
    const h = await setUp(listed({ replyToMode, users: [ANA] }));
    h.model.queue(...answers);
    const { ts } = await h.say(GENERAL, ANA, `${ASK} on Monday`);
    async function next() {
      await h.say(GENERAL, ANA, `<@${BOT}> and?`, { thread_ts: replyToMode === "all" ? ts : undefined });
      return lastPrompt(h).join("\n");
    }
    return { h, peer: h.peer, next };
  }

  it("an edit corrects the session that answered", async () => {
    const { h, peer, next } = await afterAnswer("Noted");
    peer.edit(peer.inbound[0], `${ASK} on Friday`);
    await h.until(() => h.fates().includes("applied"));
    expect((await next()).match(/on \w+day/g)).toEqual(["on Friday"]);
  });

  it("a deletion takes the message out of it", async () => {
    const { h, peer, next } = await afterAnswer("Noted");
    peer.remove(peer.inbound[0]);
    await h.until(() => h.fates().includes("applied"));
    expect(await next()).not.toContain("Monday");
  });

  it("a reaction to the answer reaches it", async () => {
    const { h, peer, next } = await afterAnswer("Noted");
    peer.react(peer.shown(peer.sent[0]), ANA, "+1");
    await h.until(() => h.fates().includes("history"));
    expect(await next()).toMatch(/👍.*Noted/u);
  });

  it("only a listed user's press counts, and takes the buttons off", async () => {
    const offer = { calls: [{ name: "message", args: { action: "send", message: "Which?", buttons: ["Tea"] } }] };
    const { h, peer } = await afterAnswer(offer, "NO_REPLY", "Tea it is");
    const [sent] = peer.sent;
    await peer.press(sent, RAJ, buttonsOf(sent)[0]);
    await peer.press(sent, ANA, buttonsOf(sent)[0]);
    await h.until(() => h.fates()[2] === "answered" && buttonsOf(peer.shown(sent)).length === 0);
    expect([h.fates()[1], peer.sent[1].text, peer.sent[1].thread_ts]).toEqual(["refused", "Tea it is", sent.thread_ts]);
  });
});

it("a question in the Slack thread under a photo comes with the photo", async () => {
  const h = await setUp(listed());
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
  const files = [h.peer.file("a.png", "image/png", Buffer.from(png, "base64"))];
  const { ts } = await h.say(GENERAL, RAJ, "", { subtype: "file_share", files });
  await h.say(GENERAL, ANA, `<@${BOT}> what is this?`, { thread_ts: ts });
  expect(JSON.stringify(h.model.requests[0])).toContain(png);
});
