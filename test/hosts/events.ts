import { describe, expect, it } from "vitest";
import { PLATFORM } from "../../channels/contract.ts";
import { recordingOf, replay } from "../../src/operator/replay.ts";
import { createHold } from "../../src/testing/scripted-model.ts";
import { about } from "../behaviour/inbound/support.ts";
import { textOf } from "../support/scripted-model.ts";
import { startTranscription } from "../support/transcription.ts";
import { deploy, eventually } from "./deployment.ts";

const TRAITS = { reacts: true, buttons: { most: 3, labelLength: 10 } };

/** Edits, reactions, presses and voice messages on either host. Each event goes in through another gateway. */
export function describeEvents(blocksFor) {
  const start = async (config) => deploy(await blocksFor(), config, { channel: { traits: TRAITS } });
  const ended = (d, message, fates) => eventually(() => expect(d.fates(message)).toEqual(fates));
  const context = (d) => d.model.requests.at(-1).messages.map(textOf);

  describe("an event about a message", () => {
    it("edits and deletions hold through a restart, and the journal replays", async () => {
      const d = await start({ messages: { queue: { mode: "followup" } } });
      d.model.script = () => "ok";
      const answered = await d.dm("on Monday");
      await ended(d, answered, ["answered"]);
      d.model.hold();
      await d.dm("wait");
      const [typo, mistake] = [await d.dm("teh plan"), await d.dm("oops")];
      await d.receive(about(answered, "edit", { Body: "on Friday" }));
      await d.receive(about(typo, "edit", { Body: "the plan" }));
      await d.receive(about(mistake, "deletion", { sender: PLATFORM }));
      await eventually(() => expect(d.model.requests).toHaveLength(2));
      await d.restart();
      await ended(d, typo, ["answered", "applied"]);
      await ended(d, mistake, ["stopped", "applied"]);
      expect(context(d)).toEqual(["<edited after it was answered> on Friday", "ok", "wait", "ok", "the plan"]);
      const { steps, mismatch } = replay(recordingOf(d.running()[0].stores.agent("main"), "agent:main:main"));
      expect([steps.filter(({ event }) => event.type === "edited").length, mismatch]).toEqual([2, undefined]);
    });

    it("of two presses at once one counts, and a reaction comes with it", async () => {
      const d = await start({ messages: { ackReactionScope: "all" } });
      const args = { action: "send", message: "Which?", buttons: ["Tea", "Coffee"] };
      d.model.queue({ calls: [{ name: "message", args }] }, "NO_REPLY");
      const asked = await d.dm("offer");
      await ended(d, asked, ["answered"]);
      const [{ messageId: id, buttons }] = d.channel.sent;
      await d.receive(about({ ...asked, id }, "reaction", { emoji: "👍" }));
      await Promise.all(buttons.map((button) => d.receive(about({ ...asked, id }, "button", button))));
      await eventually(() => expect(d.channel.texts()).toEqual(["Which?", expect.stringMatching(/👍.*pressed/su)]));
      await ended(d, { id }, ["history", "duplicate"]);
      expect(d.channel.reactions.get(asked.id)).toEqual(["👀"]);
    });
  });

  it("a voice message keeps its place through a restart", async () => {
    const service = await startTranscription();
    const hold = createHold();
    service.answer = () => hold.promise;
    const tools = { media: { models: [{ baseUrl: service.baseUrl }] } };
    const d = await start({ tools, messages: { queue: { mode: "followup" } } });
    d.channel.files.set("voice", Buffer.from("one"));
    await d.dm("", { attachments: [{ kind: "audio", ref: "voice" }] });
    const second = await d.dm("two");
    await eventually(() => expect(service.requests).toHaveLength(1));
    await d.restart();
    hold.release();
    await ended(d, second, ["answered"]);
    expect(d.channel.texts()).toEqual(["re: <voice message, transcribed> one", "re: two"]);
  });
}
