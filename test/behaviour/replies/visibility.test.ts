import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { createHold, createScriptedModel, newTexts } from "../../support/scripted-model.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { AMBIENT, AUDIO, BY_TOOL, ESSAY, mention, MUTED, onScreen } from "./support.ts";

function startPreferringTheTool(config) {
  const model = createScriptedModel();
  model.script = () => "final";
  return startGateway(config, {
    models: [model],
    runtime: { candidates: () => [model], defaultVisibleReplies: "message_tool" },
  });
}

describe("a final", () => {
  it.each([
    [{}, ["1", "room"]],
    [{ visibleReplies: "message_tool" }, []],
    [{ groupChat: { visibleReplies: "message_tool" } }, ["1"]],
    [{ visibleReplies: "message_tool", groupChat: { visibleReplies: "automatic" } }, ["room"]],
  ])("under %j is posted to %j", async (messages, chats) => {
    const h = await startGateway({ messages });
    await h.dm("hello");
    await mention(h);
    expect([h.model.requests.length, h.channel.sent.map(({ to }) => to)]).toEqual([2, chats]);
  });

  it.each([
    [{}, ["room"]],
    [{ visibleReplies: "automatic" }, ["1", "room"]],
  ])("under %j, with a runtime that prefers the tool, is posted to %j", async (messages, chats) => {
    const h = await startPreferringTheTool({ messages });
    await h.dm("hello");
    await mention(h);
    expect(h.channel.sent.map(({ to }) => to)).toEqual(chats);
  });

  it("reaches WebChat whatever the runtime prefers", async () => {
    const h = await startPreferringTheTool({});
    const key = "agent:main:main";
    await h.gateway.intake.receiveInto(key, dm(key, "hello", { channel: "webchat" }));
    await h.settle();
    expect(h.fates()).toEqual(["answered"]);
  });

  it("is posted after all if tool policy forbids the message tool", async () => {
    const h = await startGateway({ ...BY_TOOL, tools: { deny: ["message"] } });
    await h.dm("hello");
    expect([h.channel.texts(), h.model.requests[0].tools]).toEqual([["re: hello"], []]);
  });

  it("is the only text posted of a run that wrote a note and called a tool", async () => {
    const h = await startGateway({}, { tools: [createTool("look")] });
    h.model.queue({ text: "Let me look.", ...calling("look") }, "Found it.");
    await h.dm("find it");
    expect(h.channel.texts()).toEqual(["Found it."]);
  });

  it("is delivered though an overlapping session used the message tool to say the same", async () => {
    const h = await startGateway({ session: { dmScope: "per-peer" } });
    const [first, second] = [createHold(), createHold()];
    h.model.queue(first.promise, sending("same"), second.promise);
    await h.dm("a", { from: "1" });
    await h.dm("b", { from: "2" });
    first.release("same");
    second.release("same");
    await h.settle();
    expect([h.channel.texts("1"), h.channel.texts("2")]).toEqual([["same"], ["same"]]);
  });
});

describe("under message_tool", () => {
  it("only what the tool sends is posted: no note, final, reasoning or tool file", async () => {
    const tools = [createTool("speak", { output: { media: [AUDIO] } })];
    const h = await startGateway({ ...BY_TOOL, agents: { defaults: { reasoningDefault: "on" } } }, { tools });
    h.model.queue({ text: "A note.", thinking: "Hmm.", ...calling("speak") }, sending("Public."), ESSAY);
    const message = await h.dm("hello");
    expect([onScreen(h.channel), h.fate(message)]).toEqual([["Public."], "answered"]);
  });

  it("a withheld final is in the fate and the log, without its text", async () => {
    const h = await startGateway(BY_TOOL);
    h.model.queue("A secret.");
    const message = await h.dm("hello");
    expect(h.verdict(message)).toMatchObject({ fate: "withheld", key: "messages.visibleReplies" });
    expect(h.logs).toContainEqual(
      expect.objectContaining({ msg: "dispatch complete (queuedFinal=false, replies=0)", final: "text" }),
    );
    expect(JSON.stringify(h.logs)).not.toContain("secret");
  });

  it("a room still needs its mention", async () => {
    const h = await startGateway(BY_TOOL);
    expect([h.fate(await h.inRoom("chatter")), h.model.requests]).toEqual(["history", []]);
  });
});

