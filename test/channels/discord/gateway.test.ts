import { describe, expect, it } from "vitest";
import { discord } from "../../../channels/discord/definition.ts";
import { lastPrompt } from "../../support/conversation.ts";
import {
  ANA,
  BOT,
  ELSEWHERE,
  forwardOf,
  GENERAL,
  GROUP_DM,
  GUILD,
  RAJ,
  RANDOM,
  STAFF_ROLE,
  startDiscord,
  THREAD,
} from "../../support/peers/discord.ts";
import { started, startGatewayOn } from "../account.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const ASK = `<@${BOT.id}> hello`;
const listed = (guild = {}) => ({ guilds: { [GUILD]: guild } });

async function setUp(block, config) {
  const peer = await started(startDiscord());
  const h = await startGatewayOn(discord, { ...peer.settings, ...block }, config);
  /** Resolves with the message's fate and the key that decided it. */
  const say = (...written) => h.outcomeOf(peer.write(...written));
  return Object.assign(h, { peer, say });
}

describe("in a Discord server", () => {
  const staffOnly = listed({ users: [RAJ.id], roles: [STAFF_ROLE] });
  const oneChannel = listed({ channels: { [GENERAL]: {} } });

  it.each([
    ["an unlisted server", { allowFrom: ["*"] }, GENERAL, [], "guilds"],
    ["another server than the listed", listed(), ELSEWHERE, [], "guilds"],
    ["an unlisted channel", oneChannel, RANDOM, [], `guilds.${GUILD}.channels`],
    [
      "a channel's parent, if only its thread is listed",
      listed({ channels: { [THREAD]: {} } }),
      GENERAL,
      [],
      `guilds.${GUILD}.channels`,
    ],
    [
      "the thread of a disabled channel",
      listed({ channels: { [GENERAL]: { allow: false } } }),
      THREAD,
      [],
      `guilds.${GUILD}.channels.${GENERAL}.enabled`,
    ],
    ["someone with neither the ID nor a role", staffOnly, GENERAL, ["1"], `guilds.${GUILD}.users`],
    ["the same, under an open policy", { ...staffOnly, groupPolicy: "open" }, GENERAL, [], `guilds.${GUILD}.users`],
    ["someone without the role", { guilds: { "*": { roles: [STAFF_ROLE] } } }, THREAD, [], "guilds.*.roles"],
    [
      "a user of the server whom the channel leaves out",
      listed({ users: [ANA.id], channels: { "*": { users: [] } } }),
      GENERAL,
      [],
      `guilds.${GUILD}.channels.*.users`,
    ],
    ["a group DM", { groupPolicy: "open" }, GROUP_DM, [], "dm.groupEnabled"],
    ["a stranger's group DM", { dm: { groupEnabled: true }, guilds: { "*": {} } }, GROUP_DM, [], "allowFrom"],
    ["an unlisted group DM", { dm: { groupEnabled: true, groupChannels: ["1"] } }, GROUP_DM, [], "dm.groupChannels"],
  ])("%s is refused", async (_, block, channel, roles, key) => {
    const { say } = await setUp(block);
    expect(await say(channel, ANA, ASK, { roles })).toEqual(["refused", `channels.discord.${key}`]);
  });

  it.each([
    ["any member of a listed server", listed(), RANDOM, []],
    ["any server under *", { guilds: { "*": {} } }, ELSEWHERE, []],
    ["the thread of a listed channel", oneChannel, THREAD, []],
    ["an unlisted channel under an open policy", { ...oneChannel, groupPolicy: "open" }, RANDOM, []],
    ["someone with the role", staffOnly, THREAD, [STAFF_ROLE]],
    ["someone with the ID", listed({ users: [`discord:${ANA.id}`], roles: ["1"] }), GENERAL, []],
    ["a listed group DM", { dm: { groupEnabled: true, groupChannels: [GROUP_DM] } }, GROUP_DM, []],
    ["the group DM of someone in allowFrom", { dm: { groupEnabled: true }, allowFrom: [ANA.id] }, GROUP_DM, []],
  ])("%s is answered there", async (_, block, channel, roles) => {
    const { say, peer } = await setUp(block);
    expect((await say(channel, ANA, ASK, { roles }))[0]).toBe("answered");
    expect(peer.sent.map(({ channelId }) => channelId)).toEqual([channel]);
  });

  it("a thread has its parent's settings, and its own session", async () => {
    const h = await setUp(listed({ channels: { [GENERAL]: { requireMention: false }, [RANDOM]: {} } }));
    expect(await h.say(RANDOM, ANA, "hello")).toEqual([
      "history",
      `channels.discord.guilds.${GUILD}.channels.${RANDOM}.requireMention`,
    ]);
    expect((await h.say(THREAD, ANA, "hello"))[0]).toBe("answered");
    expect(h.state(`agent:main:discord:channel:${GENERAL}:thread:${THREAD}`)).toBe("idle");
  });

  it("the model is given the text and the photo that a thread was started from", async () => {
    const h = await setUp(listed());
    const png = Buffer.from(PIXEL, "base64");
    const attachments = [h.peer.attachment("a.png", "image/png", png)];
    await h.say(GENERAL, RAJ, "the roof leaks", { id: THREAD, attachments });
    await h.say(THREAD, ANA, `<@${BOT.id}> why?`);
    const prompt = JSON.stringify(h.model.requests[0].messages.at(-1));
    expect(prompt).toMatch(/the roof leaks.*why\?/);
    expect(prompt).toContain(PIXEL);
  });

  it.each([
    ["answered", [STAFF_ROLE], [THREAD]],
    ["refused", [], []],
  ])("a slash command that is %s gets a note either way, and any answer in its chat", async (fate, roles, places) => {
    const h = await setUp(listed({ roles: [STAFF_ROLE] }));
    const chosen = h.peer.command(THREAD, ANA, "status", { roles });
    expect((await h.outcomeOf(chosen.interaction))[0]).toBe(fate);
    await h.until(() => chosen.response);
    expect([chosen.response.type, h.peer.sent.map(({ channelId }) => channelId)]).toEqual([4, places]);
  });

  it("a forward and the comment on it make one turn", async () => {
    const h = await setUp(listed({ requireMention: false }));
    h.peer.write(GENERAL, ANA, "", forwardOf("the roof leaks"));
    expect((await h.outcomeOf(h.peer.write(GENERAL, ANA, "is it bad?")))[0]).toBe("answered");
    expect([h.model.requests.length, lastPrompt(h)[0]]).toEqual([1, expect.stringMatching(/roof leaks.*is it bad/s)]);
  });

  it("a reply to the bot needs no mention", async () => {
    const { say, peer } = await setUp(listed());
    await say(GENERAL, ANA, ASK);
    const [fate] = await say(GENERAL, RAJ, "go on", { type: 19, referenced_message: peer.sent[0].message });
    expect(fate).toBe("answered");
  });

  it("a role that admits also allows commands, and being in a listed server does not", async () => {
    const { say } = await setUp(listed({ channels: { [GENERAL]: { roles: [STAFF_ROLE] }, [RANDOM]: {} } }));
    const status = (channel) => say(channel, ANA, `<@${BOT.id}> /status`, { roles: [STAFF_ROLE] });
    expect([(await status(GENERAL))[0], (await status(RANDOM))[0]]).toEqual(["answered", "refused"]);
  });

  it("a channel's prompt and its server's tool policy reach the model", async () => {
    const h = await setUp(
      listed({ tools: { deny: ["message"] }, channels: { [GENERAL]: { systemPrompt: "Speak Latin." } } }),
    );
    await h.say(THREAD, ANA, ASK);
    expect(h.model.requests).toMatchObject([
      { system: expect.stringContaining("Speak Latin."), tools: [{ name: "cron" }] },
    ]);
  });

  it.each([
    [THREAD, [STAFF_ROLE], "general"],
    [RANDOM, [STAFF_ROLE], "staff"],
    [RANDOM, [], "guild"],
    [ELSEWHERE, [STAFF_ROLE], "main"],
  ])("a message in %s with the roles %j goes to the agent %s", async (channel, roles, agentId) => {
    const matches = {
      guild: { guildId: GUILD },
      staff: { guildId: GUILD, roles: [STAFF_ROLE] },
      general: { peer: { kind: "channel", id: GENERAL } },
    };
    const h = await setUp(
      { groupPolicy: "open" },
      {
        agents: { entries: { main: {}, guild: {}, staff: {}, general: {} } },
        bindings: Object.entries(matches).map(([id, match]) => ({
          agentId: id,
          match: { channel: "discord", ...match },
        })),
      },
    );
    expect((await h.outcomeOf(h.peer.write(channel, ANA, ASK, { roles }), agentId))[0]).toBe("answered");
  });

  it("chatter from before a restart and a mention during it make one turn", async () => {
    const h = await setUp(listed());
    await h.say(GENERAL, RAJ, "lunch?");
    let mention;
    await h.restart({ meanwhile: () => (mention = h.peer.write(GENERAL, ANA, ASK)) });
    expect((await h.outcomeOf(mention))[0]).toBe("answered");
    expect([h.model.requests.length, lastPrompt(h)[0]]).toEqual([1, expect.stringMatching(/lunch\?.*@Mo hello$/s)]);
  });
});

