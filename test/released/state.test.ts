// Today's gateway takes up what each release left behind. scenes.mjs says what had happened before the kill.
import { describe, expect, it } from "vitest";
import { replay } from "../../src/testing/index.ts";
import { RELEASES, scenesOf, takeUp, unpack } from "./releases.ts";

const YEAR_MS = 365 * 24 * 60 * 60_000;
const OPEN_FATES = ["received", "debouncing", "queued", "running", "replying"];
const like = (pattern) => expect.stringMatching(pattern);
const keyOf = (from) => `agent:main:telegram:direct:${from.toLowerCase()}`;

describe.each(RELEASES)("the state of release %s", (release) => {
  async function finished(scene, options) {
    const today = await takeUp(unpack(release, scene), options);
    await today.clock.advance(60_000);
    return today;
  }

  describe.each(scenesOf(release).filter((scene) => scene !== "senderless"))("in %s", (scene) => {
    it("keeps each message's past, brings it to an end, and leaves nothing for the next start", async () => {
      const left = unpack(release, scene);
      const today = await takeUp(left);
      await today.clock.advance(60_000);
      const explained = await today.why();
      expect(explained).toHaveLength(left.seen.why.length);
      for (const before of left.seen.why) {
        const { platformId, sessionKey, sender, text, receivedAt, timeline } = before;
        const now = explained.find(({ id }) => id === before.id);
        expect(now).toMatchObject({ platformId, sessionKey, sender, text, receivedAt });
        expect(now.timeline.slice(0, timeline.length)).toEqual(timeline);
        expect(OPEN_FATES).not.toContain(now.fate);
        expect(now.timeline.length > timeline.length).toBe(OPEN_FATES.includes(before.fate));
      }
      await today.stop();

      const again = await takeUp(left, { afterMs: 120_000 });
      await again.clock.advance(60_000);
      expect([again.telegram.sent, again.slack.sent, again.model.requests, again.toolCalls]).toEqual([[], [], [], []]);
      expect([...today.errors, ...again.errors]).toEqual([]);
    });

    it("replays the release's recordings", () => {
      const recordings = Object.values(unpack(release, scene).seen.recordings);
      expect(recordings.flatMap(({ entries }) => entries)).not.toEqual([]);
      for (const recording of recordings) {
        const { steps, mismatch } = replay(recording);
        expect([steps.length, mismatch]).toEqual([recording.entries.length, undefined]);
      }
    });
  });

  describe("with open runs", () => {
    it("answers each once", async () => {
      const { telegram, fatesOf } = await finished("runs");
      expect(Object.fromEntries(telegram.sent.map(({ to }) => [to, telegram.texts(to)]))).toEqual({
        model: ["re: what is my name?"],
        readOnly: ["re: look done | look open"],
        idempotent: ["re: put open"],
        unknown: [like(/^re: pay done \| [^|]*unknown[^|]* \| pay next$/)],
        message: ["On my way.", like(/^re: /)],
        steering: [like(/^re: put open \| [^|]*skipped[^|]* \| use metric$/i)],
        aborting: ["re: new plan"],
        compacting: [like(/compacted/i)],
        owned: ["desk: my order is late"],
        backingOff: ["re: try me"],
      });
      expect(await fatesOf("steering")).toEqual(["answered", "steered"]);
      expect(await fatesOf("aborting")).toEqual(["answered", "stopped", "answered"]);
    });

    it("repeats only the tool calls that are safe, under the IDs that they had", async () => {
      const { toolCalls, seen } = await finished("runs");
      const of = (calls, from) => calls.filter(({ sessionKey }) => sessionKey === keyOf(from));
      for (const from of ["readOnly", "idempotent", "steering"])
        expect(of(toolCalls, from)).toEqual(of(seen.toolCalls, from).filter(({ what }) => what === "open"));
      expect(of(toolCalls, "unknown").map(({ what }) => what)).toEqual(["next"]);
      expect(toolCalls).toHaveLength(4);
    });

    it("shows the model the earlier transcript", async () => {
      const { promptsWith } = await finished("runs");
      expect(promptsWith("what is my name?")).toEqual([["my name is Ana", "Hello, Ana.", "what is my name?"]]);
      expect(promptsWith("One.")).toEqual([[like(/first[^]*One\./)]]);
    });

    it("waits out the rest of a backoff", async () => {
      const { telegram, clock } = await takeUp(unpack(release, "runs"), { afterMs: 5000 });
      await clock.advance(14_999);
      expect(telegram.texts("backingOff")).toEqual([]);
      await clock.advance(1);
      expect(telegram.texts("backingOff")).toEqual(["re: try me"]);
    });

    it("takes a redelivery for one", async () => {
      const { ask, fatesOf, clock } = await takeUp(unpack(release, "runs"));
      await clock.advance(60_000);
      expect(await ask("what is my name?", { from: "model", id: "model-2" })).toEqual([]);
      expect(await fatesOf("model")).toEqual(["answered", "answered", "duplicate"]);
    });
  });

  describe("with waiting messages", () => {
    it("empties each queue by its own mode and drop policy", async () => {
      const { telegram, fatesOf } = await finished("queues");
      expect(Object.fromEntries(telegram.sent.map(({ to }) => [to, telegram.texts(to)]))).toEqual({
        followup: ["re: ant", "re: bee", "re: cat", "re: dog"],
        collect: ["re: ant", like(/bee[^]*cat[^]*dog/)],
        steer: [like(/ant[^]*bee[^]*cat[^]*dog/)],
        summarize: ["re: ant", like(/1 [^]*dropped[^]*bee[^]*cat$/), "re: dog"],
        old: ["re: ant", "re: cat", "re: dog"],
        new: ["re: ant", "re: bee", "re: cat"],
        draining: ["re: bee"],
      });
      expect((await fatesOf("collect")).slice(2)).toEqual(["merged", "merged", "answered"]);
      expect((await fatesOf("steer")).slice(2)).toEqual(["steered", "steered", "steered"]);
    });

    it("keeps the ends of a debounce and of a quiet window", async () => {
      const { telegram, slack, clock } = await takeUp(unpack(release, "queues"), { afterMs: 1000 });
      await clock.advance(1999);
      expect(slack.texts()).toEqual([]);
      await clock.advance(1);
      expect(slack.texts()).toEqual(["re: about the trip\nwhich day?"]);
      await clock.advance(1899);
      expect(telegram.texts("draining")).toEqual([]);
      await clock.advance(1);
      expect(telegram.texts("draining")).toEqual(["re: bee"]);
    });

    it("lets a new message join a batch that was debouncing", async () => {
      const { slack, clock } = await takeUp(unpack(release, "queues"));
      await slack.write("or Sunday?", { from: "debouncing" });
      await clock.advance(60_000);
      expect(slack.texts()).toEqual(["re: about the trip\nwhich day?\nor Sunday?"]);
    });

    it("gives the slot to those who waited, in their order", async () => {
      const { telegram } = await finished("slots");
      expect(telegram.texts()).toEqual(["re: first", "re: from zoe", "re: from ana", "re: from max"]);
    });

    it("holds a broadcast's second agent until the first has answered", async () => {
      let hold;
      const prepare = ({ model }) => (hold = model.hold());
      const { telegram, model, clock } = await takeUp(unpack(release, "broadcast"), { prepare });
      await clock.advance(10_000);
      expect(model.requests).toHaveLength(1);
      hold.release("A draft.");
      await clock.advance(10_000);
      expect(telegram.texts()).toEqual(["writer\nA draft.", like(/^critic\n.*review this$/)]);
    });
  });

  describe("with unsent replies", () => {
    it.each([
      ["at once", 1000],
      ["a year later", YEAR_MS],
    ])("sends them in order %s, and repeats only what was in flight", async (_, afterMs) => {
      const { telegram, slack, model } = await finished("replies", { afterMs });
      expect(Object.fromEntries(telegram.sent.map(({ to }) => [to, telegram.texts(to)]))).toEqual({
        inFlight: ["Reply one.", "Reply two."],
        chunks: ["Second paragraph.", "Third paragraph."],
        retrying: ["Not any more."],
      });
      const sentTo = (target) => slack.sent.filter(({ to }) => to === target);
      expect(sentTo("pending").map(({ content }) => content)).toEqual([
        { text: "Reply one.", spans: [{ type: "bold", start: 6, end: 9 }] },
        { text: "Reply two.", spans: [] },
      ]);
      expect(sentTo("operator")).toMatchObject([{ threadId: "7", text: "From the operator." }]);
      const media = { kind: "document", mimeType: "text/plain", fileName: "report.txt", data: btoa("All is well.\n") };
      expect(sentTo("file")).toMatchObject([{ text: "The report." }, { media }]);
      expect([slack.sent.length, model.requests.length]).toEqual([5, 0]);
    });

    it("repeats a send under its idempotency key, and says that it may show twice", async () => {
      const { telegram, seen, why } = await finished("replies");
      for (const text of ["Reply one.", "Second paragraph.", "Not any more."]) {
        const { idempotencyKey } = seen.attempts.find((attempt) => attempt.text === text);
        expect(telegram.sent.filter((sent) => sent.text === text)).toMatchObject([{ idempotencyKey }]);
      }
      const uncertain = (await why()).filter(({ sends }) => sends.some((send) => send.uncertain));
      expect(uncertain.map(({ platformId }) => platformId)).toEqual(["inFlight-1", "chunks-1"]);
    });

    it("tells the model of a reply that was given up", async () => {
      const { ask, model } = await finished("replies");
      await ask("hello?", { from: "givenUp" });
      expect(JSON.stringify(model.requests)).toContain("the bot is blocked");
    });
  });

  describe("with settled conversations", () => {
    it("shows the model a room's pending history once, a summary, and nothing from before a reset", async () => {
      const { ask, promptsWith } = await finished("settled");
      const inRoom = { from: "max", room: "-100", mentions: { bot: true } };
      expect(await ask("where?", inRoom)).toEqual([like(/ana: lunch\?\nraj: noodles[^]*where\?$/)]);
      expect(await ask("when?", inRoom)).toEqual(["re: max: when?"]);

      await ask("my boat?", { from: "compacted" });
      expect(promptsWith("my boat?")).toEqual([[like(/SUMMARY: they own a boat/), "A fine colour.", "my boat?"]]);
      await ask("afresh", { from: "reset" });
      expect(promptsWith("afresh")).toEqual([["afresh"]]);
    });

    it("keeps what chat commands had set, and the cursor", async () => {
      // A guest set them, for whom they now hold only with this key.
      const { ask, telegram, slack, fatesOf } = await finished("settled", { more: { guests: { showDetails: true } } });
      const [status] = await ask("/status", { from: "overrides" });
      for (const setting of [/collect.*cap 7/, /Reasoning: on/, /Verbose: on/]) expect(status).toMatch(setting);
      expect(await ask("no mention", { from: "max", room: "C1", on: slack })).toEqual([like(/no mention$/)]);
      expect(await ask("muted", { from: "max", room: "C2", mentions: { bot: true }, on: slack })).toEqual([]);
      expect(await fatesOf("max")).toEqual(["answered", "withheld"]);
      expect(telegram.link().cursor()).toBe("4711");
    });

    it("goes on with pairing, and retries what had failed", async () => {
      const { seen, api, ask, telegram, slack, clock } = await takeUp(unpack(release, "settled"), { port: 0 });
      expect(await ask("I am in", { from: "friend", on: slack })).toEqual(["re: I am in"]);
      expect(await ask("and me?", { from: "stranger", on: slack })).toEqual([]);
      const [{ code }] = seen.pairing;
      // The friend is the owner already.
      expect(await api("pairing/approve", { channel: "slack", code })).toMatchObject({ owner: false });
      expect(await ask("and now?", { from: "stranger", on: slack })).toEqual(["re: and now?"]);

      for (const { id } of seen.failed) await api("failed/retry", { id });
      await clock.advance(1000);
      expect(telegram.texts()).toEqual([like(/this fails$/), "re: this crashes"]);
    });
  });

  describe("with a message that has no sender", () => {
    it("answers the next one", async () => {
      const { ask } = await finished("senderless");
      expect(await ask("from somebody", { from: "1" })).toEqual(["re: from somebody"]);
    });

    it("explains it", async () => {
      const { gateway } = await finished("senderless");
      expect(await gateway.why("nobody-1")).toMatchObject([{ text: "from nobody", fate: "set_aside" }]);
    });
  });
});
