import { describe, expect, it } from "vitest";
import { Driver } from "../../../src/actors/driver.ts";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { breakOn } from "../../support/bugs.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { about, context, DEBOUNCED, edit, FOLLOWUP, PHOTO, remove, story } from "./support.ts";

/** Each makes `wait()` deliver a message that waits in that place, and `go()` let everything run. */
const PLACES = {
  async "in the debounce"() {
    const h = await startGateway(DEBOUNCED);
    return { h, go: () => h.advance(1000) };
  },
  async "in the queue"() {
    const h = await startGateway(FOLLOWUP);
    const held = h.model.hold();
    await h.dm("first");
    return { h, go: () => (held.release("NO_REPLY"), h.advance(5000)) };
  },
  async "for a slot"() {
    const h = await startGateway({ agents: { defaults: { maxConcurrent: 1 } } });
    const held = h.model.hold();
    await h.inRoom("first", { mention: true });
    return { h, go: () => (held.release("NO_REPLY"), h.advance(5000)) };
  },
  async "in the backlog"() {
    const h = await startGateway(FOLLOWUP);
    const held = h.model.hold();
    for (let other = 100; other < 140; other++) await h.dm("first", { from: String(other) });
    return { h, go: () => (held.release("NO_REPLY"), h.advance(60_000)) };
  },
};

describe.each(Object.entries(PLACES))("a message that waits %s", (_, start) => {
  it("is replaced by its last edit, also across a restart, and answered once", async () => {
    const { h, go } = await start();
    const message = await h.dm("teh plan");
    await edit(h, message, "the plna");
    await edit(h, message, "the plan");
    await go();
    await h.restart();
    expect(h.channel.texts("1")).toEqual(["re: the plan"]);
    const replaced = "applied: it replaced the text of a message that was waiting";
    expect(story(h, message)).toEqual(["answered: the reply was delivered", replaced, replaced]);
  });

  it("is cancelled by its deletion", async () => {
    const { h, go } = await start();
    const message = await h.dm("oops");
    await remove(h, message);
    await go();
    expect([h.channel.texts("1"), JSON.stringify(h.model.requests).includes("oops")]).toEqual([[], false]);
    expect(story(h, message)).toEqual(["stopped: it was deleted", "applied: it cancelled a message that was waiting"]);
    expect(h.state()).toBe("idle");
  });
});

describe("a message that waits", () => {
  it("keeps its place among others, which its deletion leaves alone", async () => {
    const h = await startGateway(DEBOUNCED);
    const [one, , three] = [await h.dm("one"), await h.dm("two"), await h.dm("three")];
    await edit(h, one, "ONE");
    await remove(h, three);
    await h.advance(1000);
    expect(h.channel.texts()).toEqual(["re: ONE\ntwo"]);
  });

  it("is replaced by an edit that comes in the same batch", async () => {
    const h = await startGateway(DEBOUNCED);
    const message = dm("1", "teh", { channel: "test" });
    await h.channel.link().receive([message, about(message, "edit", { Body: "the" })]);
    await h.advance(1000);
    expect(h.channel.texts()).toEqual(["re: the"]);
  });

  it("becomes chatter if an edit takes its mention out, and a request if one puts it in", async () => {
    const h = await startGateway(DEBOUNCED);
    const [asked, said] = [await h.inRoom("@bot hm", { mention: true }), await h.inRoom("hm", { room: "other" })];
    await edit(h, asked, "hm", { mentions: { bot: false } });
    await edit(h, said, "@bot hm", { mentions: { bot: true } });
    await h.advance(1000);
    expect(h.channel.sent.map(({ to }) => to)).toEqual(["other"]);
    expect(story(h, asked)).toEqual([
      "stopped: an edit made something else of it",
      "history: the room needs a mention",
    ]);
  });

  it("leaves the chatter that was joined to it unanswered, if it is deleted", async () => {
    const h = await startGateway(DEBOUNCED);
    const [asked, said] = [await h.inRoom("@bot hm", { mention: true }), await h.inRoom("lunch, anyone?")];
    await remove(h, asked);
    await h.advance(2000);
    expect([h.channel.texts(), h.fate(said)]).toEqual([[], "history"]);
  });

  it("becomes a command, which is carried out", async () => {
    const h = await startGateway({ ...DEBOUNCED, channels: { test: { ...OPEN, allowFrom: ["1"] } } });
    await edit(h, await h.dm("/hlep"), "/help");
    await h.advance(1000);
    expect([h.channel.texts(), h.model.requests]).toEqual([[expect.stringContaining("Commands")], []]);
  });
});

describe("during its run", () => {
  it.each(["steer", "followup", "collect", "interrupt"])("an edit steers, in %s mode too", async (mode) => {
    const h = await startGateway({ messages: { queue: { mode } } });
    const held = h.model.hold();
    const message = await h.dm("fly to Bern");
    await edit(h, message, "fly to Bonn");
    await h.advance(500);
    expect(h.state()).toBe("steering");
    held.release("Bern it is");
    await h.settle();
    expect(context(h).at(-1)).toBe("<edit: this replaces the wording of an earlier message> fly to Bonn");
    expect(story(h, message).map((line) => line.split(":")[0])).toEqual(["answered", "steered"]);
  });

  it("a deletion stops the run and its steering edit, and the model is shown neither again", async () => {
    const h = await startGateway();
    const held = h.model.hold();
    const message = await h.dm("secret 1");
    await edit(h, message, "secret 2");
    await remove(h, message);
    held.release("too late");
    await h.advance(5000);
    await h.dm("hello");
    expect([h.channel.texts(), context(h).join()]).toEqual([["re: hello"], expect.not.stringContaining("secret")]);
    expect(story(h, message).slice(0, 2)).toEqual(["stopped: it was deleted", "stopped: it was deleted"]);
  });

  it("the deletion of its last remaining message stops it", async () => {
    const h = await startGateway(DEBOUNCED);
    const held = h.model.hold();
    const both = [await h.dm("wipe it"), await h.dm("now")];
    await h.advance(1000);
    for (const message of both) await remove(h, message);
    held.release("wiped");
    await h.advance(5000);
    expect(h.channel.texts()).toEqual([]);
  });

  it("a deletion of one message of several lets the run go on", async () => {
    const h = await startGateway(DEBOUNCED);
    const held = h.model.hold();
    const [, two] = [await h.dm("one"), await h.dm("two")];
    await h.advance(1000);
    await remove(h, two);
    held.release("done");
    await h.settle();
    expect([h.channel.texts(), h.transcript()[0].content[0].text]).toEqual([["done"], "one\n<deleted>"]);
  });
});

