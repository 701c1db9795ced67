import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { createTestChannel } from "../../support/test-channel.ts";
import { createTool, sending } from "../../support/tools.ts";
import { AMBIENT, BY_TOOL, dictate, MUTED, onChannel, onScreen } from "./support.ts";

const THOUGHT = "Thinking\n\nHmm.";
const THOUGHTFUL = { thinking: "Hmm.", text: "Yes." };
const reasoning = (level, settings = {}) => onChannel(settings, { reasoningDefault: level });

describe("reasoning", () => {
  it.each([
    ["off", THOUGHTFUL, ["Yes."]],
    ["on", THOUGHTFUL, [THOUGHT, "Yes."]],
    ["on", "<think>Hmm.</think>Yes.", [THOUGHT, "Yes."]],
    ["on", "Yes.", ["Yes."]],
    ["on", { thinking: "Hmm.", text: "NO_REPLY" }, []],
  ])("that is %s shows of %j: %j, and the usage is the same", async (level, reply, texts) => {
    const h = await startGateway(reasoning(level));
    h.model.queue(reply);
    await h.dm("well?");
    expect(h.channel.texts()).toEqual(texts);
    expect(h.transcript().at(-1).usage).toEqual({ input: 10, output: 5 });
  });

  it("follows the message's directive, then the session's, then the agent's default", async () => {
    const agents = { defaults: { reasoningDefault: "off" }, entries: { main: { reasoningDefault: "on" } } };
    const h = await startGateway({ agents });
    h.model.script = () => THOUGHTFUL;
    const showsThought = async (text) => (await h.dm(text)) && h.channel.texts().at(-2) === THOUGHT;
    expect(await showsThought("a")).toBe(true);
    await h.dm("/reasoning off");
    expect([await showsThought("b"), await showsThought("/reasoning on c"), await showsThought("d")]).toEqual([
      false,
      true,
      false,
    ]);
  });

  it("stands above a preview that becomes the answer", async () => {
    const h = await startGateway(reasoning("on", { streaming: { mode: "partial" } }));
    const reply = dictate(h);
    await h.dm("well?");
    await reply.think("Hmm.");
    await reply.write("Yes, it was");
    await reply.finish();
    expect(onScreen(h.channel)).toEqual([THOUGHT, "Yes, it was"]);
  });

  it("that is streamed shows nothing on a channel that cannot edit", async () => {
    const h = await startGateway(reasoning("stream"), { channels: [createTestChannel("test", { editable: false })] });
    const reply = dictate(h);
    await h.dm("well?");
    await reply.think("Hmm.");
    await reply.write("Yes.");
    await reply.finish();
    expect(h.channel.texts()).toEqual(["Yes."]);
  });

  it("that is streamed is deleted when the turn ends in silence", async () => {
    const h = await startGateway(reasoning("stream"));
    const reply = dictate(h);
    await h.dm("well?");
    await reply.think("Hmm.");
    await reply.write("NO_REPLY");
    await reply.finish();
    expect(h.channel.sent).toMatchObject([{ text: "Thinking: Hmm.", deleted: true }]);
  });
});

describe("/verbose", () => {
  const RUNNING = 'Running look {"for":"*x*"}';
  async function startLooking(config) {
    const h = await startGateway(config, { tools: [createTool("look")] });
    h.model.queue({ calls: [{ name: "look", args: { for: "*x*" } }] }, sending("Found."), "NO_REPLY");
    return h;
  }

  it.each([
    ["off", {}, ["Found."]],
    ["on", {}, [RUNNING, "Found."]],
    ["full", {}, [RUNNING, "look returned:\n\nlook is done", "Found."]],
    ["on", BY_TOOL, ["Running look", "Found."]],
    ["full", MUTED, []],
  ])("%s under %j posts %j", async (level, config, texts) => {
    const h = await startLooking(config);
    await h.dm(`/verbose ${level} find it`);
    expect(h.channel.texts()).toEqual(texts);
  });

  it("posts nothing of a room event", async () => {
    const h = await startLooking({ ...AMBIENT, commands: { allowFrom: { "*": ["1"] } } });
    await h.inRoom("/verbose full", { mention: true });
    await h.inRoom("chatter");
    expect(h.channel.texts()).toEqual([expect.stringContaining("full"), "Found."]);
  });
});