describe("a reply to Discord", () => {
  const lines = Array.from({ length: 40 }, (_, index) => `line ${index}`);

  async function partsOf(reply, block) {
    // With the menu's requests, 40 parts would reach the limit of 50 a second, and the gateway's clock stands still.
    const h = await setUp({ ...listed(), commands: { native: false }, ...block });
    h.model.queue(reply);
    await h.say(GENERAL, ANA, ASK);
    return h.peer.sent;
  }

  it.each([
    [undefined, [17, 17, 6]],
    [25, [25, 15]],
    [1, lines.map(() => 1)],
  ])("with maxLinesPerMessage %s is split by lines", async (maxLinesPerMessage, counts) => {
    const parts = (await partsOf(lines.join("\n"), { maxLinesPerMessage })).map(({ content }) => content.split("\n"));
    expect([parts.map(({ length }) => length), parts.flat()]).toEqual([counts, lines]);
  });

  it("of 60 short lines is one message once maxLinesPerMessage allows it", async () => {
    const tall = Array.from({ length: 60 }, (_, index) => `line ${index}`).join("\n");
    expect((await partsOf(tall, { maxLinesPerMessage: 2000 })).map(({ content }) => content)).toEqual([tall]);
  });

  it("has a tall code block fenced in each part, each with a nonce of its own", async () => {
    const fenced = (some) => `\`\`\`js\n${some.join("\n")}\n\`\`\``;
    const sent = await partsOf(fenced(lines));
    expect(sent.map(({ content }) => content)).toEqual([0, 17, 34].map((at) => fenced(lines.slice(at, at + 17))));
    expect(new Set(sent.map(({ nonce }) => nonce)).size).toBe(3);
  });

  it("fits 2000 characters once it is escaped, and may ping nobody", async () => {
    const text = `@everyone ${"a\\_b ".repeat(450)}`.trim();
    const sent = await partsOf(text, { textChunkLimit: 9000, replyToMode: "first" });
    expect(sent.map(({ content }) => content).join(" ")).toBe(text);
    expect(sent.map((one) => [one.allowed_mentions.parse, "message_reference" in one])).toEqual([
      [[], true],
      [[], false],
    ]);
  });

  it("whose answer is lost is sent again, and appears once", async () => {
    const h = await setUp(listed());
    h.peer.fail(/^POST .*messages$/, { dropsAnswer: true });
    const message = h.peer.write(GENERAL, ANA, ASK);
    await h.until(() => h.logs.some(({ msg }) => msg.startsWith("a send failed")));
    await h.advance(1000);
    expect([(await h.outcomeOf(message))[0], h.peer.sent.length]).toEqual(["answered", 1]);
  });
});