describe("an edit or a deletion gains no rights", () => {
  it("a command that its sender may not give is refused, and the message stays", async () => {
    const h = await startGateway({ ...DEBOUNCED, commands: { allowFrom: { test: ["9"] } } });
    const message = await h.dm("hello");
    await edit(h, message, "/new");
    await h.advance(1000);
    expect([h.channel.texts(), story(h, message)[1]]).toEqual([
      ["re: hello"],
      "refused: the sender may not give commands",
    ]);
  });

  it("a sender who has lost access changes nothing, and is offered no code", async () => {
    const h = await startGateway();
    const message = await h.dm("hello");
    await h.reload({ channels: { test: { dmPolicy: "pairing" } } });
    await edit(h, message, "bye");
    expect([h.transcript()[0].content[0].text, h.channel.texts(), story(h, message)[1]]).toEqual([
      "hello",
      ["re: hello"],
      "refused: the sender is not paired",
    ]);
  });

  it("somebody else's message is left alone", async () => {
    const h = await startGateway(DEBOUNCED);
    const message = await h.inRoom("mine", { mention: true });
    await edit(h, message, "theirs", { sender: { id: "2" } });
    await remove(h, message, { sender: { id: "2" } });
    await h.advance(1000);
    const refused = "refused: the message that it is about is somebody else's";
    expect([context(h).join(), story(h, message).slice(1)]).toEqual([
      expect.stringMatching(/mine$/),
      [refused, refused],
    ]);
  });
});

describe("out of the usual order", () => {
  it("a redelivered, unchanged, overtaken or posthumous edit changes nothing", async () => {
    const h = await startGateway(DEBOUNCED);
    const message = await h.dm("0");
    const second = await edit(h, message, "2", { sentAt: 2000 });
    await h.receive(second);
    await edit(h, message, "1", { sentAt: 1000 });
    await edit(h, message, "2", { sentAt: 3000 });
    await h.advance(1000);
    await remove(h, message);
    await edit(h, message, "3", { sentAt: 4000 });
    expect([h.channel.texts(), h.fates()]).toEqual([
      ["re: 2"],
      ["answered", "applied", "duplicate", "duplicate", "duplicate", "applied", "refused"],
    ]);
  });

  it("an edit is answered if it is the first that the bot hears of a mention, or if its message was too long", async () => {
    const h = await startGateway();
    const unseen = { ...dm("1", "", { channel: "test" }), peer: { kind: "group", id: "room" } };
    await edit(h, { ...unseen, id: "old" }, "@bot again", {
      mentions: { bot: true },
      firstSentAt: h.clock.now() - 86_400_000,
    });
    await edit(h, unseen, "@bot hello", { mentions: { bot: true }, firstSentAt: h.clock.now() - 60_000 });
    await edit(h, await h.dm("x".repeat(200_001)), "shorter");
    expect(h.channel.texts()).toEqual([
      expect.stringMatching(/@bot hello$/),
      expect.stringContaining("too long"),
      expect.stringMatching(/shorter$/),
    ]);
  });
});

describe("an event that keeps crashing its session", () => {
  /** Returns a function that mends it. */
  function crashOn(type) {
    let isBroken = true;
    breakOn(Driver.prototype, "send", (event) => isBroken && event.type === type);
    return () => (isBroken = false);
  }

  it("is not said to have deleted its message, and does so when it is retried", async () => {
    const h = await startGateway();
    const message = await h.dm("a secret");
    const mend = crashOn("deleted");
    await remove(h, message);
    expect(story(h, message)).toContain("set_aside: handling it kept crashing the session");
    mend();
    const retried = OPERATIONS["failed/retry"].run(h.gateway.operator, { id: "main/2" });
    await h.settle();
    await retried;
    await h.dm("and now?");
    expect(context(h)[0]).toBe("<deleted>");
  });

  it("does not take a turn beside the waiting message that it was to replace", async () => {
    const h = await startGateway(FOLLOWUP);
    h.model.hold();
    await h.dm("first");
    const message = await h.dm("on Monday");
    crashOn("deleted");
    await edit(h, message, "on Friday", PHOTO);
    await h.advance(5000);
    expect(
      h.channel
        .texts()
        .join()
        .match(/on \w+day/g),
    ).toEqual(["on Monday"]);
  });

  it("does not keep the next edit from the message", async () => {
    const h = await startGateway();
    const message = await h.dm("on Monday");
    const mend = crashOn("edited");
    await edit(h, message, "on Friday");
    mend();
    await edit(h, message, "on Sunday");
    await h.dm("when?");
    expect(context(h)[0]).toContain("on Sunday");
  });
});
