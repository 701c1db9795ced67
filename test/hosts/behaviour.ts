import { describe, expect, it, onTestFinished, vi } from "vitest";
import { ChannelError } from "../../channels/contract.ts";
import { ModelError } from "../../src/agent/models/model.ts";
import { abort } from "../../src/inbound/session-control.ts";
import { failuresIn } from "../../src/operator/failures.ts";
import { recordingOf, replay } from "../../src/operator/replay.ts";
import { Transcript } from "../../storage/agent/transcript.ts";
import { OPEN } from "../support/harness.ts";
import { newTexts, textOf } from "../support/scripted-model.ts";
import { calling, createTool, sending } from "../support/tools.ts";
import { deploy, eventually } from "./deployment.ts";

const alphabetically = (a, b) => a.localeCompare(b);
const PER_PEER = { session: { dmScope: "per-channel-peer" } };
const queueing = (queue) => ({ messages: { queue: { debounceMsByChannel: { test: 0 }, ...queue } } });

/** What must hold on either host. `blocksFor` gives the `cluster` block of each gateway, or one `undefined`. */
export function describeBehaviour(blocksFor) {
  const start = async (config, options) => deploy(await blocksFor(), config, options);
  const asked = (d, times) => eventually(() => expect(d.model.requests).toHaveLength(times));
  const ended = (d, messages, fates) => eventually(() => expect(d.fates(...messages)).toEqual(fates));

  /** A run whose model call is open. */
  async function running(config, options) {
    const d = await start(config, options);
    const hold = d.model.hold();
    const first = await d.dm("first");
    await asked(d, 1);
    return { d, hold, first };
  }

  describe("a reply that is on its way", () => {
    it.each([
      ["/stop", (d) => d.dm("/stop"), ["Stopped."]],
      ["/new", (d) => d.dm("/new"), ["New session started."]],
      ["an operator", (d) => d.running()[0].host.writer.request("agent:main:main", abort, {}), []],
    ])("is withdrawn by %s", async (_, stop, answers) => {
      const d = await start({ channels: { test: { ...OPEN, textChunkLimit: 20 } } });
      const parts = ["the first part", "the second part", "the third part", "the fourth part"];
      let letThrough;
      d.channel.intercept = (_call, { content }) =>
        content?.text === parts[1] && new Promise((go) => (letThrough = go));
      d.model.queue(parts.join("\n"));
      const message = await d.dm("go");
      await eventually(() => expect(letThrough).toBeDefined());
      await stop(d);
      await eventually(() => expect(d.why(message)[0].sends.at(-1).status).toBe("withdrawn"));
      letThrough();
      await ended(d, [message], ["stopped"]);
      await eventually(() => expect(d.channel.texts()).toEqual([...parts.slice(0, 2), ...answers]));
    });
  });

  describe("a preview", () => {
    const shown = (d) =>
      d.channel.sent.filter(({ deleted }) => !deleted).map(({ text, edits }) => edits.at(-1) ?? text);
    const drafts = (d) => d.running().flatMap(({ stores }) => stores.agent("main").outbox.drafts());

    async function previewing() {
      const run = await running({ channels: { test: { ...OPEN, streaming: { mode: "partial" } } } });
      run.d.model.requests[0].onDelta({ type: "text", text: "Half a" });
      await eventually(() => expect(drafts(run.d)).toHaveLength(run.d.members.length));
      return run;
    }

    it("becomes the final, and stays", async () => {
      const { d, hold, first } = await previewing();
      d.model.requests[0].onDelta({ type: "text", text: " loaf" });
      hold.release({ text: "Half a loaf", deltas: [] });
      await ended(d, [first], ["answered"]);
      expect([d.channel.sent.length, shown(d), drafts(d)]).toEqual([1, ["Half a loaf"], []]);
    });

    it("is deleted after a crash", async () => {
      const { d, first } = await previewing();
      await d.restart();
      await ended(d, [first], ["answered"]);
      await eventually(() => expect([shown(d), drafts(d)]).toEqual([["re: first"], []]));
    });

    it("is deleted by /stop", async () => {
      const { d } = await previewing();
      await d.dm("/stop");
      await eventually(() => expect([shown(d), drafts(d)]).toEqual([["Stopped."], []]));
    });
  });

  describe("a conversation", () => {
    it("is answered, and remembered from turn to turn", async () => {
      const d = await start();
      await ended(d, [await d.dm("one")], ["answered"]);
      await ended(d, [await d.dm("two")], ["answered"]);
      expect(d.channel.texts()).toEqual(["re: one", "re: two"]);
      expect(d.model.requests[1].messages.map(textOf)).toEqual(["one", "re: one", "two"]);
    });

    it("takes a redelivery for a duplicate, also if both copies come at once", async () => {
      const d = await start();
      const [message] = await Promise.all([d.dm("hello", { id: "same" }), d.dm("hello", { id: "same" })]);
      await eventually(() => expect(d.fates(message).sort(alphabetically)).toEqual(["answered", "duplicate"]));
      expect(d.channel.texts()).toEqual(["re: hello"]);
    });

    it("keeps only the newest of a stranger's refused messages", async () => {
      const d = await start({ channels: { test: { dmPolicy: "disabled" } } });
      const [oldest, kept] = [await d.dm("oldest"), await d.dm("kept")];
      await Promise.all(Array.from({ length: 49 }, () => d.dm("more")));
      await eventually(() => expect([d.fates(oldest), d.fates(kept)]).toEqual([[], ["refused"]]));
    });

    it("ends an exchange with a bot, whichever gateway takes its messages", async () => {
      const botLoopProtection = { maxEventsPerWindow: 4 };
      const d = await start({ channels: { test: { ...OPEN, allowBots: true, botLoopProtection } } });
      const beep = () => d.dm("beep", { sender: { id: "1", isBot: true } });
      for (let round = 0; round < 2; round++) await ended(d, [await beep()], ["answered"]);
      await d.restart();
      await ended(d, [await beep(), await beep()], ["refused", "refused"]);
      expect(d.model.requests).toHaveLength(2);
    });

    it("merges what comes within the debounce window", async () => {
      const d = await start({ messages: { inbound: { debounceMs: 3000 } } });
      const both = await Promise.all([d.dm("one"), d.dm("one")]);
      await eventually(() => expect(d.fates(...both).sort(alphabetically)).toEqual(["answered", "merged"]));
      expect(d.channel.texts()).toEqual(["re: one\none"]);
    });

    it("shows a room's chatter with the next mention", async () => {
      const d = await start();
      const messages = [await d.inRoom("the deploy is at noon"), await d.inRoom("when is it?", { mention: true })];
      await ended(d, messages, ["history", "answered"]);
      expect(newTexts(d.model.requests[0]).join()).toContain("the deploy is at noon");
    });

    it("begins afresh after a reset", async () => {
      const d = await start();
      await ended(d, [await d.dm("one")], ["answered"]);
      await d.operate("sessions/reset", { key: "agent:main:main" });
      await ended(d, [await d.dm("two")], ["answered"]);
      expect(d.model.requests[1].messages.map(textOf)).toEqual(["two"]);
    });

    it("has a journal that replays to its snapshot", async () => {
      const { d, hold, first } = await running(queueing({ mode: "steer" }));
      const steer = await d.dm("also this");
      hold.release("done");
      await ended(d, [first, steer], ["answered", "steered"]);
      for (const { stores } of d.running()) {
        const { steps, mismatch } = replay(recordingOf(stores.agent("main"), "agent:main:main"));
        expect([steps.length > 3, steps.at(-1).value, mismatch]).toEqual([true, "idle", undefined]);
      }
    });
  });

  describe("a run", () => {
    it("takes a steer at a tool boundary", async () => {
      const tool = createTool("look");
      const d = await start(queueing({ mode: "steer" }), { tools: [tool] });
      const hold = tool.hold();
      d.model.queue(calling("look"));
      const first = await d.dm("first");
      await eventually(() => expect(tool.calls).toHaveLength(1));
      const steer = await d.dm("and this");
      hold.release();
      await ended(d, [first, steer], ["answered", "steered"]);
      expect(d.channel.texts()).toEqual(["re: look is done | and this"]);
    });

    it("is followed by those that waited, in order", async () => {
      const { d, hold, first } = await running(queueing({ mode: "followup" }));
      const later = [await d.dm("second"), await d.dm("third")];
      hold.release("re: first");
      await ended(d, [first, ...later], ["answered", "answered", "answered"]);
      expect(d.channel.texts()).toEqual(["re: first", "re: second", "re: third"]);
    });

    it("turns away what overflows its queue", async () => {
      const { d, hold, first } = await running(queueing({ mode: "followup", cap: 1, drop: "new" }));
      const later = [await d.dm("second"), await d.dm("third")];
      hold.release("re: first");
      await ended(d, [first, ...later], ["answered", "answered", "dropped"]);
      expect(d.model.requests).toHaveLength(2);
    });

    it("is aborted by /stop, and nothing of it follows", async () => {
      const { d, hold, first } = await running();
      const stop = await d.dm("/stop");
      await eventually(() => expect(d.model.requests[0].signal.aborted).toBe(true));
      hold.release("too late");
      await ended(d, [first, stop, await d.dm("next")], ["stopped", "answered", "answered"]);
      expect(d.channel.texts()).toEqual([expect.stringMatching(/stop/i), "re: next"]);
    });

    it("waits for aborted work to end, but not for ever", async () => {
      const tool = { ...createTool("stubborn"), execute: vi.fn(() => new Promise(() => {})) };
      const d = await start({}, { tools: [tool] });
      d.model.queue(calling("stubborn"));
      await d.dm("first");
      await eventually(() => expect(tool.execute).toHaveBeenCalled());
      await d.dm("/stop");
      await ended(d, [await d.dm("next")], ["answered"]);
      const { db } = d.running()[0].stores.agent("main");
      const ends = db.all("SELECT event ->> 'type' AS type FROM journal WHERE type LIKE '%halt%'");
      expect(ends).toEqual([{ type: "timer.halt" }]);
    });

    it("that cannot begin is set aside, and the next one gets the slot", async () => {
      const { d, hold, first } = await running(queueing({ mode: "followup" }));
      const { append } = Transcript.prototype;
      const spy = vi.spyOn(Transcript.prototype, "append").mockImplementation(function (key, stored) {
        if (JSON.stringify(stored).includes("poison")) throw new Error("it cannot be written");
        return append.call(this, key, stored);
      });
      onTestFinished(() => spy.mockRestore());
      const later = [await d.dm("poison"), await d.dm("third")];
      hold.release("re: first");
      await ended(d, [first, ...later], ["answered", "set_aside", "answered"]);
      expect(d.model.requests).toHaveLength(2);
    });

    it("ends at its deadline if the model hangs", async () => {
      const { d, first } = await running({ agents: { defaults: { timeoutSeconds: 2 } } });
      await ended(d, [first], ["failed"]);
      expect(d.model.requests[0].signal.aborted).toBe(true);
    });

    it("tries the model again after a passing failure", async () => {
      const d = await start();
      d.model.queue(() => Promise.reject(new ModelError("overloaded", "busy")));
      await ended(d, [await d.dm("hello")], ["answered"]);
      expect([d.model.requests.length, d.channel.texts()]).toEqual([2, ["re: hello"]]);
    });

    it("waits for a slot", async () => {
      const { d, hold, first } = await running({ ...PER_PEER, agents: { defaults: { maxConcurrent: 1 } } });
      const other = await d.dm("other", { from: "2" });
      await eventually(() => expect(d.waiting()).toHaveLength(1));
      expect(d.model.requests).toHaveLength(1);
      hold.release("re: first");
      await ended(d, [first, other], ["answered", "answered"]);
    });

    it("hears that its message tool has sent", async () => {
      const d = await start({ messages: { visibleReplies: "message_tool" } });
      d.model.queue(sending("by tool"), "private");
      await ended(d, [await d.dm("hello")], ["answered"]);
      expect([d.channel.texts(), newTexts(d.model.requests[1])]).toEqual([["by tool"], ["Sent."]]);
    });

    it("goes from agent to agent in a sequential broadcast", async () => {
      const agents = { entries: { ann: {}, bob: {} } };
      const { d, hold, first } = await running({
        agents,
        broadcast: { strategy: "sequential", "test:1": ["ann", "bob"] },
      });
      await eventually(() => expect(d.fates(first).sort(alphabetically)).toEqual(["received", "running"]));
      hold.release("from ann");
      await ended(d, [first], ["answered", "answered"]);
      expect(d.model.requests.map(({ cacheKey }) => cacheKey)).toEqual(["agent:ann:main", "agent:bob:main"]);
    });
  });

  describe("the outbox", () => {
    it("sends a long reply's chunks in order, through a failure", async () => {
      const d = await start({ channels: { test: { ...OPEN, textChunkLimit: 12 } } });
      const words = ["aaaaaaaaaa", "bbbbbbbbbb", "cccccccccc", "dddddddddd"];
      const flaky = new Set([words[1]]);
      d.channel.intercept = (_, { content }) => flaky.delete(content?.text) && Promise.reject(new Error("reset"));
      d.model.queue(words.join("\n\n"));
      await ended(d, [await d.dm("hello")], ["answered"]);
      expect([d.channel.texts(), flaky.size]).toEqual([words, 0]);
    });

    it("lists a reply that was refused, and sends it again when asked", async () => {
      const d = await start();
      d.channel.intercept = (call) => call === "send" && Promise.reject(new ChannelError("permanent", "blocked"));
      const message = await d.dm("hello");
      await ended(d, [message], ["failed"]);
      d.channel.intercept = () => {};
      const [failure] = failuresIn([d.running()[0].stores.agent("main")], 10);
      await d.operate("failed/retry", { id: failure.id });
      await ended(d, [message], ["answered"]);
      expect(d.channel.texts()).toEqual(["re: hello"]);
    });

    it("carries an operator's text", async () => {
      const d = await start();
      for (const text of ["one", "two"])
        expect(await d.operate("send", { channel: "test", to: "7", text })).toMatchObject({ status: "sent" });
      expect(d.channel.texts("7")).toEqual(["one", "two"]);
    });
  });

  it("connects an account again that has left the config and come back", async () => {
    const d = await start();
    const { signal } = await eventually(() => d.channel.link());
    for (const member of d.members) member.reload({ channels: {} });
    await eventually(() => expect(signal.aborted).toBe(true));
    // On a cluster, the reader's end is stored by the time that this is.
    await d.running()[0].host.writer.request("agent:main:main", abort, {});
    for (const member of d.members) member.reload({});
    await ended(d, [await d.dm("hello")], ["answered"]);
  });

  it("shows a room's history to the first thread that opens, and then forgets it", async () => {
    const d = await start(
      { channels: { test: { ...OPEN, replyToMode: "all" } } },
      { channel: { traits: { repliesOpenThreads: true } } },
    );
    await ended(d, [await d.inRoom("overheard")], ["history"]);
    await ended(d, [await d.inRoom("first", { mention: true })], ["answered"]);
    expect(JSON.stringify(d.model.requests[0].messages)).toContain("overheard");
    for (const { stores } of d.running())
      await eventually(() => expect(stores.agent("main").db.all("SELECT * FROM pending_history")).toEqual([]));
    expect(d.running()[0].stores.agent("main").sessions.list(10)).toHaveLength(2);
  });

  it("answers a turn that nobody typed at its own address", async () => {
    const d = await start();
    const chat = { channel: "test", accountId: "default" };
    const message = { ...chat, id: "tick", peer: { kind: "direct", id: "1" }, Body: "report" };
    await d
      .running()[0]
      .intake.startTurn("agent:main:main", { origin: "schedule", message, address: { ...chat, to: "9" } });
    await ended(d, [message], ["answered"]);
    expect(d.channel.texts("9")).toEqual(["re: report"]);
  });

  describe("after a crash of every gateway", () => {
    it("the model is asked again, and those who waited are answered", async () => {
      const { d, first } = await running(queueing({ mode: "followup" }));
      const second = await d.dm("second");
      await d.restart();
      await ended(d, [first, second], ["answered", "answered"]);
      expect(d.channel.texts()).toEqual(["re: first", "re: second"]);
    });

    it("a tool with effects is not called twice", async () => {
      const tool = createTool("pay");
      const d = await start({}, { tools: [tool] });
      tool.hold();
      d.model.queue(calling("pay"));
      const message = await d.dm("pay it");
      await eventually(() => expect(tool.calls).toHaveLength(1));
      await d.restart();
      await ended(d, [message], ["answered"]);
      expect([tool.calls.length, newTexts(d.model.requests[1])]).toEqual([1, [expect.stringMatching(/unknown/)]]);
    });

    it("a send that was in flight is repeated, and the fate says so", async () => {
      const d = await start();
      d.channel.intercept = (call) => call === "send" && new Promise(() => {});
      const message = await d.dm("hello");
      await eventually(() => expect(d.channel.calls.map(({ call }) => call)).toContain("send"));
      await d.restart(() => (d.channel.intercept = () => {}));
      await eventually(() =>
        expect(d.why(message)).toMatchObject([{ reason: expect.stringContaining("perhaps twice") }]),
      );
      expect(d.channel.texts()).toEqual(["re: hello"]);
    });

    it("a timer still rings, and the channel goes on from its cursor", async () => {
      const d = await start({ messages: { inbound: { debounceMs: 1000 } } });
      const link = await eventually(() => d.channel.link());
      await link.saveCursor("42");
      const message = await d.dm("hello");
      await d.restart();
      await ended(d, [message], ["answered"]);
      expect([d.channel.link() === link, d.channel.link().cursor()]).toEqual([false, "42"]);
    });
  });
}