describe("output that the gateway owns", () => {
  const job = () => createTool("job", { output: { announcement: { text: "The job is done.", media: [AUDIO] } } });

  it("is posted under message_tool, and spares the run a recovery", async () => {
    const h = await startGateway(BY_TOOL, { tools: [job()] });
    h.model.queue(calling("job"), ESSAY);
    await h.dm("go");
    await h.dm("/verbose");
    expect(onScreen(h.channel)).toEqual(["The job is done.", "audio", expect.stringMatching(/verbose/i)]);
    expect([h.model.requests.length, h.fates()]).toEqual([2, ["answered", "answered"]]);
  });

  it("obeys the send policy", async () => {
    const h = await startGateway({ ...BY_TOOL, ...MUTED }, { tools: [job()] });
    h.model.queue(calling("job"), ESSAY);
    await h.dm("go");
    await h.dm("/verbose");
    expect([h.channel.calls, h.fates()]).toEqual([[], ["withheld", "withheld"]]);
  });

  it.each([{}, { deny: ["message"] }])(
    "is not posted for a room event, nor is its final (tools: %j)",
    async (tools) => {
      const h = await startGateway({ ...AMBIENT, tools }, { tools: [job()] });
      h.model.queue(calling("job"), ESSAY);
      const message = await h.inRoom("chatter");
      expect([h.channel.calls, h.model.requests.length, h.fate(message)]).toEqual([[], 2, "silent"]);
    },
  );
});

describe("in a room that has room events", () => {
  it("the model can speak up with the message tool", async () => {
    const h = await startGateway(AMBIENT);
    h.model.queue(sending("If I may."), "Done.");
    const message = await h.inRoom("chatter");
    expect([h.channel.texts("room"), h.fate(message)]).toEqual([["If I may."], "answered"]);
  });

  it("an unmentioned command is answered", async () => {
    const h = await startGateway({ ...AMBIENT, commands: { allowFrom: { "*": ["1"] } } });
    await h.inRoom("/verbose");
    expect([h.channel.texts(), h.model.requests]).toEqual([[expect.stringMatching(/verbose/i)], []]);
  });
});

describe("a conversation's owner", () => {
  const owner = (reply = async ({ text }) => `owner: ${text}`) => ({
    id: "desk",
    claims: ({ threadId }) => threadId === "bound",
    reply,
  });

  it("answers in its thread without the model or the message tool, and nowhere else", async () => {
    const h = await startGateway(BY_TOOL, { owners: [owner()] });
    await mention(h, "help", { threadId: "bound" });
    await mention(h, "other", { threadId: "free" });
    expect(h.channel.sent).toMatchObject([{ text: "owner: help", threadId: "bound" }]);
    expect(h.model.requests.map(newTexts)).toEqual([[expect.stringContaining("other")]]);
  });

  it("obeys the send policy", async () => {
    const h = await startGateway(MUTED, { owners: [owner()] });
    const message = await mention(h, "help", { threadId: "bound" });
    expect([h.channel.calls, h.fate(message)]).toEqual([[], "withheld"]);
  });

  it("that throws fails the turn, which does not go to the model", async () => {
    const h = await startGateway({}, { owners: [owner(() => Promise.reject(new Error("desk is closed")))] });
    const message = await mention(h, "help", { threadId: "bound" });
    expect(h.verdict(message)).toMatchObject({ fate: "failed", reason: expect.stringContaining("desk is closed") });
    expect(h.model.requests).toEqual([]);
  });
});
