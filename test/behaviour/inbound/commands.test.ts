import { describe, expect, it } from "vitest";
import { lastPrompt } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { heard } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const FOLLOWUP = { messages: { queue: { mode: "followup" } } };
const containing = (...texts) => texts.map((text) => expect.stringContaining(text));

/** What the gateway posts in answer to one message. */
async function answers(h, text, write = h.dm) {
  const before = h.channel.sent.length;
  await write(text);
  return h.channel.texts().slice(before);
}

describe("a command", () => {
  it.each(["/help", "/HELP:", " /Help "])("%j is answered without the model", async (text) => {
    const h = await startGateway();
    expect([await answers(h, text), h.model.requests, h.fates()]).toEqual([containing("/compact"), [], ["answered"]]);
  });

  it("that is unknown is ordinary text", async () => {
    expect(await answers(await startGateway(), "/dance now")).toEqual(["re: /dance now"]);
  });

  it("that is delivered again is carried out once", async () => {
    const h = await startGateway();
    const reset = await h.dm("/new");
    await h.dm("a");
    await h.receive(reset);
    await h.dm("b");
    expect([lastPrompt(h), h.channel.sent.length]).toEqual([["a", "re: a", "b"], 3]);
  });

  it("amid text is answered and removed, and the rest runs", async () => {
    const h = await startGateway();
    expect(await answers(h, "hello /status")).toEqual([...containing("Status"), "re: hello"]);
    await h.dm("and then");
    expect(lastPrompt(h)).toEqual(["hello", "re: hello", "and then"]);
  });

  it("from an unauthorised sender is ignored on its own, and is text amid other text", async () => {
    const h = await startGateway({ commands: { allowFrom: { "*": ["boss"] } } });
    const hold = h.model.hold();
    const running = await h.dm("go", { from: "boss" });
    const ignored = [await h.dm("/stop"), await h.dm("/new"), await h.dm("/verbose on")];
    hold.release("done");
    await h.settle();
    expect([h.channel.texts(), h.fate(running)]).toEqual([["done"], "answered"]);
    for (const message of ignored)
      expect(h.verdict(message)).toMatchObject({ fate: "refused", key: "commands.allowFrom" });
    expect(await answers(h, "hi /status")).toEqual(["re: hi /status"]);
  });

  it("in an open room is only for those on an allowlist", async () => {
    const h = await startGateway({ channels: { test: { groupPolicy: "open", allowFrom: ["boss"] } } });
    for (const from of ["guest", "boss"]) await h.inRoom("/help", { from, mention: true });
    expect([h.fates(), h.channel.sent.length]).toEqual([["refused", "answered"], 1]);
  });
});

it.each(["/stop", "STOP!", "abort", "esc", "exit.", "interrupt", "halt", "Please stop"])(
  "%j stops a run",
  async (text) => {
    const h = await startGateway();
    h.model.hold();
    await h.dm("go");
    expect([await answers(h, text), h.model.requests[0].signal.aborted]).toEqual([["Stopped."], true]);
  },
);

it("/status reports the session as it is, at once, during a run", async () => {
  const h = await startGateway(FOLLOWUP);
  for (const text of ["a", "b", "/compact", "c"]) await h.dm(text);
  h.model.hold();
  for (const text of "def") await h.dm(text);
  const [status] = await answers(h, "/status");
  const facts = ["running", "test/scripted", "15 of 200000", "Compactions: 1", "Queue: followup", "depth 2"];
  for (const fact of facts) expect(status).toContain(fact);
});

it("/compact summarises with its focus, and the next turn sees the summary in place of the older turns", async () => {
  const h = await startGateway();
  for (const text of ["the first word", "b"]) await h.dm(text);
  h.model.queue("the gist");
  expect(await answers(h, "/compact keep the dates")).toEqual(containing("Compacted"));
  expect(h.model.requests.at(-1).system + lastPrompt(h).join()).toContain("keep the dates");
  await h.dm("c");
  expect(lastPrompt(h)).toEqual([...containing("the gist"), "b", "re: b", "c"]);
});

describe("/steer", () => {
  it.each(["/steer", "/tell"])("as %s joins the run in any queue mode", async (command) => {
    const h = await startGateway(FOLLOWUP);
    const hold = h.model.hold();
    for (const text of ["go", `${command} left`]) await h.dm(text);
    await h.advance(500);
    hold.release("going");
    await h.settle();
    expect([heard(h.model), h.fates()]).toEqual([
      ["go", "left"],
      ["answered", "steered"],
    ]);
  });

  it("is a normal prompt with no run, and explains itself with no text", async () => {
    const h = await startGateway();
    expect([await answers(h, "/steer left"), await answers(h, "/steer")]).toEqual([["re: left"], containing("<text>")]);
  });
});

describe("/activation", () => {
  const owned = () => startGateway({ channels: { test: OPEN }, commands: { ownerAllowFrom: ["test:1"] } });

  it("opens and closes one room's gate, also across a restart", async () => {
    const h = await owned();
    await h.inRoom("/activation always");
    await h.restart();
    const messages = [await h.inRoom("a"), await h.inRoom("b", { room: "other" })];
    expect(await answers(h, "/status", h.inRoom)).toEqual(containing("Activation: always"));
    await h.inRoom("/activation mention");
    messages.push(await h.inRoom("c"));
    expect(messages.map((message) => h.fate(message))).toEqual(["answered", "history", "history"]);
  });

  it("is refused to others, and in a direct chat", async () => {
    const h = await owned();
    await h.inRoom("/activation always", { from: "2" });
    await h.dm("/activation always");
    expect([h.fate(await h.inRoom("a")), h.channel.texts()]).toEqual(["history", containing("owner", "only in rooms")]);
  });
});

describe.each([
  ["/verbose", "/v", "look"],
  ["/reasoning", "/reason", "pondering"],
])("%s", (name, alias, shown) => {
  async function thinker() {
    const h = await startGateway({}, { tools: [createTool("look")] });
    h.model.script = ({ messages }) =>
      messages.at(-1).role === "user" ? calling("look") : { thinking: "pondering", text: "done" };
    return h;
  }
  const [ON, OFF] = [[...containing(shown), "done"], ["done"]];

  it("alone is confirmed and kept, through a restart and a reset, until it is changed", async () => {
    const h = await thinker();
    expect(await answers(h, "a")).toEqual(OFF);
    expect(await answers(h, `${alias} on`)).toEqual(containing("is now on"));
    await h.restart();
    await h.dm("/new");
    expect([await answers(h, "b"), await answers(h, name)]).toEqual([ON, containing("is on")]);
    await h.dm(`${name} off`);
    expect(await answers(h, "c")).toEqual(OFF);
  });

  it("amid text is removed, and holds for that message only", async () => {
    const h = await thinker();
    expect([await answers(h, `a ${name} on`), await answers(h, "b")]).toEqual([ON, OFF]);
    expect(lastPrompt(h)[0]).toBe("a");
  });

  it("with a bad value lists the options and changes nothing", async () => {
    const h = await thinker();
    await h.dm(`${name} on`);
    expect([await answers(h, `${name} loud`), await answers(h, "a")]).toEqual([containing("on|off|"), ON]);
  });
});

it("/verbose full adds what a tool returned", async () => {
  const h = await startGateway({}, { tools: [createTool("look")] });
  h.model.queue(calling("look"), "done", calling("look"), "done");
  expect((await answers(h, "a /verbose on")).join()).not.toContain("look is done");
  expect((await answers(h, "b /verbose full")).join()).toContain("look is done");
});
